"""Classifiers and their cross-validation."""

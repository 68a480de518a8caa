"""Errors, logging, progress, seeds, parallel work and compilation."""

"""Promoter motifs: discovery, scanning, enrichment, and the expression coherence of their genes."""

"""Clustering and its statistical validation, on arrays whose rows are the objects to cluster."""

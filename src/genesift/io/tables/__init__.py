"""What the tabular formats share: cells, numbers, names, and finding the values in a table."""

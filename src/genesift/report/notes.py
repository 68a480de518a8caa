"""What a command knows about a run beyond its results."""

#: The key of ``uns`` that holds ``source``, ``remarks``, ``warnings`` (one a line) and ``skipped`` (each with why).
NOTES = "genesift_notes"

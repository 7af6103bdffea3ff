"""What a run found, for a terminal and for files."""

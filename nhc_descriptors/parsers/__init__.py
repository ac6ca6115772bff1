"""Other programs' output files, read into records."""

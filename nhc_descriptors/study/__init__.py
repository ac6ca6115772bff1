"""A study on disk: its folder, its manifest and its tables. Nothing here computes."""

"""Studies of other programs' output: from a tree of files to the same tables as a run gives."""

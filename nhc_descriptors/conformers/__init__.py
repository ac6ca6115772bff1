"""The conformer search, duplicates and representatives."""

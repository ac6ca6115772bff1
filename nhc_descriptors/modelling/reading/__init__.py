"""Descriptor tables, screens and splits, as users lay them out."""

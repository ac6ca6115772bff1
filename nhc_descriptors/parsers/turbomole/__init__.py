"""TURBOMOLE output and data files."""

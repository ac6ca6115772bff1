"""Descriptors of a conformer, one module per family, and their aggregation."""

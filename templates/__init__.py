"""Data: coordination geometries."""

"""Data: workflow settings."""

"""Workflow settings, scheduling and the study folder."""

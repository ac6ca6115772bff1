"""Steric measures of any molecule. They know spheres, not roles."""

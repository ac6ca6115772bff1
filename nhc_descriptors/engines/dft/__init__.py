"""Density functional theory through PySCF, which is imported with these modules."""

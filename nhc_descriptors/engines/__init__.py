"""GFN-FF, GFN2-xTB and the geometry optimiser. They know atoms, not ligands."""

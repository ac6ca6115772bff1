"""Names, SMILES, structure files and tables, turned into ligands."""

"""The force fields, xTB and DFT, behind one interface. They know atoms, not ligands."""

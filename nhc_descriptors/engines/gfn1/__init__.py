"""GFN1-xTB energies and gradients, made for optimising: each geometry starts from the orbitals of the last."""

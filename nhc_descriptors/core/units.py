"""Unit conversions. Records hold ångström and hartree."""

from ase import units

BOHR: float = units.Bohr  # Å
HARTREE_TO_EV: float = units.Hartree
HARTREE_TO_KCAL: float = units.Hartree / (units.kcal / units.mol)
HARTREE_TO_KJ: float = units.Hartree / (units.kJ / units.mol)
AU_TO_DEBYE: float = units.Bohr / units.Debye
GAS_CONSTANT: float = units.kB / (units.kcal / units.mol)  # kcal/(mol K)

"""An engine plugin: GFN1-xTB as a further level."""

from ase.units import Bohr
from tblite.interface import Calculator

import nhc_descriptors as nhc

HEEDS_CHARGE_AND_SPIN = True


def _calculator(molecule: nhc.Molecule) -> Calculator:
    calculator = Calculator("GFN1-xTB", molecule.numbers, molecule.positions / Bohr, molecule.charge, molecule.unpaired)
    calculator.set("verbosity", 0)
    return calculator


def calculate(molecule: nhc.Molecule) -> list[nhc.Calculation]:
    result = _calculator(molecule).singlepoint()
    dipole = result["dipole"] - molecule.charge * molecule.centre_of_mass() / Bohr
    properties = {"dipole": dipole, "charges": {"mulliken": result["charges"]}}
    return [nhc.Calculation(molecule, nhc.Level("gfn1"), "tblite", float(result["energy"]), **properties)]

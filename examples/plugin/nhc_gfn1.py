"""An engine plugin: GFN1-xTB as a further level."""

from ase.units import Bohr
from tblite.interface import Calculator

import nhc_descriptors as nhc


def calculate(geometry: nhc.Geometry) -> list[nhc.Calculation]:
    calculator = Calculator("GFN1-xTB", geometry.numbers, geometry.positions / Bohr)
    calculator.set("verbosity", 0)
    result = calculator.singlepoint()
    energy, charges = float(result["energy"]), {"mulliken": result["charges"]}
    return [nhc.Calculation(geometry, "gfn1", "tblite", energy, dipole=result["dipole"], charges=charges)]

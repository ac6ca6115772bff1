"""What GFN1-xTB and GFN2-xTB both need of tblite."""

from typing import Any

import numpy as np
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.engine import Surface


def calculator_of(method: str, molecule: Molecule, **options: Any) -> Calculator:
    x = molecule.positions / BOHR
    calculator = Calculator(method, molecule.numbers, x, molecule.charge, molecule.unpaired, **options)
    calculator.set("verbosity", 0)
    return calculator


def converged(calculator: Calculator, guess: Result | None) -> Result:
    try:
        return calculator.singlepoint(guess, copy=True)
    except TBLiteRuntimeError:
        # Charge sloshing: start afresh with gentler mixing. The Hamiltonian and its temperature stay the same.
        calculator.set("mixer-damping", 0.1)
        try:
            return calculator.singlepoint()
        except TBLiteRuntimeError as error:
            raise CalculationError(f"the xTB calculation failed: {error}") from error


def tblite_surface(method: str, molecule: Molecule) -> Surface:
    """Each SCF starts from the last one's wavefunction."""
    calculator = calculator_of(method, molecule)
    last: Result | None = None

    def surface(x: Floats, norm: float) -> tuple[float, Floats]:
        nonlocal last
        calculator.update(x)
        calculator.set("accuracy", float(np.clip(1e4 * norm, 10, 200)) if norm else 1.0)
        last = converged(calculator, last)
        return float(last["energy"]), last["gradient"].ravel()

    return surface

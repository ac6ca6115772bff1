"""The xTB levels that optimise and rank conformers, each as an energy surface, and the optimisation on them."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from tblite.interface import Calculator, Result

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.correction import Terms, fitted_strengths
from nhc_descriptors.engines.force_field import ForceField
from nhc_descriptors.engines.gfn1.orbitals import NoClosedShellError
from nhc_descriptors.engines.gfn1.surface import Gfn1
from nhc_descriptors.engines.gfn2 import converged
from nhc_descriptors.engines.levels import CORRECTED, GeometryLevel
from nhc_descriptors.optimisation.descent import Surface, descend

_MAX_STEPS = 400
_CONVERGED_GAIN = 5e-7  # hartree
_NUDGE = 0.02  # bohr
#: Flat positions, and the gradient's expected norm, which says how loose the SCF may be, to the energy and gradient.
_Method = Callable[[Floats, float], tuple[float, Floats]]


def surface_of(level: GeometryLevel, geometry: Geometry, bonds: Ints, is_exact: bool = False) -> Surface:
    """Unless it ``is_exact``, each SCF is only as tight as the last gradient calls for, which suits a descent."""
    method = _tblite("GFN2-xTB", geometry) if level == "gfn2" else _gfn1(geometry)
    correction = Terms(geometry, bonds).weighted(fitted_strengths(level)) if level == CORRECTED else None
    norm = 0.0 if is_exact else 0.1

    def surface(x: Floats) -> tuple[float, Floats]:
        nonlocal norm
        energy, gradient = method(x, norm)
        if correction:
            change, pull = correction(x)
            energy, gradient = energy + change, gradient + pull
        norm = 0.0 if is_exact else float(np.linalg.norm(gradient))
        return energy, gradient

    return surface


def optimised(start: Geometry, bonds: Ints, level: GeometryLevel) -> Conformer:
    """The nearest gas-phase minimum, by a descent that the GFN-FF Hessian preconditions."""
    surface, internals = surface_of(level, start, bonds), ForceField(start, bonds).fitted_internals(start.positions)
    # A symmetric start would keep its symmetry, and could end on a saddle point.
    x = start.positions.ravel() / BOHR + np.random.default_rng(0).normal(scale=_NUDGE, size=start.positions.size)
    for point in islice(descend(surface, x, internals), _MAX_STEPS):
        if point.has_converged(_CONVERGED_GAIN):
            # tblite's loose SCF blurs the energy, so it is taken once more, now that the gradient is small.
            return Conformer(start.moved_to(point.positions), surface(point.x)[0] if level == "gfn2" else point.energy)
    raise CalculationError(f"the optimisation at {level} did not converge in {_MAX_STEPS} steps")


def _tblite(name: str, geometry: Geometry) -> _Method:
    calculator = Calculator(name, geometry.numbers, geometry.positions / BOHR)
    calculator.set("verbosity", 0)
    last: Result | None = None

    def method(x: Floats, norm: float) -> tuple[float, Floats]:
        nonlocal last
        calculator.update(x)
        calculator.set("accuracy", float(np.clip(1e4 * norm, 10, 200)) if norm else 1.0)
        last = converged(calculator, last)
        return float(last["energy"]), last["gradient"].ravel()

    return method


def _gfn1(geometry: Geometry) -> _Method:
    """Our own code serves until it meets a small gap. Then tblite takes over, with its fractional occupations."""
    own: Gfn1 | None = None
    fallback: _Method | None = None

    def method(x: Floats, norm: float) -> tuple[float, Floats]:
        nonlocal own, fallback
        if not fallback:
            try:
                own = own or Gfn1(geometry.numbers)
                energy, gradient = own.evaluate(x.reshape(-1, 3), min(max(1e-3 * norm**2, 2e-9), 1e-5))
                return energy, gradient.ravel()
            except NoClosedShellError:
                fallback = _tblite("GFN1-xTB", geometry)
        return fallback(x, norm)

    return method

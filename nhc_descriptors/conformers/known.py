"""The minima that are known so far, by which most descents can be given up long before their end."""

import math
from collections.abc import Sequence

import numpy as np

from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.optimisation.descent import Point

_KCAL = 1 / HARTREE_TO_KCAL
#: A descent is trusted to lose no more than this many times the gain that it expects, plus 1 kcal/mol.
_OPTIMISM = 10
_FIRST_TRUSTED_STEP = 5


class Known:
    """``shapes`` measures the descents, and ``window`` is in kcal/mol above the lowest minimum."""

    def __init__(self, shapes: Shapes, window: float) -> None:
        self._measure, self._window = shapes, window
        self.energies: Floats = np.zeros(0)
        self._shapes: list[Floats] = []

    def add(self, energies: Sequence[float], shapes: Sequence[Floats]) -> None:
        self.energies = np.append(self.energies, energies)
        self._shapes += shapes

    def makes_needless(self, step: int, point: Point) -> bool:
        """Return whether the descent will end above the window, or has come into the basin of a known minimum."""
        ceiling = self.energies.min(initial=math.inf) + (self._window + 1) * _KCAL
        if step >= _FIRST_TRUSTED_STEP and point.energy - _OPTIMISM * point.gain > ceiling:
            return True
        heights = (point.energy - self.energies) / _KCAL
        near = np.flatnonzero((heights > -0.05) & (heights < 1.0))
        if not len(near):
            return False
        return twin(self._measure.of(point.positions), [self._shapes[n] for n in near]) is not None

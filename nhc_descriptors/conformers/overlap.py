"""A quick measure of how far a changed geometry's atoms run into each other."""

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import distant_pairs
from nhc_descriptors.structures.perception import Structure


class Overlap:
    """The summed squared overlap of atoms that are more than three bonds apart."""

    def __init__(self, structure: Structure) -> None:
        self._pairs = distant_pairs(len(structure.geometry), structure.bonds, 3)
        self._reach = np.where(structure.geometry.numbers == 1, 0.9, 1.4)[self._pairs].sum(axis=1)

    def of(self, positions: Floats) -> float:
        return _overlap(positions, self._pairs, self._reach)


@njit(cache=True, fastmath=True)
def _overlap(positions: Floats, pairs: Ints, reach: Floats) -> float:
    total = 0.0
    for n in range(len(pairs)):
        squared = 0.0
        for axis in range(3):
            squared += (positions[pairs[n, 0], axis] - positions[pairs[n, 1], axis]) ** 2
        if squared < reach[n] ** 2:
            total += (reach[n] - np.sqrt(squared)) ** 2
    return total

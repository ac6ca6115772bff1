"""What brings the charges to self-consistency in few steps: occupations, their response, and mixing."""

import math
from typing import Any

import numpy as np
from numba import njit
from scipy.linalg.lapack import dposv

from nhc_descriptors.core.arrays import Floats, Ints, Singles

MOST_STEPS = 40
#: A sum of exponentials with these rates stands in for one over an excitation energy.
_RATES, _RATE_SPACING = (0.7, 4.0, 23.0), 1.75


@njit(cache=True)
def fermi_filling(energies: Floats, electrons: int, warmth: float) -> Floats:
    """Return the occupations of one spin, for energies in rising order. ``warmth`` is kT in hartree."""
    found = np.zeros(len(energies))
    found[:electrons] = 1.0
    if not 0 < electrons < len(energies):
        return found
    low, high = energies[electrons - 1] - 8.0 * warmth, energies[electrons] + 8.0 * warmth
    for _ in range(40):
        middle, excess = (low + high) / 2, 0.0
        for n in range(len(energies)):
            height = (energies[n] - middle) / warmth
            found[n] = 1 / (1 + math.exp(height)) if abs(height) < 35 else height < 0
            excess += found[n] - (n < electrons)
        if abs(excess) < 1e-10:
            break
        low, high = (middle, high) if excess < 0 else (low, middle)
    return found


def polarisability(basis: Singles, energies: Singles, occupied: int, first_orbital: Ints) -> Floats:
    """Return how many electrons flow into each shell for a potential on each other one.

    ``basis`` has the orbitals as columns, and below them their products with the overlap.
    """
    size, starts = len(energies), first_orbital[:-1]
    apart = np.abs(energies - energies[max(occupied - 1, 0) : occupied + 1].mean())
    found = np.zeros((size, size), basis.dtype)
    for rate in _RATES:
        scaled = basis * np.exp(-np.minimum(rate / 2 * apart, 20))
        filled, empty = (part @ part.T for part in (scaled[:, :occupied], scaled[:, occupied:]))
        products = (filled * np.roll(empty, size, axis=(0, 1))).reshape(2, size, 2, size)
        found += _RATE_SPACING * rate * products.sum(axis=(0, 2))
    return np.add.reduceat(np.add.reduceat(found, starts), starts, axis=1)


class Mixer:
    """Anderson's acceleration of a sequence of steps."""

    def __init__(self) -> None:
        self._ends: list[Floats] = []
        self._steps: list[Floats] = []
        self._products = np.zeros((MOST_STEPS,) * 2)

    def next(self, start: Floats, step: Floats) -> Floats:
        self._ends.append(start + step)
        self._steps.append(step)
        count = len(self._steps)
        self._products[count - 1, :count] = [np.vdot(step, other) for other in self._steps]
        self._products[count - 1, count - 1] *= 1.0001
        _, shares, failed = dposv(self._products[:count, :count], np.ones((count, 1)), lower=True)
        if failed or count == 1:
            return self._ends[-1]
        found: Any = sum(
            share * end for share, end in zip((shares[:, 0] / shares.sum()).tolist(), self._ends, strict=True)
        )
        return found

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
    """Anderson's acceleration of a sequence of steps. It learns how the steps change, from the last ``memory``."""

    def __init__(self, memory: int) -> None:
        self._products = np.zeros((memory, memory))
        self._last: tuple[Any, Any] | None = None
        self._count = 0

    def break_off(self) -> None:
        """The next step does not follow from the last one, but what was learnt still holds."""
        self._last = None

    def next(self, start: Any, step: Any) -> Any:
        end, flat = start + step, step.ravel()
        last, self._last = self._last, (end.ravel(), flat)
        if last:
            if not self._count:
                self._ends, self._steps = np.empty((2, len(self._products), flat.size), flat.dtype)
            place, self._count = self._count % len(self._products), self._count + 1
            np.subtract(end.ravel(), last[0], self._ends[place])
            np.subtract(flat, last[1], self._steps[place])
            row = self._steps[: self._count] @ self._steps[place]
            row[place] *= 1.001  # so that steps in one line do not make it singular
            self._products[place, : len(row)] = self._products[: len(row), place] = row
        if not (used := min(self._count, len(self._products))):
            return end
        _, shares, failed = dposv(self._products[:used, :used], self._steps[:used] @ flat)
        return end if failed else end - (shares.astype(flat.dtype) @ self._ends[:used]).reshape(end.shape)

"""Energies that are sums of simple terms in internal coordinates and in the distances of pairs, in atomic units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.interpolate import CubicSpline

from nhc_descriptors.core.arrays import INDEX, Floats, Ints
from nhc_descriptors.optimisation.internals import DISTANCE, TORSION, measure

_SPACING = 0.16
#: The distances at which a pair's energy is tabulated. Beyond the last, it stays as it is.
DISTANCES = _SPACING * np.arange(180)


@dataclass(frozen=True, eq=False)
class Classical:
    """Each of the ``coordinates`` has six ``coefficients``: of 1, v, v², cos v, cos 2v and cos 3v, for its value v.

    Each of the ``pairs`` is two atoms, and the row of ``curves`` that holds its energy at the `DISTANCES`.
    """

    coordinates: Ints
    coefficients: Floats
    pairs: Ints
    curves: Floats

    def __add__(self, other: Self) -> Classical:
        return Classical(
            np.vstack([self.coordinates, other.coordinates]),
            np.vstack([self.coefficients, other.coefficients]),
            np.vstack([self.pairs, other.pairs + np.array([0, 0, len(self.curves)])]),
            np.vstack([self.curves, other.curves]),
        )

    def each(self, x: Floats, of_coordinates: Ints, of_pairs: Ints, count: int) -> tuple[Floats, Floats]:
        """Return ``count`` sums and their gradients as rows. Each coordinate and each pair adds to its own one."""
        values, gradients = np.zeros(count), np.zeros((count, len(x)))
        _add_bonded(self.coordinates, self.coefficients, of_coordinates, x, values, gradients)
        _add_pairs(self.pairs, _splines(self.curves), of_pairs, x, values, gradients)
        return values, gradients


class ClassicalSurface:
    """Call it with flat positions for the energy and its flat gradient. Terms of the same atoms are taken as one."""

    def __init__(self, terms: Classical) -> None:
        coordinates = terms.coordinates.copy()
        for kind, atoms in enumerate((slice(1, 3), slice(1, 4), slice(1, 5))):
            backwards = (coordinates[:, 0] == kind) & (coordinates[:, 1] > coordinates[:, atoms.stop - 1])
            coordinates[backwards, atoms] = coordinates[backwards, atoms][:, ::-1]
        _, first, which = np.unique(coordinates @ 4096 ** np.arange(4, -1, -1), return_index=True, return_inverse=True)
        coefficients = np.zeros((len(first), 6))
        np.add.at(coefficients, which, terms.coefficients)
        self._bonded = coordinates[first].astype(INDEX), coefficients, np.zeros(len(first), INDEX)

        _, first, which = np.unique(np.sort(terms.pairs[:, :2]) @ [4096, 1], return_index=True, return_inverse=True)
        # Pairs that have the same curves have the same sum of these marks, and share a table.
        marks, sums = np.random.default_rng(0).integers(2**50, size=len(terms.curves)), np.zeros(len(first), np.int64)
        np.add.at(sums, which, marks[terms.pairs[:, 2]])
        _, examples, kinds = np.unique(sums, return_index=True, return_inverse=True)
        shown, curves = np.isin(which, examples), np.zeros((len(examples), len(DISTANCES)))
        np.add.at(curves, kinds[which[shown]], terms.curves[terms.pairs[shown, 2]])
        self._pairs = np.c_[terms.pairs[first, :2], kinds].astype(INDEX), _splines(curves), np.zeros(len(first), INDEX)

    def __call__(self, x: Floats) -> tuple[float, Floats]:
        energy, gradient = np.zeros(1), np.zeros((1, len(x)))
        _add_bonded(*self._bonded, x, energy, gradient)
        _add_pairs(*self._pairs, x, energy, gradient)
        return energy.item(), gradient[0]


def _splines(curves: Floats) -> Floats:
    return np.ascontiguousarray(CubicSpline(DISTANCES, curves.T, bc_type=("natural", "clamped")).c.T)


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_bonded(coordinates: Ints, factors: Floats, rows: Ints, x: Floats, values: Floats, gradients: Floats) -> None:
    slope = np.empty(12)
    for n in range(len(coordinates)):
        kind, value = coordinates[n, 0], measure(coordinates[n], x, slope)
        energy = factors[n, 0] + value * (factors[n, 1] + value * factors[n, 2])
        pull = factors[n, 1] + 2 * value * factors[n, 2]
        if kind != DISTANCE:
            cos, sin = math.cos(value), math.sin(value)
            energy += (
                factors[n, 3] * cos + factors[n, 4] * (2 * cos * cos - 1) + factors[n, 5] * cos * (4 * cos * cos - 3)
            )
            pull -= sin * (factors[n, 3] + 4 * factors[n, 4] * cos + factors[n, 5] * (12 * cos * cos - 3))
        values[rows[n]] += energy
        for atom in range(2 + min(kind, TORSION)):
            for axis in range(3):
                gradients[rows[n], 3 * coordinates[n, 1 + atom] + axis] += pull * slope[3 * atom + axis]


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_pairs(pairs: Ints, splines: Floats, rows: Ints, x: Floats, values: Floats, gradients: Floats) -> None:
    furthest = _SPACING * splines.shape[1] - 1e-9
    for n in range(len(pairs)):
        i, j, curve, row = 3 * pairs[n, 0], 3 * pairs[n, 1], pairs[n, 2], rows[n]
        dx, dy, dz = x[i] - x[j], x[i + 1] - x[j + 1], x[i + 2] - x[j + 2]
        r = math.sqrt(dx * dx + dy * dy + dz * dz)
        within = r if r < furthest else furthest
        place = min(INDEX(within / _SPACING), INDEX(splines.shape[1] - 1))
        d, c3, c2 = within - place * _SPACING, splines[curve, place, 0], splines[curve, place, 1]
        values[row] += ((c3 * d + c2) * d + splines[curve, place, 2]) * d + splines[curve, place, 3]
        pull = ((3 * c3 * d + 2 * c2) * d + splines[curve, place, 2]) / r
        for axis, arm in enumerate((dx, dy, dz)):
            gradients[row, i + axis] += pull * arm
            gradients[row, j + axis] -= pull * arm

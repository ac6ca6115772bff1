"""Integration points, and the basis functions on them. Single precision is ample here, and twice as fast."""

from functools import cache
from typing import Any

import numpy as np
from numba import njit
from pyscf.dft import gen_grid, radi
from scipy.spatial import KDTree

from nhc_descriptors.core.arrays import Floats, Ints, Reals
from nhc_descriptors.engines.dft.shells import MAX_ANGULAR, PLACE, POWERS, UP_TO, Shells, harmonics

_MOST_POINTS = 600  # in a block
_LIGHTEST = 1e-11  # weight of a point that counts
_compiled = njit(cache=True, fastmath=True, error_model="numpy")


def blocks_of_points(molecule: Any, level: int) -> list[tuple[Floats, Floats]]:
    """PySCF's grid of this level, as compact blocks of points (as columns) with their weights."""
    by_element = gen_grid.gen_atomic_grids(molecule, radi_method=radi.treutler, level=level)
    centres, sizes = (
        molecule.atom_coords(),
        np.sqrt(radi.BRAGG_RADII[list(map(gen_grid.gto.charge, molecule.elements))]),
    )
    shifts = np.clip((sizes / sizes[:, None] - sizes[:, None] / sizes) / 4, -0.5, 0.5).astype(np.float32)
    points, weights = [], []
    for atom in range(molecule.natm):
        around, volumes = by_element[molecule.atom_symbol(atom)]
        share = _cell(
            np.ascontiguousarray(around.T, np.float32), (centres - centres[atom]).astype(np.float32), shifts, atom
        )
        kept = np.abs(volumes * share) > _LIGHTEST
        points.append(around[kept] + centres[atom])
        weights.append((volumes * share)[kept])
    all_points, all_weights = np.vstack(points), np.concatenate(weights)
    order = KDTree(all_points, leafsize=_MOST_POINTS // 2).indices
    count = 2 ** max(0, int(np.ceil(np.log2(len(order) / _MOST_POINTS))))  # as many as the tree has branches
    return [(np.ascontiguousarray(all_points[part].T), all_weights[part]) for part in np.array_split(order, count)]


@_compiled
def _cell(points: Reals, centres: Reals, shifts: Reals, atom: int) -> Reals:
    """The share of each point that belongs to this atom, after Becke (1988)."""
    half, one, three = np.float32(0.5), np.float32(1), np.float32(3)
    shares = np.empty(points.shape[1])
    for start in range(0, points.shape[1], 128):
        x, y, z = points[0, start : start + 128], points[1, start : start + 128], points[2, start : start + 128]
        distances, cells = np.empty((len(centres), len(x)), np.float32), np.ones((len(centres), len(x)), np.float32)
        for a in range(len(centres)):
            for g in range(len(x)):
                distances[a, g] = np.sqrt(
                    (x[g] - centres[a, 0]) ** 2 + (y[g] - centres[a, 1]) ** 2 + (z[g] - centres[a, 2]) ** 2
                )
            for b in range(a):
                squared = (centres[a, 0] - centres[b, 0]) ** 2 + (centres[a, 1] - centres[b, 1]) ** 2
                inverse, shift = one / np.sqrt(squared + (centres[a, 2] - centres[b, 2]) ** 2), shifts[a, b]
                from_a, from_b, cell_a, cell_b = distances[a], distances[b], cells[a], cells[b]
                for g in range(len(x)):
                    step = (from_a[g] - from_b[g]) * inverse
                    step += shift * (one - step * step)
                    for _ in range(3):
                        step *= half * (three - step * step)
                    cell_a[g] *= half - half * step
                    cell_b[g] *= half + half * step
        shares[start : start + 128] = cells[atom] / cells.sum(axis=0)
    return shares


@_compiled
def shells_reaching(shells: Shells, points: Reals, weights: Reals, faintest: float) -> Ints:
    """The shells whose value, times the root of a point's weight, can be over ``faintest``."""
    nearest, heaviest = np.empty(len(shells.centres)), np.sqrt(np.abs(weights).max())
    for atom, (x, y, z) in enumerate(shells.centres):
        least = 1e6
        for g in range(points.shape[1]):
            least = min(least, (points[0, g] - x) ** 2 + (points[1, g] - y) ** 2 + (points[2, g] - z) ** 2)
        nearest[atom] = least
    largest = np.zeros(len(shells.atom))
    for shell in range(len(shells.atom)):
        for i in range(shells.first_primitive[shell], shells.first_primitive[shell + 1]):
            squared = max(nearest[shells.atom[shell]], shells.angular[shell] / (2 * shells.exponents[i]))
            height = np.sqrt(squared) ** shells.angular[shell] * np.exp(-shells.exponents[i] * squared)
            largest[shell] += 0.4 * abs(shells.coefficients[i]) * height
    return np.flatnonzero(largest * heaviest > faintest)


def basis_values(shells: Shells, near: Ints, points: Reals, with_curvature: bool = False) -> Reals:
    """The ``near`` shells' functions as (function, derivative, point).

    The derivatives are the value, x, y and z, and with curvature also xx, xy, xz, yy, yz and zz.
    """
    gaussians = _exponents(shells, near, points)
    np.exp(gaussians, out=gaussians)  # numpy's is vectorised, unlike numba's
    return _values(shells, near, points, gaussians, _derived_harmonics()[:, : 10 if with_curvature else 4].copy())


@cache
def _derived_harmonics() -> Reals:
    """Each harmonic and its first and second derivatives, as coefficients of the monomials."""
    table = np.zeros((len(harmonics()), 10, harmonics().shape[1]), np.float32)
    for derivative, orders in enumerate(POWERS[:10]):
        for term, powers in enumerate(POWERS[: UP_TO[MAX_ANGULAR + 1]]):
            if (powers >= orders).all():
                factor = np.prod([power - n for power, order in zip(powers, orders, strict=True) for n in range(order)])
                table[:, derivative, PLACE[tuple(powers - orders)]] = factor * harmonics()[:, term]
    return table


@_compiled
def _exponents(shells: Shells, near: Ints, points: Reals) -> Reals:
    found = np.empty(
        ((shells.first_primitive[near + 1] - shells.first_primitive[near]).sum(), points.shape[1]), np.float32
    )
    squared, row, atom = np.empty(points.shape[1], np.float32), 0, -1
    for shell in near:
        if shells.atom[shell] != atom:
            atom = shells.atom[shell]
            x, y, z = shells.centres[atom]
            for g in range(len(squared)):
                squared[g] = (points[0, g] - x) ** 2 + (points[1, g] - y) ** 2 + (points[2, g] - z) ** 2
        for i in range(shells.first_primitive[shell], shells.first_primitive[shell + 1]):
            exponent, into = np.float32(-shells.exponents[i]), found[row]
            for g in range(len(squared)):
                into[g] = max(exponent * squared[g], np.float32(-30))  # subnormal numbers would be slow
            row += 1
    return found


@_compiled
def _values(shells: Shells, near: Ints, points: Reals, gaussians: Reals, table: Reals) -> Reals:
    count, derivatives = points.shape[1], table.shape[1]
    found = np.empty(((2 * shells.angular[near] + 1).sum(), derivatives, count), np.float32)
    monomials, radial = np.ones((table.shape[2], count), np.float32), np.empty((3, count), np.float32)
    angular_parts = np.empty((len(table), derivatives, count), np.float32)
    function, row, atom, ready = 0, 0, -1, 0
    for shell in near:
        if shells.atom[shell] != atom:
            atom, ready = shells.atom[shell], 0
            for axis in range(3):
                for g in range(count):
                    monomials[1 + axis, g] = points[axis, g] - shells.centres[atom, axis]
        while ready <= shells.angular[shell]:
            _add_degree(ready, table, monomials, angular_parts)
            ready += 1
        # The radial part, and its first two derivatives by half the squared distance.
        radial[:] = 0.0
        plain, slope, bend = radial[0], radial[1], radial[2]
        for i in range(shells.first_primitive[shell], shells.first_primitive[shell + 1]):
            height, rate, gaussian = (
                np.float32(shells.coefficients[i]),
                np.float32(-2 * shells.exponents[i]),
                gaussians[row],
            )
            for g in range(count):
                plain[g] += height * gaussian[g]
                slope[g] += height * rate * gaussian[g]
                bend[g] += height * rate * rate * gaussian[g]
            row += 1
        for harmonic in range(shells.angular[shell] ** 2, (shells.angular[shell] + 1) ** 2):
            parts, second = angular_parts[harmonic], 4
            whole, into = parts[0], found[function, 0]
            for g in range(count):
                into[g] = whole[g] * plain[g]
            for a in range(1, 4):
                into, by_a, along_a = found[function, a], parts[a], monomials[a]
                for g in range(count):
                    into[g] = by_a[g] * plain[g] + whole[g] * along_a[g] * slope[g]
                for b in range(a, 4 if derivatives > 4 else 0):
                    into, by_b, by_both, along_b = found[function, second], parts[b], parts[second], monomials[b]
                    same = np.float32(a == b)
                    for g in range(count):
                        mixed = by_a[g] * along_b[g] + by_b[g] * along_a[g] + same * whole[g]
                        into[g] = (
                            by_both[g] * plain[g] + mixed * slope[g] + whole[g] * along_a[g] * along_b[g] * bend[g]
                        )
                    second += 1
            function += 1
    return found


@_compiled
def _add_degree(degree: int, table: Reals, monomials: Reals, angular_parts: Reals) -> None:
    """Write the monomials and the harmonics of one degree, given those below it."""
    for term in range(max(4, UP_TO[degree]), UP_TO[degree + 1]):
        x, y, z = POWERS[term]
        axis = 0 if x else 1 if y else 2
        into, along = monomials[term], monomials[1 + axis]
        lower = monomials[PLACE[x - (axis == 0), y - (axis == 1), z - (axis == 2)]]
        for g in range(len(into)):
            into[g] = lower[g] * along[g]
    for harmonic in range(degree**2, (degree + 1) ** 2):
        for derivative in range(table.shape[1]):
            into = angular_parts[harmonic, derivative]
            into[:] = 0.0
            for term in range(UP_TO[degree + 1]):
                share, monomial = table[harmonic, derivative, term], monomials[term]
                if share != 0.0:
                    for g in range(len(into)):
                        into[g] += share * monomial[g]

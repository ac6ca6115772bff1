"""Redundant internal coordinates, in bohr and radians.

A straight Cartesian step that turns a side chain also stretches its bonds, so it has to stay short.
A step in internal coordinates follows the curve, and an optimisation needs far fewer of them.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import INDEX, Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, distant_pairs, neighbour_lists, ring_size
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.optimisation.sparse import factorised, pattern_of, solved

# Kinds of coordinate. The last two come in threes, one for each Cartesian axis.
DISTANCE, ANGLE, TORSION, LINEAR_BEND, POSITION = 0, 1, 2, 3, 6
_ATOMS_BY_KIND = np.array([2, 3, 4, 3, 3, 3, 1, 1, 1], INDEX)
_LINEAR_COSINE = math.cos(math.radians(150))  # angles and torsions are singular at 180°


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def measure(term: Ints, x: Floats, slope: Floats) -> float:
    """One coordinate's value; its derivatives on its four atoms go into ``slope``."""
    kind, i, j, k, m = term[0], 3 * term[1], 3 * term[2], 3 * term[3], 3 * term[4]
    for c in range(12):
        slope[c] = 0.0
    if kind >= POSITION:
        slope[kind - POSITION] = 1.0
        return x[i + kind - POSITION]
    a = (x[i] - x[j], x[i + 1] - x[j + 1], x[i + 2] - x[j + 2])
    ra = math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])
    if kind == DISTANCE:
        for c in range(3):
            slope[c], slope[3 + c] = a[c] / ra, -a[c] / ra
        return ra
    b = (x[k] - x[j], x[k + 1] - x[j + 1], x[k + 2] - x[j + 2])
    rb = math.sqrt(b[0] * b[0] + b[1] * b[1] + b[2] * b[2])
    ab = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    if kind == TORSION:
        d = (x[m] - x[k], x[m + 1] - x[k + 1], x[m + 2] - x[k + 2])
        u = (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
        v = (d[1] * b[2] - d[2] * b[1], d[2] * b[0] - d[0] * b[2], d[0] * b[1] - d[1] * b[0])
        front = rb / (u[0] * u[0] + u[1] * u[1] + u[2] * u[2] + 1e-10)
        back = -rb / (v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + 1e-10)
        near, far = ab / (rb * rb), (d[0] * b[0] + d[1] * b[1] + d[2] * b[2]) / (rb * rb)
        for c in range(3):
            first, last = front * u[c], back * v[c]
            shared = near * first + far * last
            slope[c], slope[3 + c], slope[6 + c], slope[9 + c] = first, shared - first, -shared - last, last
        sine = -rb * (d[0] * u[0] + d[1] * u[1] + d[2] * u[2])
        return math.atan2(sine, u[0] * v[0] + u[1] * v[1] + u[2] * v[2])
    if kind == ANGLE:
        cosine = min(1.0, max(-1.0, ab / (ra * rb)))
        sine = math.sqrt(1.0 - cosine * cosine) + 1e-8
        for c in range(3):
            slope[c] = (cosine * a[c] / ra - b[c] / rb) / (ra * sine)
            slope[6 + c] = (cosine * b[c] / rb - a[c] / ra) / (rb * sine)
            slope[3 + c] = -slope[c] - slope[6 + c]
        return math.acos(cosine)
    axis = kind - LINEAR_BEND
    for c in range(3):
        slope[c] = ((c == axis) - a[axis] * a[c] / (ra * ra)) / ra
        slope[6 + c] = ((c == axis) - b[axis] * b[c] / (rb * rb)) / rb
        slope[3 + c] = -slope[c] - slope[6 + c]
    return a[axis] / ra + b[axis] / rb


@njit(cache=True, fastmath=True, error_model="numpy")
def _measure_all(terms: Ints, x: Floats) -> tuple[Floats, Floats]:
    values, slopes = np.empty(len(terms)), np.empty((len(terms), 12))
    for n in range(len(terms)):
        values[n] = measure(terms[n], x, slopes[n])
    return values, slopes


@njit(cache=True, fastmath=True)
def _gather(atoms: Ints, sizes: Ints, slopes: Floats, cartesian: Floats) -> Floats:
    internal = np.empty(len(atoms))
    for n in range(len(atoms)):
        total = 0.0
        for p in range(sizes[n]):
            for axis in range(3):
                total += slopes[n, 3 * p + axis] * cartesian[3 * atoms[n, p] + axis]
        internal[n] = total
    return internal


@njit(cache=True, fastmath=True)
def _scatter(atoms: Ints, sizes: Ints, slopes: Floats, internal: Floats, size: int) -> Floats:
    cartesian = np.zeros(size)
    for n in range(len(atoms)):
        for p in range(sizes[n]):
            for axis in range(3):
                cartesian[3 * atoms[n, p] + axis] += slopes[n, 3 * p + axis] * internal[n]
    return cartesian


@njit(cache=True, fastmath=True)
def _difference(terms: Ints, values: Floats, origin: Floats) -> Floats:
    change = values - origin
    for n in range(len(terms)):
        if terms[n, 0] == TORSION:
            change[n] -= 2 * np.pi * np.rint(change[n] / (2 * np.pi))
    return change


class Internals:
    """A molecule's internal coordinates, each with a model force constant."""

    def __init__(self, terms: Ints, stiffness: Floats) -> None:
        self.terms, self.stiffness = terms.astype(INDEX), stiffness
        #: Each coordinate's atoms, and how many of the four it has.
        self.groups = self.terms[:, 1:].copy(), _ATOMS_BY_KIND[terms[:, 0]]
        self.pattern = pattern_of(*self.groups, int(terms[:, 1:].max()) + 1)
        self.shaping = np.flatnonzero(terms[:, 0] < POSITION)

    def difference(self, values: Floats, origin: Floats) -> Floats:
        return _difference(self.terms, values, origin)

    def at(self, x: Floats) -> "Tangent":
        values, slopes = _measure_all(self.terms, x)
        factor, is_positive = factorised(self.pattern, *self.groups, slopes, self.stiffness)
        if not is_positive:
            raise CalculationError("the geometry collapsed during its optimisation")
        return Tangent(self, x, values, slopes, factor)


@dataclass(frozen=True, eq=False)
class Tangent:
    """The linear map between Cartesian and internal coordinates at one geometry."""

    internals: Internals
    x: Floats
    values: Floats
    slopes: Floats
    factor: Floats

    def internal_step(self, cartesian: Floats) -> Floats:
        return _gather(*self.internals.groups, self.slopes, cartesian)

    def cartesian_gradient(self, internal: Floats) -> Floats:
        return _scatter(*self.internals.groups, self.slopes, internal, len(self.x))

    def model_step(self, gradient: Floats) -> Floats:
        """The inverse of the model Hessian applied to a Cartesian gradient."""
        return solved(self.internals.pattern, self.factor, gradient)

    def internal_gradient(self, cartesian: Floats) -> Floats:
        return self.internals.stiffness * self.internal_step(self.model_step(cartesian))

    def follow(self, step: Floats) -> Floats:
        """The Cartesian geometry closest to a step in internal coordinates."""
        x, missing = self.x, step
        for correction in range(3):
            if correction:
                reached, _ = _measure_all(self.internals.terms, x)
                missing = self.internals.difference(self.values + step, reached)
            shift = self.model_step(self.cartesian_gradient(self.internals.stiffness * missing))
            x = x + shift
            if np.abs(shift).max() < 0.02:
                break
        return x


class Skeleton:
    """The coordinates that follow from the bonds, with typical force constants in atomic units.

    Close contacts, which stiffen a crowded ligand's rotors, are added for each starting geometry.
    """

    def __init__(self, numbers: Ints, bonds: Ints, positions: Floats) -> None:
        neighbours = neighbour_lists(len(numbers), bonds)
        on_metal, is_hydrogen = IS_METAL[numbers].tolist(), (numbers == 1).tolist()
        rows = [(DISTANCE, a, b, 0, 0, 0.12 if on_metal[a] or on_metal[b] else 0.35) for a, b in bonds.tolist()]
        linear, points = set(), positions.tolist()
        for centre, around in enumerate(neighbours):
            for a, b in combinations(around, 2):
                left, right, across = (math.dist(points[i], points[j]) for i, j in ((a, centre), (b, centre), (a, b)))
                if left**2 + right**2 - across**2 > 2 * left * right * _LINEAR_COSINE:
                    rows.append((ANGLE, a, centre, b, 0, 0.1 if is_hydrogen[a] or is_hydrogen[b] else 0.2))
                else:
                    linear |= {(a, centre, b), (b, centre, a)}
                    rows += [(LINEAR_BEND + axis, a, centre, b, 0, 0.05) for axis in range(3)]
            # These keep an atom in its neighbours' plane, so that the torsions about its bonds can be soft.
            if len(around) == 3 and not any(corner[1] == centre for corner in linear):
                rows += [(TORSION, around[n - 2], around[n - 1], centre, around[n], 0.014) for n in range(3)]
        for b, c in bonds.tolist():
            fewest, most = sorted(len(neighbours[end]) for end in (b, c))
            if fewest > 1 and ring_size(neighbours, b, c):
                stiffness = 0.02 if most < 4 else 0.002
            else:
                stiffness = 0.0008 if fewest < 4 or on_metal[b] or on_metal[c] else 0.002
            rows += [
                (TORSION, a, b, c, d, stiffness)
                for a in neighbours[b]
                for d in neighbours[c]
                if len({a, b, c, d}) == 4 and not linear & {(a, b, c), (b, c, d)}
            ]
        # Faint Cartesian terms cover whatever motion the others miss, such as a turn about an alkyne.
        rows += [(POSITION + axis, a, 0, 0, 0, 5e-6) for a in range(len(numbers)) for axis in range(3)]
        table = np.array(rows)
        self._terms, self._stiffness = table[:, :5].astype(np.int64), table[:, 5]
        self._pairs = distant_pairs(len(numbers), bonds, 3)
        self._touching = np.where(numbers == 1, 2.3, 3.2)[self._pairs].sum(axis=1)

    def with_contacts(self, positions: Floats) -> Internals:
        gaps = np.linalg.norm(positions[self._pairs[:, 0]] - positions[self._pairs[:, 1]], axis=1) - self._touching
        close = gaps < 1.0
        contacts = np.zeros((close.sum(), 5), dtype=np.int64)
        contacts[:, 1:3] = self._pairs[close]
        stiffness = 9e-4 * np.exp(-1.3 * np.maximum(gaps[close], -0.5))
        return Internals(np.vstack([self._terms, contacts]), np.concatenate([self._stiffness, stiffness]))

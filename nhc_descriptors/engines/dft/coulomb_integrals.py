"""Three-centre Coulomb integrals and their forces, after McMurchie and Davidson (1978).

Each pair of primitives meets all fitting functions at once, in loops that the compiler can vectorise.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import hyp1f1

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.engines.dft.shells import MAX_ANGULAR, MAX_DEGREE, PLACE, POWERS, UP_TO, Shells, harmonics

_FAINTEST = 1e-10  # the charge of a pair of primitives that still counts
_BOYS_STEP, _BOYS_TERMS, _BOYS_LIMIT = 0.05, 6, 50.0
_compiled = njit(cache=True, fastmath=True, error_model="numpy")


class Sources(NamedTuple):
    """Primitive Gaussian charges, in groups of one angular momentum, which start at the entries of ``first``.

    A group's columns hold its primitives for one direction after another. Each column belongs to the contracted
    ``function`` on ``atom``, to which it adds with its ``weight``.
    """

    first: Ints
    exponents: Floats
    centres: Floats
    function: Ints
    atom: Ints
    weight: Floats
    harmonics: Floats
    boys: Floats


def sources_of(shells: Shells) -> Sources:
    owner = np.repeat(np.arange(len(shells.atom)), np.diff(shells.first_primitive))
    order = np.argsort(shells.angular[owner], kind="stable")
    angular = shells.angular[owner[order]]
    columns = [(order[angular == n], m) for n in range(MAX_ANGULAR + 1) for m in range(2 * n + 1)]
    primitives = np.concatenate([group for group, _ in columns])
    # A solid harmonic Gaussian is that harmonic of the derivatives of a plain one, over a power of its exponent.
    weight = shells.coefficients / (-2 * shells.exponents) ** shells.angular[owner]
    return Sources(
        np.searchsorted(angular, np.arange(MAX_ANGULAR + 2)),
        shells.exponents[order],
        np.ascontiguousarray(shells.centres[shells.atom[owner[order]]].T),
        np.concatenate([shells.first_function[owner[group]] + m for group, m in columns]),
        shells.atom[owner[primitives]],
        weight[primitives],
        harmonics(),
        _boys_table(),
    )


@cache
def _boys_table() -> Floats:
    orders, points = np.arange(MAX_DEGREE + _BOYS_TERMS), np.arange(0, _BOYS_LIMIT + 1, _BOYS_STEP)[:, None]
    return hyp1f1(orders + 0.5, orders + 1.5, -points) / (2 * orders + 1)


@_compiled
def _charge(shells: Shells, first: int, second: int, i: int, j: int) -> float:
    """An upper estimate of the charge in the product of two primitives."""
    a, b = shells.exponents[i], shells.exponents[j]
    squared = 0.0
    for axis in range(3):
        squared += (shells.centres[shells.atom[first], axis] - shells.centres[shells.atom[second], axis]) ** 2
    size = math.sqrt(1 / (a + b) + squared * a * b / (a + b) ** 2) ** (shells.angular[first] + shells.angular[second])
    overlap = (math.pi / (a + b)) ** 1.5 * math.exp(-a * b / (a + b) * squared)
    return abs(shells.coefficients[i] * shells.coefficients[j]) * size * overlap


@_compiled
def overlapping_shells(shells: Shells) -> Ints:
    """The pairs of shells whose product counts, as rows, the later shell first."""
    pairs, count = np.empty((len(shells.atom) * (len(shells.atom) + 1) // 2, 2), np.int64), 0
    for first in range(len(shells.atom)):
        for second in range(first + 1):
            largest = 0.0
            for i in range(shells.first_primitive[first], shells.first_primitive[first + 1]):
                for j in range(shells.first_primitive[second], shells.first_primitive[second + 1]):
                    largest = max(largest, _charge(shells, first, second, i, j))
            if largest > _FAINTEST:
                pairs[count, 0], pairs[count, 1] = first, second
                count += 1
    return pairs[:count]


@_compiled
def _expand(shells: Shells, first: int, second: int, i: int, j: int, centre: Floats, hermite: Floats) -> None:
    """Write the centre of two primitives' product, and for each axis its Hermite coefficients by both powers."""
    a, b = shells.exponents[i], shells.exponents[j]
    hermite[:, : shells.angular[first] + 2, : shells.angular[second] + 1] = 0.0
    for axis in range(3):
        here, there = shells.centres[shells.atom[first], axis], shells.centres[shells.atom[second], axis]
        centre[axis] = (a * here + b * there) / (a + b)
        table = hermite[axis]
        table[0, 0, 0] = math.exp(-a * b / (a + b) * (here - there) ** 2)
        for m in range(shells.angular[first] + 2):
            for n in range(m == 0, shells.angular[second] + 1):
                lower, arm = (table[m, n - 1], centre[axis] - there) if n else (table[m - 1, 0], centre[axis] - here)
                for t in range(m + n + 1):
                    table[m, n, t] = (
                        arm * lower[t] + (t + 1) * lower[t + 1] + (lower[t - 1] / (2 * (a + b)) if t else 0)
                    )


@_compiled
def _boys(table: Floats, arguments: Floats, top: int, found: Floats) -> None:
    """Write the Boys functions of the orders up to ``top`` as rows."""
    count = len(arguments)
    for k in range(count):
        found[0, k] = 0.5 * math.sqrt(math.pi / max(arguments[k], 1.0))
    for n in range(top):
        for k in range(count):
            found[n + 1, k] = found[n, k] * (n + 0.5) / max(arguments[k], 1.0)
    for k in range(count):
        if arguments[k] < _BOYS_LIMIT - 2.0 * (MAX_DEGREE - top):
            point = int(arguments[k] / _BOYS_STEP + 0.5)
            d = point * _BOYS_STEP - arguments[k]
            for n in range(top + 1):
                far = table[point, n + 3] + d * 0.25 * (table[point, n + 4] + d * 0.2 * table[point, n + 5])
                found[n, k] = table[point, n] + d * (
                    table[point, n + 1] + d * 0.5 * (table[point, n + 2] + d / 3 * far)
                )


@_compiled
def _potentials(sources: Sources, p: float, centre: Floats, degree: int, work: Floats, found: Floats) -> None:
    """Write the repulsion of each Hermite Gaussian up to ``degree``, as rows, with each column of the sources."""
    boys, arms, scratch, r = work[: MAX_DEGREE + 1], work[14:17], work[17:20], work[20:]
    column = 0
    for angular in range(MAX_ANGULAR + 1):
        start, top = sources.first[angular], degree + angular
        count = sources.first[angular + 1] - start
        exponents = sources.exponents[start : start + count]
        for axis in range(3):
            places = sources.centres[axis, start : start + count]
            for k in range(count):
                arms[axis, k] = centre[axis] - places[k]
        for k in range(count):
            reduced = p * exponents[k] / (p + exponents[k])
            scratch[0, k] = reduced * (arms[0, k] ** 2 + arms[1, k] ** 2 + arms[2, k] ** 2)
            scratch[1, k] = 2 * math.pi**2.5 / (p * exponents[k] * math.sqrt(p + exponents[k]))
            scratch[2, k] = -2 * reduced
        _boys(sources.boys, scratch[0, :count], top, boys)
        for n in range(top + 1):
            for k in range(count):
                boys[n, k] *= scratch[1, k]
                scratch[1, k] *= scratch[2, k]
        # Each order overwrites the next higher one, from the last row to the first.
        for n in range(top, -1, -1):
            for row in range(UP_TO[top - n + 1] - 1, 0, -1):
                x, y, z = POWERS[row]
                axis = 0 if x else 1 if y else 2
                power = POWERS[row, axis]
                below = PLACE[x - (axis == 0), y - (axis == 1), z - (axis == 2)]
                lowest = PLACE[x - 2 * (axis == 0), y - 2 * (axis == 1), z - 2 * (axis == 2)] if power > 1 else below
                into, one, two, arm = r[row], r[below], r[lowest], arms[axis]
                for k in range(count):
                    into[k] = arm[k] * one[k] + (power - 1.0) * two[k]
            for k in range(count):
                r[0, k] = boys[n, k]
        for harmonic in range(angular**2, (angular + 1) ** 2):
            is_first = True
            for term in range(UP_TO[angular], UP_TO[angular + 1]):
                share = sources.harmonics[harmonic, term]
                if share != 0.0:
                    x, y, z = POWERS[term]
                    for row in range(UP_TO[degree + 1]):
                        into = found[row, column : column + count]
                        one = r[PLACE[POWERS[row, 0] + x, POWERS[row, 1] + y, POWERS[row, 2] + z]]
                        if is_first:
                            for k in range(count):
                                into[k] = share * one[k]
                        else:
                            for k in range(count):
                                into[k] += share * one[k]
                    is_first = False
            column += count


@_compiled
def _buffers(shells: Shells, sources: Sources) -> tuple[Floats, Floats, Floats]:
    """Room for the Hermite coefficients, the recursion, and the potentials of one pair of primitives."""
    degree = 2 * shells.angular.max() + 1
    work = np.empty((20 + UP_TO[degree + MAX_ANGULAR + 1], (np.diff(sources.first).max() + 7) // 8 * 8))
    hermite = np.zeros((3, MAX_ANGULAR + 2, MAX_ANGULAR + 1, 2 * MAX_ANGULAR + 3))
    return hermite, work, np.empty((UP_TO[degree + 1], len(sources.weight)))


@_compiled
def fill_integrals(shells: Shells, pairs: Ints, sources: Sources, integrals: Floats) -> None:
    """Add to ``integrals``, which has a row for each two functions of the pairs and a column for each source."""
    (hermite, work, potentials), centre, row = _buffers(shells, sources), np.empty(3), 0
    for first, second in pairs:
        la, lb = shells.angular[first], shells.angular[second]
        rows, terms = (2 * la + 1) * (2 * lb + 1), UP_TO[la + lb + 1]
        total, weights = np.zeros((rows, len(sources.weight))), np.empty((rows, terms))
        for i in range(shells.first_primitive[first], shells.first_primitive[first + 1]):
            for j in range(shells.first_primitive[second], shells.first_primitive[second + 1]):
                if _charge(shells, first, second, i, j) <= _FAINTEST:
                    continue
                _expand(shells, first, second, i, j, centre, hermite)
                _potentials(sources, shells.exponents[i] + shells.exponents[j], centre, la + lb, work, potentials)
                weights[:] = 0.0
                for n in range(rows):
                    left, right = la**2 + n // (2 * lb + 1), lb**2 + n % (2 * lb + 1)
                    for a in range(UP_TO[la], UP_TO[la + 1]):
                        for b in range(UP_TO[lb], UP_TO[lb + 1]):
                            share = sources.harmonics[left, a] * sources.harmonics[right, b]
                            if share != 0.0:
                                share *= shells.coefficients[i] * shells.coefficients[j]
                                _add_product(hermite, a, b, -1, 0, share, weights[n])
                for n in range(rows):
                    for term in range(terms):
                        share = weights[n, term]
                        if share != 0.0:
                            into, one = total[n], potentials[term]
                            for k in range(len(into)):
                                into[k] += share * one[k]
        for n in range(rows):
            for k in range(total.shape[1]):
                integrals[row + n, sources.function[k]] += sources.weight[k] * total[n, k]
        row += rows


@njit(cache=True, fastmath=True, inline="always")
def _add_product(hermite: Floats, a: int, b: int, axis: int, change: int, share: float, into: Floats) -> None:
    """Add the Hermite coefficients of two monomials, of which the first has its power along ``axis`` changed."""
    x, y, z = (
        POWERS[a, 0] + change * (axis == 0),
        POWERS[a, 1] + change * (axis == 1),
        POWERS[a, 2] + change * (axis == 2),
    )
    for t in range(x + POWERS[b, 0] + 1):
        for u in range(y + POWERS[b, 1] + 1):
            part = share * hermite[0, x, POWERS[b, 0], t] * hermite[1, y, POWERS[b, 1], u]
            for v in range(z + POWERS[b, 2] + 1):
                into[PLACE[t, u, v]] += part * hermite[2, z, POWERS[b, 2], v]


@_compiled
def repulsion_gradient(shells: Shells, pairs: Ints, density: Floats, sources: Sources, charges: Floats) -> Floats:
    """The gradient of the repulsion between a density matrix and the sources, whose functions hold ``charges``."""
    (hermite, work, potentials), centre = _buffers(shells, sources), np.empty(3)
    gradient, on_sources = np.zeros((len(shells.centres), 3)), np.zeros((3, len(sources.weight)))
    held = sources.weight * charges[sources.function]
    for first, second in pairs:
        la, lb = shells.angular[first], shells.angular[second]
        block = density[
            shells.first_function[first] : shells.first_function[first + 1],
            shells.first_function[second] : shells.first_function[second + 1],
        ]
        cartesian = np.zeros((UP_TO[la + 1], UP_TO[lb + 1]))
        for (m, n), value in np.ndenumerate(block):
            for a in range(UP_TO[la], UP_TO[la + 1]):
                for b in range(UP_TO[lb], UP_TO[lb + 1]):
                    cartesian[a, b] += value * sources.harmonics[la**2 + m, a] * sources.harmonics[lb**2 + n, b]
        largest, weights = np.abs(block).max(), np.empty((4, UP_TO[la + lb + 2]))
        for i in range(shells.first_primitive[first], shells.first_primitive[first + 1]):
            for j in range(shells.first_primitive[second], shells.first_primitive[second + 1]):
                if largest * _charge(shells, first, second, i, j) <= 10 * _FAINTEST:
                    continue
                _expand(shells, first, second, i, j, centre, hermite)
                _potentials(sources, shells.exponents[i] + shells.exponents[j], centre, la + lb + 1, work, potentials)
                # Three rows for the product's derivatives by its first centre, and one for the product itself.
                weights[:] = 0.0
                for a in range(UP_TO[la], UP_TO[la + 1]):
                    for b in range(UP_TO[lb], UP_TO[lb + 1]):
                        share = (
                            (1 + (first != second)) * shells.coefficients[i] * shells.coefficients[j] * cartesian[a, b]
                        )
                        _add_product(hermite, a, b, -1, 0, share, weights[3])
                        for axis in range(3):
                            _add_product(hermite, a, b, axis, 1, 2 * shells.exponents[i] * share, weights[axis])
                            if POWERS[a, axis]:
                                _add_product(hermite, a, b, axis, -1, -POWERS[a, axis] * share, weights[axis])
                felt = potentials[: weights.shape[1]] @ held
                for axis in range(3):
                    on_first, on_both = weights[axis] @ felt, 0.0
                    for term in range(UP_TO[la + lb + 1]):
                        x, y, z = POWERS[term]
                        moved, share = PLACE[x + (axis == 0), y + (axis == 1), z + (axis == 2)], weights[3, term]
                        on_both += share * felt[moved]
                        into, one = on_sources[axis], potentials[moved]
                        for k in range(len(into)):
                            into[k] -= share * one[k]
                    gradient[shells.atom[first], axis] += on_first
                    gradient[shells.atom[second], axis] += on_both - on_first
    for k in range(len(held)):
        gradient[sources.atom[k]] += held[k] * on_sources[:, k]
    return gradient

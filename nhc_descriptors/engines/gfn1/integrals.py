"""GFN1-xTB's matrices at one geometry, and the gradient that follows from its density.

Two orbitals overlap by A s s' + B g·g' + C δ. Here A, B and C are tabulated functions of the distance, s is an
orbital's value in the direction of the pair of atoms, and g is proportional to its slope there.
"""

import math

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.engines.gfn1.parameters import STEP, Parameters

_compiled = njit(cache=True, fastmath=True, error_model="numpy")
_inlined = njit(cache=True, fastmath=True, error_model="numpy", inline="always")
_ROOT3 = math.sqrt(3)
#: The five d orbitals as quadratic forms, times 2/√3.
_D_FORMS = np.array(
    [
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 1], [0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 0]],
        [[-1 / _ROOT3, 0, 0], [0, -1 / _ROOT3, 0], [0, 0, 2 / _ROOT3]],
    ]
)
_COUNTING_STEEPNESS = 16.0
_FAINTEST_EXPONENT = 25.0


@_inlined
def _separation(x: Floats, i: int, j: int) -> tuple[float, float, float, float]:
    """The distance, and the unit vector from the first atom to the second."""
    dx, dy, dz = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]
    r = math.sqrt(dx * dx + dy * dy + dz * dz)
    return r, dx / r, dy / r, dz / r


@_inlined
def _face(ux: float, uy: float, uz: float, shapes: Floats) -> None:
    """Write s and g for the s, p and d orbitals, of which those with angular momentum l start at row l²."""
    shapes[1, 0], shapes[2, 0], shapes[3, 0] = ux, uy, uz
    for m in range(5):
        for axis in range(3):
            shapes[4 + m, 1 + axis] = _D_FORMS[m, axis, 0] * ux + _D_FORMS[m, axis, 1] * uy + _D_FORMS[m, axis, 2] * uz
        shapes[4 + m, 0] = _ROOT3 / 2 * (shapes[4 + m, 1] * ux + shapes[4 + m, 2] * uy + shapes[4 + m, 3] * uz)


@_inlined
def _blank_shapes() -> Floats:
    shapes = np.zeros((9, 4))
    shapes[0, 0] = shapes[1, 1] = shapes[2, 2] = shapes[3, 3] = 1.0
    return shapes


@_inlined
def _radial(splines: Floats, first: int, second: int, interval: int, which: int, d: float) -> tuple[float, float]:
    """One radial function's value and slope."""
    c3, c2 = splines[first, second, interval, which, 0], splines[first, second, interval, which, 1]
    c1, c0 = splines[first, second, interval, which, 2], splines[first, second, interval, which, 3]
    return ((c3 * d + c2) * d + c1) * d + c0, (3 * c3 * d + 2 * c2) * d + c1


@_compiled
def pair_terms(p: Parameters, x: Floats) -> tuple[float, Floats, Floats, Floats]:
    """The repulsion, the shells' levels, and for each two atoms the slopes of their repulsion and of their count."""
    count, energy = len(x), 0.0
    neighbours, pushes, counting = np.zeros(count), np.zeros((count, count)), np.zeros((count, count))
    for i in range(count):
        for j in range(i):
            r, a, b = _separation(x, i, j)[0], p.element[i], p.element[j]
            falling = math.exp(-_COUNTING_STEEPNESS * (p.pairs[a, b, 2] / r - 1))
            neighbours[i] += 1 / (1 + falling)
            neighbours[j] += 1 / (1 + falling)
            counting[i, j] = -_COUNTING_STEEPNESS * p.pairs[a, b, 2] * falling / (r * (1 + falling)) ** 2
            exponent = p.pairs[a, b, 4] * r * math.sqrt(r)
            if exponent < _FAINTEST_EXPONENT:
                repulsion = p.pairs[a, b, 3] * math.exp(-exponent) / r
                energy += repulsion
                pushes[i, j] = -repulsion * (1 + 1.5 * exponent) / r
    levels = p.level.copy()
    for i in range(count):
        for shell in range(p.first_shell[i], p.first_shell[i + 1]):
            levels[shell] += p.level_per_neighbour[shell] * neighbours[i]
    return energy, levels, pushes, counting


@_compiled
def matrices(p: Parameters, x: Floats, levels: Floats) -> tuple[Floats, Floats, Floats]:
    """The overlap, the Hamiltonian of the neutral atoms, and the repulsion between charges in the shells."""
    size, shapes = p.first_orbital[-1], _blank_shapes()
    first_shell, first_orbital, kind, angular, splines = p.first_shell, p.first_orbital, p.kind, p.angular, p.splines
    overlap, hamiltonian, coulomb = np.eye(size), np.zeros((size, size)), np.empty((len(levels), len(levels)))
    centres = np.empty((3, len(levels)))
    for i in range(len(x)):
        for a in range(first_shell[i], first_shell[i + 1]):
            centres[0, a], centres[1, a], centres[2, a] = x[i, 0], x[i, 1], x[i, 2]
            for m in range(first_orbital[a], first_orbital[a + 1]):
                hamiltonian[m, m] = levels[a]
        for j in range(i):
            r, ux, uy, uz = _separation(x, i, j)
            if r >= p.pairs[p.element[i], p.element[j], 0]:
                continue
            _face(ux, uy, uz, shapes)
            interval, root = int(r / STEP), math.sqrt(r / p.pairs[p.element[i], p.element[j], 1])
            d = r - interval * STEP
            for a in range(first_shell[i], first_shell[i + 1]):
                for b in range(first_shell[j], first_shell[j + 1]):
                    la, lb, row, column = angular[a], angular[b], first_orbital[a], first_orbital[b]
                    factor = (1 + p.polynomial[a] * root) * (1 + p.polynomial[b] * root)
                    factor *= 0.5 * (levels[a] + levels[b]) * p.scale[kind[a], kind[b]]
                    along = _radial(splines, kind[a], kind[b], interval, 0, d)[0]
                    across = _radial(splines, kind[a], kind[b], interval, 1, d)[0] if la and lb else 0.0
                    same = _radial(splines, kind[a], kind[b], interval, 2, d)[0] if la + lb == 4 else 0.0
                    for m in range(2 * la + 1):
                        for n in range(2 * lb + 1):
                            k, q = la * la + m, lb * lb + n
                            value = along * shapes[k, 0] * shapes[q, 0]
                            if la and lb:
                                dot = (
                                    shapes[k, 1] * shapes[q, 1]
                                    + shapes[k, 2] * shapes[q, 2]
                                    + shapes[k, 3] * shapes[q, 3]
                                )
                                value += across * dot + same * (m == n)
                            overlap[row + m, column + n] = overlap[column + n, row + m] = value
                            hamiltonian[row + m, column + n] = hamiltonian[column + n, row + m] = factor * value
    for a in range(len(levels)):
        for b in range(len(levels)):
            squared = (centres[0, a] - centres[0, b]) ** 2 + (centres[1, a] - centres[1, b]) ** 2
            squared += (centres[2, a] - centres[2, b]) ** 2 + 0.25 * (p.softness[a] + p.softness[b]) ** 2
            coulomb[a, b] = 1 / math.sqrt(squared)
    return overlap, hamiltonian, coulomb


@_compiled
def electronic_gradient(
    p: Parameters, x: Floats, levels: Floats, potentials: Floats, overlap: Floats, density: Floats, weighted: Floats
) -> tuple[Floats, Floats]:
    """The gradient through the overlap and the Hamiltonian, and the energy's derivative by each shell's level."""
    gradient, by_level, shapes = np.zeros((len(x), 3)), np.zeros(len(levels)), _blank_shapes()
    first_shell, first_orbital, kind, angular, splines = p.first_shell, p.first_orbital, p.kind, p.angular, p.splines
    for i in range(len(x)):
        for a in range(first_shell[i], first_shell[i + 1]):
            for m in range(first_orbital[a], first_orbital[a + 1]):
                by_level[a] += density[m, m]
        for j in range(i):
            r, ux, uy, uz = _separation(x, i, j)
            if r >= p.pairs[p.element[i], p.element[j], 0]:
                continue
            _face(ux, uy, uz, shapes)
            interval, root = int(r / STEP), math.sqrt(r / p.pairs[p.element[i], p.element[j], 1])
            d = r - interval * STEP
            stretch = tx = ty = tz = 0.0  # the derivatives by the distance and by the unit vector
            for a in range(first_shell[i], first_shell[i + 1]):
                for b in range(first_shell[j], first_shell[j + 1]):
                    la, lb, row, column = angular[a], angular[b], first_orbital[a], first_orbital[b]
                    left, right = 1 + p.polynomial[a] * root, 1 + p.polynomial[b] * root
                    scale, level = p.scale[kind[a], kind[b]], 0.5 * (levels[a] + levels[b])
                    factor = scale * left * right * level - 0.5 * (potentials[a] + potentials[b])
                    along, along_slope = _radial(splines, kind[a], kind[b], interval, 0, d)
                    across = across_slope = same_slope = shared = 0.0
                    if la and lb:
                        across, across_slope = _radial(splines, kind[a], kind[b], interval, 1, d)
                        same_slope = _radial(splines, kind[a], kind[b], interval, 2, d)[1]
                    for m in range(2 * la + 1):
                        for n in range(2 * lb + 1):
                            k, q = la * la + m, lb * lb + n
                            shared += density[row + m, column + n] * overlap[row + m, column + n]
                            pull = 2 * (factor * density[row + m, column + n] - weighted[row + m, column + n])
                            stretch += pull * along_slope * shapes[k, 0] * shapes[q, 0]
                            if la + lb == 0:
                                continue
                            on_k = pull * along * shapes[q, 0] * (_ROOT3 if la == 2 else 1.0)
                            on_q = pull * along * shapes[k, 0] * (_ROOT3 if lb == 2 else 1.0)
                            tx += on_k * shapes[k, 1] + on_q * shapes[q, 1]
                            ty += on_k * shapes[k, 2] + on_q * shapes[q, 2]
                            tz += on_k * shapes[k, 3] + on_q * shapes[q, 3]
                            if not (la and lb):
                                continue
                            dot = (
                                shapes[k, 1] * shapes[q, 1] + shapes[k, 2] * shapes[q, 2] + shapes[k, 3] * shapes[q, 3]
                            )
                            stretch += pull * (across_slope * dot + same_slope * (m == n))
                            for turning, other in ((k, q), (q, k)):
                                for axis in range(3 if turning >= 4 else 0):
                                    share = pull * across * shapes[other, 1 + axis]
                                    tx += share * _D_FORMS[turning - 4, axis, 0]
                                    ty += share * _D_FORMS[turning - 4, axis, 1]
                                    tz += share * _D_FORMS[turning - 4, axis, 2]
                    stretch += shared * scale * level * (p.polynomial[a] * right + p.polynomial[b] * left) * root / r
                    by_level[a] += shared * scale * left * right
                    by_level[b] += shared * scale * left * right
            stretch -= (tx * ux + ty * uy + tz * uz) / r
            for axis, (unit, turn) in enumerate(((ux, tx), (uy, ty), (uz, tz))):
                gradient[j, axis] += stretch * unit + turn / r
                gradient[i, axis] -= stretch * unit + turn / r
    return gradient, by_level


@_compiled
def pair_gradient(
    p: Parameters, x: Floats, pushes: Floats, counting: Floats, by_level: Floats, coulomb: Floats, charges: Floats
) -> Floats:
    """The gradient through the repulsion, the counts of neighbours and the shells' charges."""
    gradient, by_count = np.zeros((len(x), 3)), np.zeros(len(x))
    for i in range(len(x)):
        for a in range(p.first_shell[i], p.first_shell[i + 1]):
            by_count[i] += by_level[a] * p.level_per_neighbour[a]
        for j in range(i):
            r, ux, uy, uz = _separation(x, i, j)
            stretch = pushes[i, j] + counting[i, j] * (by_count[i] + by_count[j])
            for a in range(p.first_shell[i], p.first_shell[i + 1]):
                for b in range(p.first_shell[j], p.first_shell[j + 1]):
                    stretch -= charges[a] * charges[b] * r * coulomb[a, b] ** 3
            for axis, unit in enumerate((ux, uy, uz)):
                gradient[j, axis] += stretch * unit
                gradient[i, axis] -= stretch * unit
    return gradient

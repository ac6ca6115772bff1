"""A symmetric positive matrix with a 3 × 3 block for each two atoms that touch, and its factorisation.

An atom touches few others. With the loosest atoms eliminated first, the factor stays sparse too, and takes a fifth to
a tenth of the time of LAPACK's dense one.
"""

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import INDEX, Floats, Ints

_compiled = njit(cache=True, fastmath=True, error_model="numpy")
_inlined = njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
#: The atoms in their order of elimination, the first block of each, each block's other atom, and the block of each
#: two atoms. An atom's first block is its own, and its others lead to later atoms. Only these have a place.
Pattern = tuple[Ints, Ints, Ints, Ints]


@_compiled
def pattern_of(groups: Ints, sizes: Ints, count: int) -> Pattern:
    """The first ``sizes`` atoms in each row of ``groups`` all touch."""
    touches, degrees = np.zeros((count, count), np.bool_), np.zeros(count, np.int64)
    for n in range(len(groups)):
        for a in groups[n, : sizes[n]]:
            for b in groups[n, : sizes[n]]:
                degrees[a] += a != b and not touches[a, b]
                touches[a, b] = a != b
    order, starts = np.empty(count, np.int64), np.zeros(count + 1, np.int64)
    others, places, used = np.empty(count * (count + 1) // 2, np.int64), np.full((count, count), -1), 0
    for step in range(count):
        order[step] = others[used] = atom = np.argmin(degrees)
        places[atom, atom], degrees[atom] = used, 2 * count
        used += 1
        for other in range(count):
            if touches[atom, other]:
                others[used], places[other, atom], touches[other, atom] = other, used, False
                degrees[other] -= 1
                used += 1
        for a in others[starts[step] + 1 : used]:
            for b in others[starts[step] + 1 : used]:
                degrees[a] += a != b and not touches[a, b]
                touches[a, b] = a != b
        starts[step + 1] = used
    return order.astype(INDEX), starts.astype(INDEX), others[:used].astype(INDEX), places.astype(np.int32)


@_inlined
def _triple(values: Floats, n: int) -> tuple[float, float, float]:
    return values[3 * n], values[3 * n + 1], values[3 * n + 2]


@_inlined
def _block(blocks: Floats, n: int) -> tuple[tuple[float, float, float], ...]:
    return _triple(blocks, 3 * n), _triple(blocks, 3 * n + 1), _triple(blocks, 3 * n + 2)


@_inlined
def _dot(a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_inlined
def _add(values: Floats, n: int, x: float, y: float, z: float) -> None:
    values[3 * n] += x
    values[3 * n + 1] += y
    values[3 * n + 2] += z


@_compiled
def factorised(pattern: Pattern, groups: Ints, sizes: Ints, slopes: Floats, weights: Floats) -> tuple[Floats, bool]:
    """Return L and the inverse of D for the weighted sum of each row's outer product, and whether it is positive."""
    _, starts, others, places = pattern
    blocks, factor, flat = np.zeros(9 * len(others)), np.zeros(9 * len(others)), slopes.ravel()
    for n in range(len(groups)):
        for p in range(sizes[n]):
            left = _triple(flat, 4 * n + p)
            for q in range(sizes[n]):
                place = places[groups[n, p], groups[n, q]]
                if place >= 0:
                    x, y, z = _triple(flat, 4 * n + q)
                    for i in range(3):
                        scaled = weights[n] * left[i]
                        _add(blocks, 3 * place + i, scaled * x, scaled * y, scaled * z)
    for step in range(len(starts) - 1):
        own, end = starts[step], starts[step + 1]
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = _block(blocks, own)
        a, b, c, d = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
        scale = 1 / (xx * a + xy * b + xz * c)
        if not scale > 0:
            return factor, False
        _add(factor, 3 * own, a * scale, b * scale, c * scale)
        _add(factor, 3 * own + 1, b * scale, (xx * zz - xz * xz) * scale, d * scale)
        _add(factor, 3 * own + 2, c * scale, d * scale, (xx * yy - xy * xy) * scale)
        for p in range(own + 1, end):
            u, v, w = _block(factor, own)
            for i in range(3):
                row = _triple(blocks, 3 * p + i)
                _add(factor, 3 * p + i, _dot(row, u), _dot(row, v), _dot(row, w))
            rows = _block(factor, p)
            for q in range(own + 1, end):
                place = places[others[p], others[q]]
                if place >= 0:
                    u, v, w = _block(blocks, q)
                    for i in range(3):
                        _add(blocks, 3 * place + i, -_dot(rows[i], u), -_dot(rows[i], v), -_dot(rows[i], w))
    return factor, True


@_compiled
def solved(pattern: Pattern, factor: Floats, vector: Floats) -> Floats:
    """Return the inverse of the factorised matrix times a flat vector."""
    order, starts, others, _ = pattern
    left, found = vector.copy(), np.zeros(len(vector))
    for step in range(len(order)):
        own, (u, v, w) = _triple(left, order[step]), _block(factor, starts[step])
        _add(found, order[step], _dot(u, own), _dot(v, own), _dot(w, own))
        for p in range(starts[step] + 1, starts[step + 1]):
            u, v, w = _block(factor, p)
            _add(left, others[p], -_dot(u, own), -_dot(v, own), -_dot(w, own))
    for step in range(len(order) - 1, -1, -1):
        x = y = z = 0.0
        for p in range(starts[step] + 1, starts[step + 1]):
            known, (u, v, w) = _triple(found, others[p]), _block(factor, p)
            x -= _dot((u[0], v[0], w[0]), known)
            y -= _dot((u[1], v[1], w[1]), known)
            z -= _dot((u[2], v[2], w[2]), known)
        _add(found, order[step], x, y, z)
    return found

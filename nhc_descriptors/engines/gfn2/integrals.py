"""The overlap, dipole and quadrupole integrals of contracted Gaussians."""

import math

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats, Ints

_HALF_ROOT3 = math.sqrt(3) / 2
#: The s, p and d orbitals as sums of rows: the orbital within its shell, the powers of x, y and z, and a factor.
_TERMS = np.array(
    [
        [0, 0, 0, 0, 1],
        *([axis, *np.eye(3)[axis], 1] for axis in range(3)),
        *([axis, *(1 - np.eye(3)[axis]), 2 * _HALF_ROOT3] for axis in range(3)),
        [3, 2, 0, 0, _HALF_ROOT3],
        [3, 0, 2, 0, -_HALF_ROOT3],
        *([4, *(2 * np.eye(3)[axis]), 1 if axis == 2 else -0.5] for axis in range(3)),
    ]
)
_POWERS, _FACTORS, _FIRST_TERM = _TERMS[:, :4].astype(np.int64), _TERMS[:, 4].copy(), (0, 1, 4, 12)
#: The axes of a quadrupole's six components.
AXES = np.array([[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])
_FAINTEST_EXPONENT = 22.0


@njit(cache=True, fastmath=True, error_model="numpy")
def multipole_integrals(
    centres: Floats, angular: Ints, first_orbital: Ints, gaussians: Floats
) -> tuple[Floats, Floats]:
    """Return the overlap, and for each orbital the nine moments about its atom of its product with each other one.

    These are the dipole and the traceless quadrupole. ``gaussians`` has each shell's exponents and coefficients.
    """
    size = first_orbital[-1]
    overlap, moments = np.zeros((size, size)), np.zeros((size, 9, size), np.float32)
    lines, block, arm = np.empty((3, 3, 7)), np.empty((5, 5, 10)), np.empty(3)
    for a in range(len(angular)):
        for b in range(a + 1):
            la, lb, squared = angular[a], angular[b], 0.0
            for axis in range(3):
                arm[axis] = centres[b, axis] - centres[a, axis]
                squared += arm[axis] ** 2
            block[: 2 * la + 1, : 2 * lb + 1] = 0.0
            for i in range(gaussians.shape[2]):
                for j in range(gaussians.shape[2]):
                    left, right = gaussians[a, 0, i], gaussians[b, 0, j]
                    if left == 0 or right == 0 or left * right * squared > _FAINTEST_EXPONENT * (left + right):
                        continue
                    width = 1 / (left + right)
                    height = gaussians[a, 1, i] * gaussians[b, 1, j] * math.exp(-left * right * width * squared)
                    _fill_lines(lines, arm, la, lb + 2, left * width, width / 2)
                    _add_products(block, lines, la, lb, height * math.pi * width * math.sqrt(math.pi * width))
            for m in range(2 * la + 1):
                for n in range(2 * lb + 1):
                    _store(block, m, n, arm, first_orbital[a] + m, first_orbital[b] + n, overlap, moments)
    return overlap, moments


@njit(cache=True, fastmath=True, inline="always")
def _fill_lines(lines: Floats, arm: Floats, la: int, lb: int, share: float, variance: float) -> None:
    """Along each axis, the mean of the product of powers from the two centres, by Obara and Saika's recursion."""
    for axis in range(3):
        lines[axis, 0, 0], lines[axis, 0, 1] = 1.0, -share * arm[axis]
        for j in range(1, la + lb):
            lines[axis, 0, j + 1] = lines[axis, 0, 1] * lines[axis, 0, j] + j * variance * lines[axis, 0, j - 1]
        for i in range(la):
            for j in range(la + lb - i):
                lines[axis, i + 1, j] = lines[axis, i, j + 1] + arm[axis] * lines[axis, i, j]


@njit(cache=True, fastmath=True, inline="always")
def _add_products(block: Floats, lines: Floats, la: int, lb: int, height: float) -> None:
    """Add one pair of Gaussians to the overlap and to the plain moments about the second centre."""
    for p in range(_FIRST_TERM[la], _FIRST_TERM[la + 1]):
        m, ix, iy, iz = _POWERS[p, 0], _POWERS[p, 1], _POWERS[p, 2], _POWERS[p, 3]
        for q in range(_FIRST_TERM[lb], _FIRST_TERM[lb + 1]):
            n, jx, jy, jz = _POWERS[q, 0], _POWERS[q, 1], _POWERS[q, 2], _POWERS[q, 3]
            scale = height * _FACTORS[p] * _FACTORS[q]
            x, x1, x2 = scale * lines[0, ix, jx], scale * lines[0, ix, jx + 1], scale * lines[0, ix, jx + 2]
            y, y1, y2 = lines[1, iy, jy], lines[1, iy, jy + 1], lines[1, iy, jy + 2]
            z, z1, z2 = lines[2, iz, jz], lines[2, iz, jz + 1], lines[2, iz, jz + 2]
            block[m, n, 0] += x * y * z
            block[m, n, 1] += x1 * y * z
            block[m, n, 2] += x * y1 * z
            block[m, n, 3] += x * y * z1
            block[m, n, 4] += x2 * y * z
            block[m, n, 5] += x * y2 * z
            block[m, n, 6] += x * y * z2
            block[m, n, 7] += x1 * y1 * z
            block[m, n, 8] += x1 * y * z1
            block[m, n, 9] += x * y1 * z1


@njit(cache=True, fastmath=True, inline="always")
def _store(block: Floats, m: int, n: int, arm: Floats, row: int, column: int, overlap: Floats, moments: Floats) -> None:
    """Write one pair of orbitals about the second centre, move it to the first, and write it again."""
    overlap[row, column] = overlap[column, row] = shared = block[m, n, 0]
    for own, other in ((column, row), (row, column)):
        trace = block[m, n, 4] + block[m, n, 5] + block[m, n, 6]
        for k in range(6):
            u, v = AXES[0, k], AXES[1, k]
            moments[own, 3 + k, other] = 1.5 * block[m, n, 4 + k] - 0.5 * trace * (k < 3)
            block[m, n, 4 + k] += arm[u] * block[m, n, 1 + v] + arm[v] * (block[m, n, 1 + u] + arm[u] * shared)
        for k in range(3):
            moments[own, k, other] = block[m, n, 1 + k]
            block[m, n, 1 + k] += arm[k] * shared

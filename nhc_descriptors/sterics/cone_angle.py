"""The exact cone angle: the narrowest cone from an apex that holds every sphere."""

import math

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats

_ROUNDING = 1e-9  # radians
_ANY_PLANE = np.sin(np.arange(1.0, 11.0) ** 2).reshape(2, 5)  # of no symmetry that a molecule could share
_Vector = tuple[float, float, float]
_compiled = njit(cache=True, error_model="numpy")


@_compiled
def cone_angle(offsets: Floats, radii: Floats) -> float:
    """In degrees, up to 360. ``offsets`` are from the apex. NaN if the apex lies inside a sphere.

    The narrowest cone round some spheres touches one, two or three of them. The sphere that sticks out of it most
    joins them, until none does.
    """
    spheres = np.empty((len(radii), 5))  # each one's direction, and the cosine and sine of its half-width
    for n in range(len(radii)):
        distance = math.sqrt(offsets[n, 0] ** 2 + offsets[n, 1] ** 2 + offsets[n, 2] ** 2)
        if distance <= radii[n]:
            return math.nan
        for k in range(3):
            spheres[n, k] = offsets[n, k] / distance
        spheres[n, 3], spheres[n, 4] = math.sqrt(1 - (radii[n] / distance) ** 2), radii[n] / distance
    axes, half_angles, work = [(0.0, 0.0, 1.0)], [0.0], np.empty((5, 5))
    for taken in range(len(radii) + 1):
        best = half_angles.index(min(half_angles))
        half_angle, new = _widest(axes[best], spheres, 0, len(radii))
        if half_angle <= half_angles[best] + _ROUNDING or half_angles[best] >= math.pi:
            break
        for k in range(5):
            spheres[taken, k], spheres[new, k] = spheres[new, k], spheres[taken, k]
        for n in range(len(axes)):
            half_angles[n] = max(half_angles[n], _widest(axes[n], spheres, taken, taken + 1)[0])
        axes.append((spheres[taken, 0], spheres[taken, 1], spheres[taken, 2]))
        for first in range(taken):
            axes.append(_between(spheres[taken], spheres[first]))
            for second in range(first):
                _add_touching(spheres, (taken, first, second), work, axes)
        for n in range(len(half_angles), len(axes)):
            half_angles.append(_widest(axes[n], spheres, 0, taken + 1)[0])
    return math.degrees(2 * min(half_angle, math.pi))


@_compiled
def _widest(axis: _Vector, spheres: Floats, start: int, stop: int) -> tuple[float, int]:
    """The half-angle that holds these spheres, and the one that it touches. Far edges compare by their cosines."""
    least, widest = 2.0, start
    for n in range(start, stop):
        cosine = axis[0] * spheres[n, 0] + axis[1] * spheres[n, 1] + axis[2] * spheres[n, 2]
        edge = cosine * spheres[n, 3] - math.sqrt(max(1 - cosine * cosine, 0.0)) * spheres[n, 4]
        edge = edge if cosine > -spheres[n, 3] else -2 - edge  # past 180° it would rise again
        if edge < least:
            least, widest = edge, n
    return math.acos(min(least, 1.0)) if least >= -1 else 2 * math.pi - math.acos(-2 - least), widest


@_compiled
def _between(a: Floats, b: Floats) -> _Vector:
    """The axis of the narrowest cone that touches two spheres."""
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    x, y, z = b[0] - cosine * a[0], b[1] - cosine * a[1], b[2] - cosine * a[2]
    sine = math.sqrt(x * x + y * y + z * z)
    turn = (math.atan2(sine, cosine) + math.asin(b[4]) - math.asin(a[4])) / 2
    if sine < _ROUNDING:  # in line with the apex, so any side will do
        x, y, z = (a[1], -a[0], 0.0) if abs(a[2]) < 0.9 else (0.0, a[2], -a[1])
    along, across = math.cos(turn), math.sin(turn) / math.sqrt(x * x + y * y + z * z)
    return along * a[0] + across * x, along * a[1] + across * y, along * a[2] + across * z


@_compiled
def _add_touching(spheres: Floats, three: tuple[int, int, int], rows: Floats, axes: list[_Vector]) -> None:
    """The axes of the cones that touch three spheres.

    A cone's axis, less the cosine and the sine of its half-angle, is a vector at right angles to the row of each sphere
    that it touches. That leaves a plane, in which two lines have an axis as long as that cosine and sine together.
    """
    for n in range(5):
        for k in range(5):
            rows[n, k] = spheres[three[n], k] if n < 3 else _ANY_PLANE[n - 3, k]
        for earlier in range(n):
            share = 0.0
            for k in range(5):
                share += rows[n, k] * rows[earlier, k]
            for k in range(5):
                rows[n, k] -= share * rows[earlier, k]
        size = math.sqrt(rows[n, 0] ** 2 + rows[n, 1] ** 2 + rows[n, 2] ** 2 + rows[n, 3] ** 2 + rows[n, 4] ** 2)
        for k in range(5):
            rows[n, k] /= size
    pp = pq = qq = 0.0
    for k in range(5):
        p, q, sign = rows[3, k], rows[4, k], 1.0 if k < 3 else -1.0
        pp, pq, qq = pp + sign * p * p, pq + sign * p * q, qq + sign * q * q
    if pq * pq > pp * qq:
        root = -pq - math.copysign(math.sqrt(pq * pq - pp * qq), pq)
        for p, q in ((root, pp), (qq, root)):
            x, y, z = p * rows[3, 0] + q * rows[4, 0], p * rows[3, 1] + q * rows[4, 1], p * rows[3, 2] + q * rows[4, 2]
            size = math.copysign(math.sqrt(x * x + y * y + z * z), -p * rows[3, 4] - q * rows[4, 4])
            axes.append((x / size, y / size, z / size))

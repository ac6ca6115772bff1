"""Small vector geometry. Angles are in degrees."""

import math
from itertools import combinations

import numpy as np

from nhc_descriptors.core.arrays import Floats


def unit(vector: Floats) -> Floats:
    return vector / math.sqrt(vector @ vector)


def cross(a: Floats, b: Floats) -> Floats:
    """Return the cross product of one pair of vectors, for which numpy's takes twenty times as long."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def angle(a: Floats, vertex: Floats, b: Floats) -> float:
    cosine = float(unit(a - vertex) @ unit(b - vertex))
    return math.degrees(math.acos(min(1.0, max(-1.0, cosine))))


def angles_around(vertex: Floats, points: Floats) -> list[float]:
    """The angle at ``vertex`` between each pair of points."""
    return [angle(a, vertex, b) for a, b in combinations(points, 2)]


def unsigned_torsion(a: Floats, b: Floats, c: Floats, d: Floats) -> float:
    """The size of the torsion a-b-c-d, from 0 to 180, which a mirror image shares."""
    axis = unit(c - b)
    front, back = a - b, d - c
    return angle(front - (front @ axis) * axis, np.zeros(3), back - (back @ axis) * axis)


def local_frame(left: Floats, vertex: Floats, right: Floats) -> Floats:
    """Right-handed axes as rows: x along the angle's base, y normal to it, z out of its vertex.

    Swapping ``left`` and ``right`` only changes signs.
    """
    to_left, to_right = unit(left - vertex), unit(right - vertex)
    x, z = unit(to_right - to_left), -unit(to_left + to_right)
    return np.array([x, cross(z, x), z])


def axial_frame(axis: Floats, towards: Floats) -> Floats:
    """Axes as rows: z along ``axis``, x as close to ``towards`` as that allows."""
    z = unit(axis)
    x = unit(towards - (towards @ z) * z)
    return np.array([x, cross(z, x), z])


def superposed(points: Floats, target: Floats) -> Floats:
    """``points`` turned and shifted, never mirrored, to lie closest to ``target``."""
    centred, origin = points - points.mean(axis=0), target.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ (target - origin))
    if np.linalg.det(left @ right) < 0:
        left[:, 2] *= -1
    return centred @ left @ right + origin

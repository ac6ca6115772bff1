"""Evenly spread directions, and axes that turn with a molecule."""

from functools import cache

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.vectors import unit

#: Octant n has these signs of x, y and z. Octants n and n + 4 make a quadrant.
OCTANT_SIGNS = np.array([(x, y, z) for z in (-1.0, 1.0) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))])


@cache
def octant_directions(count: int) -> Floats:
    """A golden-ratio lattice of equal-area directions in the first octant, as a (3, count) array.

    Mirrored into all eight octants it ignores the axes' signs, which makes results invariant.
    """
    steps = np.arange(count) + 0.5
    z = steps / count
    turn = 0.5 * np.pi * (steps * (np.sqrt(5) - 1) / 2 % 1)
    return np.array([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])


@cache
def octant_patches(count: int, size: int) -> tuple[Floats, Floats]:
    """Those directions in compact patches of ``size``, and the cone around each: its axis, cosine and sine."""
    rays = octant_directions(count)
    band = np.arange(count) // (size * round(np.sqrt(count / size) + 0.5))
    rays = np.ascontiguousarray(rays[:, np.lexsort((np.arctan2(rays[1], rays[0]), band))])
    cones = []
    for first in range(0, count, size):
        patch = rays[:, first : first + size]
        axis = unit(patch.sum(axis=1))
        cosine = min(1.0, np.min(axis @ patch))
        cones.append([*axis, cosine, np.sqrt(1 - cosine**2)])
    return rays, np.array(cones)


def principal_frame(offsets: Floats, radii: Floats) -> Floats:
    """Axes as rows, from the second moment of spheres about the origin."""
    return np.linalg.eigh((radii * offsets.T) @ offsets)[1].T

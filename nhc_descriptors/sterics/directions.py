"""Evenly spread directions, and axes that turn with a molecule."""

from functools import cache

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.vectors import cross, unit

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
def sphere_directions(per_octant: int) -> Floats:
    return (OCTANT_SIGNS[:, None] * octant_directions(per_octant).T).reshape(-1, 3)


def principal_frame(offsets: Floats, radii: Floats) -> Floats:
    """Axes as rows, from the second moment of spheres about the origin."""
    return np.linalg.eigh((radii * offsets.T) @ offsets)[1].T


def axial_frame(axis: Floats, towards: Floats) -> Floats:
    """Axes as rows: z along ``axis``, x as close to ``towards`` as that allows."""
    z = unit(axis)
    x = unit(towards - (towards @ z) * z)
    return np.array([x, cross(z, x), z])

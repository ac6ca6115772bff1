"""Surfaces of overlapping spheres, and the dispersion potential on them."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats, Ints, Mask
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.sterics.directions import principal_frame, sphere_directions

_POINTS_PER_OCTANT = 144


@dataclass(frozen=True, eq=False)
class Surface:
    """Exposed points in Å, each with its atom and the area that it stands for, and the volume inside."""

    points: Floats
    owners: Ints
    areas: Floats
    volume: float


def surface(positions: Floats, radii: Floats) -> Surface:
    centred = positions - positions.mean(axis=0)
    directions = sphere_directions(_POINTS_PER_OCTANT) @ principal_frame(centred, radii)
    owners, exposed = np.nonzero(_exposed(positions, radii, np.ascontiguousarray(directions.T)))
    normals = directions[exposed]
    areas = 4 * np.pi * radii[owners] ** 2 / len(directions)
    volume = areas @ (np.sum(centred[owners] * normals, axis=1) + radii[owners]) / 3  # Gauss's theorem
    return Surface(positions[owners] + radii[owners, None] * normals, owners, areas, float(volume))


def dispersion_potential(points: Floats, positions: Floats, c6: Floats, c8: Floats) -> Floats:
    """Pollice and Chen's P at each point, in (kcal/mol)^½, from atomic coefficients in atomic units."""
    roots = np.sqrt(HARTREE_TO_KCAL * np.array([c6, c8]))
    return _potential(np.ascontiguousarray(points.T / BOHR), positions / BOHR, roots[0], roots[1])


@njit(cache=True, fastmath=True)
def _exposed(positions: Floats, radii: Floats, directions: Floats) -> Mask:
    exposed = np.ones((len(radii), directions.shape[1]), dtype=np.bool_)
    xs, ys, zs = directions[0], directions[1], directions[2]
    for atom in range(len(radii)):
        row = exposed[atom]
        for other in range(len(radii)):
            x = positions[other, 0] - positions[atom, 0]
            y = positions[other, 1] - positions[atom, 1]
            z = positions[other, 2] - positions[atom, 2]
            squared = x * x + y * y + z * z
            if other != atom and squared < (radii[atom] + radii[other]) ** 2:
                rim = (squared + radii[atom] ** 2 - radii[other] ** 2) / (2 * radii[atom])
                for n in range(len(xs)):
                    row[n] &= x * xs[n] + y * ys[n] + z * zs[n] <= rim
    return exposed


@njit(cache=True, fastmath=True, error_model="numpy")
def _potential(points: Floats, positions: Floats, root_c6: Floats, root_c8: Floats) -> Floats:
    xs, ys, zs = points[0], points[1], points[2]
    potential = np.zeros(len(xs))
    for atom in range(len(positions)):
        x, y, z = positions[atom, 0], positions[atom, 1], positions[atom, 2]
        for n in range(len(xs)):
            inverse = 1 / np.sqrt((xs[n] - x) ** 2 + (ys[n] - y) ** 2 + (zs[n] - z) ** 2)
            potential[n] += inverse**3 * (root_c6[atom] + inverse * root_c8[atom])
    return potential

"""Surfaces of overlapping spheres, and the dispersion potential on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.sterics.directions import OCTANT_SIGNS, octant_patches, principal_frame

_POINTS_PER_OCTANT, _PATCH = 144, 16
_Places = NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class Surface:
    """Exposed points in Å, each with its atom and the area that it stands for, and the volume inside."""

    points: Floats
    owners: Ints
    areas: Floats
    volume: float


def surface(positions: Floats, radii: Floats) -> Surface:
    centre = positions.sum(axis=0) / len(positions)
    centred = positions - centre
    frame = principal_frame(centred, radii)
    directions, patches, cones = _sphere()
    exposed = _exposed(centred @ frame.T, radii, patches, cones)
    return Surface(*_placed(positions, centre, radii, directions @ frame, *exposed))


@cache
def _sphere() -> tuple[Floats, Floats, Floats]:
    """The directions as rows, the same by patch, axis and point, and the patches' cones as columns."""
    rays, cones = octant_patches(_POINTS_PER_OCTANT, _PATCH)
    patches = OCTANT_SIGNS[:, None, :, None] * rays.reshape(3, -1, _PATCH).transpose(1, 0, 2)
    mirrored = np.column_stack([OCTANT_SIGNS, np.ones((8, 2))])[:, None] * cones
    patches = np.ascontiguousarray(patches.reshape(-1, 3, _PATCH))
    return patches.transpose(0, 2, 1).reshape(-1, 3), patches, np.ascontiguousarray(mirrored.reshape(-1, 5).T)


def dispersion_potential(points: Floats, positions: Floats, c6: Floats, c8: Floats) -> Floats:
    """Pollice and Chen's P at each point, in (kcal/mol)^½, from atomic coefficients in atomic units."""
    roots = np.sqrt(HARTREE_TO_KCAL * np.array([c6, c8]))
    return _potential(np.ascontiguousarray(points.T / BOHR), positions / BOHR, roots[0], roots[1])


@njit(cache=True, fastmath=True, error_model="numpy")
def _exposed(positions: Floats, radii: Floats, patches: Floats, cones: Floats) -> tuple[_Places, Ints]:
    """The exposed directions of all atoms in a row, and where each atom's end.

    A neighbour covers a cap of an atom's sphere. Most patches lie wholly in one cap, and are never looked at.
    """
    size = len(patches) * _PATCH
    exposed, ends, count = np.empty(len(radii) * size + 1, np.uint16), np.empty(len(radii), np.int64), 0
    caps, depths, open_patches = np.empty((len(radii), 4)), np.empty(len(patches)), np.empty(len(patches), np.int64)
    xs, ys, zs, heights = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    axs, ays, azs, cosines, sines = cones[0], cones[1], cones[2], cones[3], cones[4]
    widest = cosines.min()
    for atom in range(len(radii)):
        radius, near, kept = radii[atom], 0, 0
        depths[:] = -1.0
        for other in range(len(radii)):
            x = positions[other, 0] - positions[atom, 0]
            y = positions[other, 1] - positions[atom, 1]
            z = positions[other, 2] - positions[atom, 2]
            squared = x * x + y * y + z * z
            if other != atom and squared < (radius + radii[other]) ** 2:
                rim = (squared + radius**2 - radii[other] ** 2) / (2 * radius)
                caps[near, 0], caps[near, 1], caps[near, 2], caps[near, 3] = x, y, z, rim
                near += 1
                if rim < widest * np.sqrt(squared):
                    side = np.sqrt(max(squared - rim * rim, 0.0))
                    for n in range(len(depths)):
                        depth = x * axs[n] + y * ays[n] + z * azs[n] - rim * cosines[n] - side * sines[n]
                        depths[n] = max(depths[n], depth)
        for n in range(len(depths)):
            open_patches[kept] = n
            kept += depths[n] <= 0
        for m in range(kept):
            for k in range(_PATCH):
                n, at = open_patches[m], np.uint64(m * _PATCH + k)
                xs[at], ys[at], zs[at], heights[at] = patches[n, 0, k], patches[n, 1, k], patches[n, 2, k], -1.0
        for cap in range(near):
            x, y, z, rim = caps[cap, 0], caps[cap, 1], caps[cap, 2], caps[cap, 3]
            for k in range(kept * _PATCH):
                heights[k] = max(heights[k], x * xs[k] + y * ys[k] + z * zs[k] - rim)
        for k in range(kept * _PATCH):
            exposed[np.uint64(count)] = open_patches[k // _PATCH] * _PATCH + k % _PATCH
            count += heights[k] <= 0
        ends[atom] = count
    return exposed[:count], ends


@njit(cache=True, fastmath=True)
def _placed(
    positions: Floats, centre: Floats, radii: Floats, directions: Floats, exposed: _Places, ends: Ints
) -> tuple[Floats, Ints, Floats, float]:
    points, owners, areas = np.empty((len(exposed), 3)), np.empty(len(exposed), np.int64), np.empty(len(exposed))
    volume = 0.0
    for atom in range(len(radii)):
        area = 4 * np.pi * radii[atom] ** 2 / len(directions)
        for n in range(np.uint64(ends[atom - 1] if atom else 0), np.uint64(ends[atom])):
            owners[n], areas[n] = atom, area
            for axis in range(3):
                points[n, axis] = positions[atom, axis] + radii[atom] * directions[exposed[n], axis]
                volume += area * (points[n, axis] - centre[axis]) * directions[exposed[n], axis] / 3  # Gauss's theorem
    return points, owners, areas, volume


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

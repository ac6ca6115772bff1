"""Buried volume, integrated exactly along rays from the centre."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.sterics.directions import OCTANT_SIGNS, octant_directions, principal_frame

RAYS_PER_OCTANT = 1597
_BLOCK = 128  # rays at a time, so that the work arrays stay in the cache


def buried_octants(
    offsets: Floats,
    radii: Floats,
    sphere_radii: Sequence[float],
    frame: Floats | None = None,
    rays_per_octant: int = RAYS_PER_OCTANT,
) -> Floats:
    """The buried share of each sphere's octants in %, as a (spheres, 8) array whose row means are %V_bur.

    ``offsets`` are the atoms' positions from the centre, in Å. An atom of radius 0 is left out.
    """
    axes = principal_frame(offsets, radii) if frame is None else frame
    limits = np.array(sphere_radii, dtype=np.float64)
    return _integrate(offsets @ axes.T, radii, limits, octant_directions(rays_per_octant), OCTANT_SIGNS)


@njit(cache=True, fastmath=True, error_model="numpy")
def _integrate(offsets: Floats, radii: Floats, limits: Floats, rays: Floats, signs: Floats) -> Floats:
    """Sum the gaps between the atoms along each ray.

    Where a ray enters and leaves an atom, the two distances multiply to the same number for every ray. Its
    root lies inside the chord, so one order of the atoms serves all rays, and the loops need no branches.
    An atom that a ray misses counts as a chord of no length there.
    """
    powers = offsets[:, 0] ** 2 + offsets[:, 1] ** 2 + offsets[:, 2] ** 2 - radii**2
    order = np.argsort(powers)
    reach = limits.max()
    near = np.empty(len(order), dtype=np.int64)
    gap_starts, gap_ends = np.empty((len(order) + 1, _BLOCK)), np.empty((len(order) + 1, _BLOCK))
    buried = np.empty((len(limits), 8))
    for octant in range(8):
        sx, sy, sz = signs[octant]
        count = 0
        for atom in order:
            r = radii[atom]
            behind = min(sx * offsets[atom, 0], 0) ** 2 + min(sy * offsets[atom, 1], 0) ** 2
            behind += min(sz * offsets[atom, 2], 0) ** 2
            if behind < r * r and powers[atom] < reach * (reach + 2 * r):
                near[count] = atom
                count += 1
        free = np.zeros(len(limits))
        for first in range(0, rays.shape[1], _BLOCK):
            xs, ys, zs = (
                rays[0, first : first + _BLOCK],
                rays[1, first : first + _BLOCK],
                rays[2, first : first + _BLOCK],
            )
            gap_starts[0], gap_ends[count] = 0.0, reach
            for n in range(count):
                atom = near[n]
                x, y, z, power = (sx * offsets[atom, 0], sy * offsets[atom, 1], sz * offsets[atom, 2], powers[atom])
                tangent = np.sqrt(max(power, 0.0))
                nearest = tangent if power > 0 else -1e9
                before, after, entries = gap_starts[n], gap_starts[n + 1], gap_ends[n]
                for ray in range(len(xs)):
                    middle = max(x * xs[ray] + y * ys[ray] + z * zs[ray], nearest)
                    half = np.sqrt(max(middle * middle - power, 0.0))
                    entries[ray] = middle - half
                    after[ray] = max(before[ray], middle + half)
            for n in range(count, -1, -1):
                starts, ends = gap_starts[n], gap_ends[n]
                if n < count:
                    later = gap_ends[n + 1]
                    for ray in range(len(xs)):
                        ends[ray] = min(ends[ray], later[ray])
                for sphere in range(len(limits)):
                    limit, total = limits[sphere], 0.0
                    for ray in range(len(xs)):
                        start, end = starts[ray], min(ends[ray], limit)
                        total += max(end * end * end - start * start * start, 0.0)
                    free[sphere] += total
        for sphere in range(len(limits)):
            buried[sphere, octant] = max(100 * (1 - free[sphere] / (limits[sphere] ** 3 * rays.shape[1])), 0.0)
    return buried

"""Buried volume, integrated exactly along rays from the centre."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.sterics.directions import OCTANT_SIGNS, octant_patches, principal_frame

RAYS_PER_OCTANT = 1597
_PATCH = 128  # neighbouring rays that are traced together, past only the atoms in their way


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
    return _integrate(offsets @ axes.T, radii, limits, *octant_patches(rays_per_octant, _PATCH), OCTANT_SIGNS)


@njit(cache=True, fastmath=True, error_model="numpy")
def _integrate(offsets: Floats, radii: Floats, limits: Floats, rays: Floats, cones: Floats, signs: Floats) -> Floats:
    """Sum the gaps between the atoms along each ray.

    Where a ray enters and leaves an atom, the two distances multiply to the same number for every ray. Its
    root lies inside the chord, so one order of the atoms serves all rays, and the loops need no branches.
    An atom that a ray misses counts as a chord of no length there.
    """
    powers = offsets[:, 0] ** 2 + offsets[:, 1] ** 2 + offsets[:, 2] ** 2 - radii**2
    tangents, reach = np.sqrt(np.maximum(powers, 0.0)), limits.max()
    order = np.array([a for a in np.argsort(powers) if radii[a] > 0 and powers[a] < reach * (reach + 2 * radii[a])])
    gap_starts, gap_ends = np.zeros((len(order) + 1, _PATCH)), np.empty((len(order) + 1, _PATCH))
    buried = np.empty((len(limits), 8))
    for octant in range(8):
        sx, sy, sz = signs[octant]
        free = np.zeros(len(limits))
        for patch in range(len(cones)):
            first, last = patch * _PATCH, (patch + 1) * _PATCH
            xs, ys, zs = rays[0, first:last], rays[1, first:last], rays[2, first:last]
            ax, ay, az, cosine, sine = cones[patch]
            count = 0
            for atom in order:
                x, y, z, power = sx * offsets[atom, 0], sy * offsets[atom, 1], sz * offsets[atom, 2], powers[atom]
                if power > 0 and x * ax + y * ay + z * az < tangents[atom] * cosine - radii[atom] * sine:
                    continue
                nearest = tangents[atom] if power > 0 else -1e9
                before, after, entries = gap_starts[count], gap_starts[count + 1], gap_ends[count]
                for ray in range(len(xs)):
                    middle = max(x * xs[ray] + y * ys[ray] + z * zs[ray], nearest)
                    half = np.sqrt(max(middle * middle - power, 0.0))
                    entries[ray] = middle - half
                    after[ray] = max(before[ray], middle + half)
                count += 1
            gap_ends[count] = reach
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

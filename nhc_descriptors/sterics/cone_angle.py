"""The exact cone angle: the narrowest cone from an apex that holds every sphere."""

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats

_MOST_CELLS = 200
_HALVINGS = 23


def cone_angle(offsets: Floats, radii: Floats) -> float:
    """In degrees, up to 360. ``offsets`` are from the apex. NaN if the apex lies inside a sphere.

    Branch and bound over the axis' polar angles: turning the axis widens the cone by at most that turn.
    """
    distances = np.linalg.norm(offsets, axis=1)
    if np.any(distances <= radii):
        return float("nan")
    return float(np.degrees(2 * _narrowest(offsets / distances[:, None], np.arcsin(radii / distances))))


@njit(cache=True, fastmath=True)
def _narrowest(directions: Floats, half_widths: Floats) -> float:
    size, narrowest = np.pi / 12, np.pi
    cells = [(size * (row + 0.5), size * (column + 0.5)) for row in range(12) for column in range(24)]
    cosines, sines = np.cos(half_widths), np.sin(half_widths)
    for _ in range(_HALVINGS):
        half_angles = np.array([_half_angle(polar, turn, directions, cosines, sines) for polar, turn in cells])
        narrowest = min(narrowest, half_angles.min())
        best = np.flatnonzero(half_angles < narrowest + 0.71 * size)
        if not len(best):
            break
        best = best[np.argsort(half_angles[best])[: _MOST_CELLS * (4 if size > 0.1 else 1)]]
        size /= 2
        cells = [
            (cells[n][0] + a * size, cells[n][1] + b * size) for n in best for a in (-0.5, 0.5) for b in (-0.5, 0.5)
        ]
    return narrowest


@njit(cache=True, fastmath=True)
def _half_angle(polar: float, turn: float, directions: Floats, cosines: Floats, sines: Floats) -> float:
    """Of the cone about this axis. Each sphere's far edge is compared by its cosine, which needs no arccos."""
    x, y, z = np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)
    least = 1.0
    for n in range(len(cosines)):
        cosine = x * directions[n, 0] + y * directions[n, 1] + z * directions[n, 2]
        edge = cosine * cosines[n] - np.sqrt(max(1 - cosine * cosine, 0.0)) * sines[n]
        # Past 180° the cosine would rise again.
        least = min(least, edge if cosine > -cosines[n] else -2 - edge)
    return np.arccos(least) if least >= -1 else 2 * np.pi - np.arccos(-2 - least)

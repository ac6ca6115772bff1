"""The exact cone angle: the narrowest cone from an apex that holds every sphere."""

import numpy as np

from nhc_descriptors.core.arrays import Floats

_QUARTERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_MOST_CELLS = 200
_HALVINGS = 22


def cone_angle(offsets: Floats, radii: Floats) -> float:
    """In degrees, up to 360. ``offsets`` are from the apex. NaN if the apex lies inside a sphere.

    Branch and bound over the axis' polar angles: turning the axis widens the cone by at most that turn.
    """
    distances = np.linalg.norm(offsets, axis=1)
    if np.any(distances <= radii):
        return float("nan")
    directions = offsets / distances[:, None]
    half_widths = np.arcsin(radii / distances)
    size = np.pi / 24
    cells = size * (np.mgrid[:24, :48].reshape(2, -1).T + 0.5)
    narrowest = np.pi
    for _ in range(_HALVINGS):
        polar, turn = cells.T
        axes = np.array([np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)])
        half_angles = np.max(np.arccos(np.clip(directions @ axes, -1, 1)) + half_widths[:, None], axis=0)
        narrowest = min(narrowest, half_angles.min())
        best = np.argsort(half_angles)[:_MOST_CELLS]
        best = best[half_angles[best] < narrowest + 0.71 * size]
        if not len(best):
            break
        size /= 2
        cells = (cells[best, None] + 0.5 * size * _QUARTERS).reshape(-1, 2)
    return float(np.degrees(2 * narrowest))

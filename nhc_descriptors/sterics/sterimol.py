"""Verloop's Sterimol parameters of a set of spheres."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats

_TURNS = np.linspace(0, 2 * np.pi, 720, endpoint=False)
_SCAN = np.array([np.cos(_TURNS), np.sin(_TURNS)])


class Sterimol(NamedTuple):
    """Length along the axis, and least and greatest width across it, in Å."""

    L: float
    B1: float
    B5: float


def sterimol(offsets: Floats, radii: Floats, axis: Floats) -> Sterimol:
    """``offsets`` are from the axis' first atom. L has no 0.40 Å added. An atom of radius 0 is left out."""
    return Sterimol(*_measure(offsets, radii, axis, _SCAN))


@njit(cache=True, fastmath=True)
def _measure(offsets: Floats, radii: Floats, axis: Floats, scan: Floats) -> tuple[float, float, float]:
    along = axis / np.sqrt(np.sum(axis**2))
    across = np.cross(along, np.eye(3)[np.argmin(np.abs(along))])
    across /= np.sqrt(np.sum(across**2))
    third, counted = np.cross(along, across), np.flatnonzero(radii > 0)
    x, y = np.empty(len(counted)), np.empty(len(counted))
    length = width = -1e9
    for n, atom in enumerate(counted):
        a, b, c = offsets[atom, 0], offsets[atom, 1], offsets[atom, 2]
        x[n], y[n] = a * across[0] + b * across[1] + c * across[2], a * third[0] + b * third[1] + c * third[2]
        length = max(length, a * along[0] + b * along[1] + c * along[2] + radii[atom])
        width = max(width, math.sqrt(x[n] ** 2 + y[n] ** 2) + radii[atom])
    return length, _least_width(x, y, radii[counted], scan), width


@njit(cache=True, fastmath=True)
def _least_width(x: Floats, y: Floats, radii: Floats, scan: Floats) -> float:
    """Scan the directions, then close in on each dip: the width has a kink at its minimum."""
    count = scan.shape[1]
    widths, cosines, sines = np.full(count, -1e9), scan[0], scan[1]
    for atom in range(len(x)):
        for n in range(count):
            widths[n] = max(widths[n], x[atom] * cosines[n] + y[atom] * sines[n] + radii[atom])
    least, spacing = widths.min(), 2 * math.pi / count
    for n in range(count):
        if widths[n] < widths[n - 1] and widths[n] <= widths[(n + 1) % count] and widths[n] < least + 0.1:
            low, high = (n - 1) * spacing, (n + 1) * spacing
            for _ in range(30):
                turn = 0.5 * (low + high)
                cosine, sine = math.cos(turn), math.sin(turn)
                width, slope = -1e9, 0.0
                for atom in range(len(x)):
                    extent = x[atom] * cosine + y[atom] * sine + radii[atom]
                    if extent > width:
                        width, slope = extent, y[atom] * cosine - x[atom] * sine
                low, high = (low, turn) if slope > 0 else (turn, high)
                least = min(least, width)
    return least

"""Verloop's Sterimol parameters of a set of spheres."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats

_ROUNDING = 1e-10  # Å


class Sterimol(NamedTuple):
    """Length along the axis, and least and greatest width across it, in Å."""

    L: float
    B1: float
    B5: float


def sterimol(offsets: Floats, radii: Floats, axis: Floats) -> Sterimol:
    """``offsets`` are from the axis' first atom. L has no 0.40 Å added. An atom of radius 0 is left out."""
    return Sterimol(*_measure(offsets, radii, axis))


@njit(cache=True, fastmath=True, error_model="numpy")
def _measure(offsets: Floats, radii: Floats, axis: Floats) -> tuple[float, float, float]:
    size = math.sqrt(axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2)
    ax, ay, az = axis[0] / size, axis[1] / size, axis[2] / size
    sign = 1.0 if az >= 0 else -1.0
    circles, count = np.empty((3, len(radii))), 0
    length = width = -1e9
    for atom in range(len(radii)):
        if radii[atom] > 0:
            x, y, z = offsets[atom, 0], offsets[atom, 1], offsets[atom, 2]
            along = x * ax + y * ay + z * az
            shift = (along + sign * z) / (1 + sign * az)  # a mirror that takes the axis to z
            x, y = x - shift * ax, y - shift * ay
            circles[0, count], circles[1, count], circles[2, count] = x, y, radii[atom]
            length, width = max(length, along + radii[atom]), max(width, math.sqrt(x * x + y * y) + radii[atom])
            count += 1
    return length, _least_width(circles, count), width


@njit(cache=True, fastmath=True, error_model="numpy")
def _least_width(circles: Floats, count: int) -> float:
    """Exactly. ``circles`` has the rows x, y and radius, and is reordered.

    Some circles are narrowest behind one of them or where two reach equally far. The circle that sticks out most in
    the narrowest such direction joins them, until none does.
    """
    trials, tried = np.empty((64, 3)), 1  # a direction, and the width there of the circles taken
    trials[0, 0], trials[0, 1], trials[0, 2] = 1.0, 0.0, -1e9
    for taken in range(count + 1):
        best = 0
        for n in range(tried):
            best = n if trials[n, 2] < trials[best, 2] else best
        width, new = _furthest(circles, count, trials[best, 0], trials[best, 1])
        if width <= trials[best, 2] + _ROUNDING:
            break
        for row in range(3):
            circles[row, taken], circles[row, new] = circles[row, new], circles[row, taken]
        x, y, radius = circles[0, taken], circles[1, taken], circles[2, taken]
        for n in range(tried):
            trials[n, 2] = max(trials[n, 2], x * trials[n, 0] + y * trials[n, 1] + radius)
        for other in range(taken + 1):
            dx, dy, excess = x - circles[0, other], y - circles[1, other], circles[2, other] - radius
            if other == taken:
                dx, dy, excess = x, y, -math.sqrt(x * x + y * y)
            squared = dx * dx + dy * dy
            if squared <= _ROUNDING**2 or (squared < excess**2 and other < taken):
                continue
            if tried + 2 > len(trials):
                trials = np.concatenate((trials, trials))
            across = math.sqrt(squared - excess**2) if other < taken else 0.0
            for side in (across, -across):
                u, v = (excess * dx - side * dy) / squared, (excess * dy + side * dx) / squared
                reach = _furthest(circles, taken + 1, u, v)[0]
                if reach <= x * u + y * v + radius + _ROUNDING:  # or else it is hidden behind a third
                    trials[tried, 0], trials[tried, 1], trials[tried, 2] = u, v, reach
                    tried += 1
    return width


@njit(cache=True, fastmath=True, inline="always")
def _furthest(circles: Floats, count: int, u: float, v: float) -> tuple[float, int]:
    width, furthest = -1e9, 0
    for n in range(count):
        reach = circles[0, n] * u + circles[1, n] * v + circles[2, n]
        if reach > width:
            width, furthest = reach, n
    return width, furthest

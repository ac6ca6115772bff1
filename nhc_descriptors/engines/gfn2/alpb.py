"""ALPB, the solvent model of GFN2-xTB: Born's reaction field, and terms in each atom's accessible surface."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols
from numba import njit
from scipy.integrate import lebedev_rule

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.engines.tight_binding.basis import constants

_BLUR = 0.3 / BOHR  # half the width of an atom's smoothed surface
_compiled = njit(cache=True, fastmath=True, error_model="numpy")
_sphere = cache(lambda: lebedev_rule(25))


class Continuum(NamedTuple):
    """The atoms' charges q have the energy q·``coupling``·q / 2 in it, and the ``nonpolar`` energy comes on top."""

    coupling: Floats
    nonpolar: float


def continuum(liquid: str, numbers: Ints, x: Floats) -> Continuum:
    """Return the liquid around atoms at these positions in bohr."""
    own, radii = constants("alpb")[liquid], np.array(constants("alpb")["radii"])[numbers - 1] / BOHR
    descreening, tension, hydrogen_bond = (
        np.array([own[key].get(chemical_symbols[z], own[key]["other"]) for z in numbers.tolist()])
        for key in ("descreening", "tension", "hydrogen_bond")
    )
    inner = radii - own["born_offset"] / BOHR
    buried = inner / 2 * _burial(x, radii, radii * descreening)
    born = own["born_scale"] / (1 / inner - np.tanh(buried * (1 + buried * (4.85 * buried - 0.8))) / radii)
    share = 0.571412 / own["dielectric"]
    coupling = (1 / own["dielectric"] - 1) / (1 + share) * (_born_matrix(x, born) + share / _size(x, radii))

    reach = radii + own["probe"] / BOHR
    # The radial part is the mean of r² over the smoothed surface.
    areas = _open_angles(x, reach, *_sphere()) * (reach**2 + _BLUR**2 / 5)
    coupling += np.diag(2 * hydrogen_bond / HARTREE_TO_KCAL * areas / (4 * np.pi * reach**2))
    return Continuum(coupling, float(areas @ tension + own["shift"] / HARTREE_TO_KCAL))


def _size(x: Floats, radii: Floats) -> float:
    """The radius of the sphere that has the molecule's moments of inertia."""
    volumes = radii**3
    arms = x - volumes @ x / volumes.sum()
    inertia = volumes @ (np.vecdot(arms, arms) + 0.4 * radii**2) * np.eye(3) - (volumes * arms.T) @ arms
    return math.sqrt(np.linalg.det(inertia) ** (1 / 3) / (0.4 * volumes.sum()))


@_compiled
def _distance(x: Floats, i: int, j: int) -> float:
    return math.sqrt((x[i, 0] - x[j, 0]) ** 2 + (x[i, 1] - x[j, 1]) ** 2 + (x[i, 2] - x[j, 2]) ** 2)


@_compiled
def _burial(x: Floats, radii: Floats, screens: Floats) -> Floats:
    """For each atom, the integral of 1/r⁴ over the other atoms' spheres outside its own, over 2π."""
    found = np.zeros(len(x))
    for i in range(len(x)):
        for j in range(len(x)):
            r = _distance(x, i, j)
            near, far = max(r - screens[j], radii[i]), r + screens[j]
            if i != j and far > near:
                chord = (r * r - screens[j] ** 2) / 4 * (1 / far**2 - 1 / near**2)
                found[i] += 1 / near - 1 / far + (chord + math.log(near / far) / 2) / r
    return found


@_compiled
def _born_matrix(x: Floats, born: Floats) -> Floats:
    """The P16 kernel of Lange and Herbert."""
    found = np.empty((len(x), len(x)))
    for i in range(len(x)):
        for j in range(i + 1):
            r, mean = _distance(x, i, j), math.sqrt(born[i] * born[j])
            found[i, j] = found[j, i] = 1 / (r + mean * (mean / (mean + 1.028 / 16 * r)) ** 16)
    return found


@_compiled
def _open_angles(x: Floats, reach: Floats, directions: Floats, weights: Floats) -> Floats:
    """The solid angle of each atom's sphere that no other covers."""
    found = np.zeros(len(x))
    for i in range(len(x)):
        opening = weights.copy()
        for j in range(len(x)):
            r = _distance(x, i, j)
            if i == j or r > reach[i] + reach[j] + _BLUR:
                continue
            dx, dy, dz = x[i, 0] - x[j, 0], x[i, 1] - x[j, 1], x[i, 2] - x[j, 2]
            base, twice, surface = r * r + reach[i] ** 2, 2 * reach[i], reach[j]
            for n in range(len(weights)):
                along = dx * directions[0, n] + dy * directions[1, n] + dz * directions[2, n]
                height = min(max((math.sqrt(abs(base + twice * along)) - surface) / _BLUR, -1.0), 1.0)
                opening[n] *= 0.5 + height * (0.75 - 0.25 * height * height)
        found[i] = opening.sum()
    return found

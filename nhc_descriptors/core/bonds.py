"""Covalent bonds read from a geometry, and walks over them. A bond list is an (n, 2) array."""

from collections.abc import Collection, Iterable

import numpy as np
from ase.data import covalent_radii

from nhc_descriptors.core.arrays import Ints, Mask
from nhc_descriptors.core.geometry import Geometry

Neighbours = list[list[int]]

# Nonmetals and metalloids. DBSTEP draws the line in the same place.
_NONMETALS = (1, 2, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 32, 33, 34, 35, 36, 51, 52, 53, 54, 85, 86)
IS_METAL: Mask = ~np.isin(np.arange(len(covalent_radii)), (0, *_NONMETALS))
BOND_STRETCH = 1.25  # times the sum of covalent radii


def covalent_bonds(geometry: Geometry) -> Ints:
    """Bonds between nonmetals. A distance alone cannot tell a metal's bonds from its contacts."""
    radii = np.where(IS_METAL[geometry.numbers], -np.inf, covalent_radii[geometry.numbers])
    return np.argwhere(np.triu(geometry.distances() < BOND_STRETCH * (radii[:, None] + radii), 1))


def neighbour_lists(count: int, bonds: Ints) -> Neighbours:
    neighbours: Neighbours = [[] for _ in range(count)]
    for a, b in bonds.tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    return neighbours


def bonds_away(neighbours: Neighbours, start: Iterable[int], blocked: Collection[int] = ()) -> dict[int, int]:
    """How many bonds lie between ``start`` and each atom that a path avoiding ``blocked`` reaches."""
    steps = dict.fromkeys(start, 0)
    queue = list(steps)
    for atom in queue:
        for other in neighbours[atom]:
            if other not in steps and other not in blocked:
                steps[other] = steps[atom] + 1
                queue.append(other)
    return steps


def reachable(neighbours: Neighbours, start: Iterable[int], blocked: Collection[int] = ()) -> list[int]:
    return sorted(bonds_away(neighbours, start, blocked))


def ring_size(neighbours: Neighbours, a: int, b: int) -> int | None:
    """The size of the smallest ring through the bond a-b, or None outside rings."""
    steps = bonds_away(neighbours, [other for other in neighbours[a] if other != b], {a}).get(b)
    return None if steps is None else steps + 2


def bond_matrix(count: int, bonds: Ints) -> Mask:
    bonded = np.zeros((count, count), dtype=bool)
    bonded[bonds[:, 0], bonds[:, 1]] = True
    return bonded | bonded.T


def distant_pairs(count: int, bonds: Ints, steps: int) -> Ints:
    """The atom pairs that are more than ``steps`` bonds apart."""
    one_step = bond_matrix(count, bonds) + np.eye(count, dtype=np.float32)
    return np.argwhere(np.triu(np.linalg.matrix_power(one_step, steps) == 0))

"""Covalent bonds read from a geometry, and walks over them. A bond list is an (n, 2) array."""

from collections.abc import Collection, Iterable

import numpy as np
from ase.data import covalent_radii

from nhc_descriptors.core.arrays import Floats, Ints, Mask
from nhc_descriptors.core.geometry import Geometry

Neighbours = list[list[int]]

# Nonmetals and metalloids. DBSTEP draws the line in the same place.
_NONMETALS = (1, 2, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 32, 33, 34, 35, 36, 51, 52, 53, 54, 85, 86)
IS_METAL: Mask = ~np.isin(np.arange(len(covalent_radii)), (0, *_NONMETALS))
BOND_STRETCH = 1.25  # times the sum of covalent radii
# In Å beyond the covalent radii, by the number of metals in the bond. Contacts such as Au···Au lie just outside.
_METAL_SLACK = np.array([0.0, 0.45, 0.1])
_HYDRIDE_SLACK = 0.25


def covalent_bonds(geometry: Geometry) -> Ints:
    """Bonds between nonmetals. A distance alone cannot tell a metal's bonds from its contacts."""
    radii = np.where(IS_METAL[geometry.numbers], -np.inf, covalent_radii[geometry.numbers])
    return np.argwhere(np.triu(geometry.distances() < BOND_STRETCH * (radii[:, None] + radii), 1))


def bond_limits(first: Ints, second: Ints) -> Floats:
    """Return the distance in Å up to which atoms of these elements belong to one molecule, metals included."""
    radii, metals = covalent_radii[first] + covalent_radii[second], 1 * IS_METAL[first] + IS_METAL[second]
    slack = np.where((first == 1) | (second == 1), _HYDRIDE_SLACK, _METAL_SLACK[metals])
    return np.where(metals, radii + slack, BOND_STRETCH * radii)


def all_bonds(geometry: Geometry) -> Ints:
    """Return the covalent bonds, and the contacts to metals that are short enough to be bonds."""
    return np.argwhere(np.triu(geometry.distances() < bond_limits(geometry.numbers[:, None], geometry.numbers), 1))


def overfilled_atoms(geometry: Geometry) -> list[int]:
    """Return the C, N and O atoms with over four neighbours, and the H atoms that lie on two carbons.

    Such atoms show that two structures overlap. Bonds to boron do not count, because of the carboranes.
    """
    numbers, bonds = geometry.numbers, covalent_bonds(geometry)
    bonds = bonds[~np.isin(numbers[bonds], (0, 5)).any(axis=1)]
    degrees = np.bincount(bonds.ravel(), minlength=len(geometry))
    to_carbon = bonds[(numbers[bonds] == 6).any(axis=1)]
    shared = (numbers == 1) & (np.bincount(to_carbon.ravel(), minlength=len(geometry)) > 1)
    return np.flatnonzero(shared | (np.isin(numbers, (6, 7, 8)) & (degrees > 4))).tolist()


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

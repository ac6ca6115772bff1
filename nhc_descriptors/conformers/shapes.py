"""Comparing conformers up to atom symmetry and mirror image.

A conformer's shape is the list of its interatomic distances, sorted within each class of equivalent atom
pairs. Relabelling, turning and mirroring leave it unchanged, so none of a ligand's symmetry operations
(IPr* has 32,768) has to be tried.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import Neighbours
from nhc_descriptors.core.vectors import superposed
from nhc_descriptors.structures.perception import Structure

_SAME_SHAPE = 0.25  # Å, the most that any one distance may differ between duplicates
_SYMMETRY_TOLERANCE = 0.3  # Å, between an atom's image and its partner


def symmetry_classes(numbers: Ints, neighbours: Neighbours) -> Ints:
    """One number for all atoms that the bond graph cannot tell apart, whatever the atom order."""
    classes = numbers.tolist()
    while True:
        keys = [(classes[atom], *sorted(classes[other] for other in around)) for atom, around in enumerate(neighbours)]
        rank = {key: n for n, key in enumerate(sorted(set(keys)))}
        if len(rank) == len(set(classes)):
            return np.array([rank[key] for key in keys])
        classes = [rank[key] for key in keys]


def _telling_atoms(structure: Structure) -> tuple[Ints, Ints]:
    """The atoms that tell conformers apart (all but hydrogens on carbon), and their classes."""
    numbers = structure.geometry.numbers
    atoms = np.flatnonzero([z != 1 or numbers[structure.neighbours[a][0]] != 6 for a, z in enumerate(numbers)])
    return atoms, symmetry_classes(numbers, structure.neighbours)[atoms]


class Shapes:
    """Gives the shapes of conformers that share one structure's atom order, or those of their NHC alone."""

    def __init__(self, structure: Structure, ligand_only: bool = False) -> None:
        atoms, classes = _telling_atoms(structure)
        counted = np.isin(atoms, structure.ligand_atoms) | (not ligand_only)
        self._atoms, classes = atoms[counted], classes[counted]
        first, second = (classes[side] for side in np.triu_indices(len(classes), 1))
        pair_classes = np.minimum(first, second) * len(structure.geometry) + np.maximum(first, second)
        # Far-apart offsets let one sort order the distances within every class.
        self._offsets = 1000.0 * np.unique(pair_classes, return_inverse=True)[1]
        self._sorted_offsets = np.sort(self._offsets)

    def of(self, positions: Floats) -> Floats:
        return np.sort(pdist(positions[self._atoms]) + self._offsets) - self._sorted_offsets


def twin(shape: Floats, known: Sequence[Floats] | Floats, tolerance: float = _SAME_SHAPE) -> int | None:
    """The index of the known shape that this one duplicates."""
    if not len(known):
        return None
    differences = cdist(shape[None], np.asarray(known), "chebyshev")[0]
    return int(differences.argmin()) if differences.min() < tolerance else None


def point_group_order(structure: Structure) -> int:
    """How many of C2v's operations the conformer has: an NHC can have no others.

    The number of equivalent copies of a conformer, mirror images included, is inversely proportional to it.
    """
    from scipy.optimize import linear_sum_assignment

    atoms, classes = _telling_atoms(structure)
    points = (structure.geometry.positions[atoms] - structure.position("C2")) @ structure.core_frame().T
    unlike = 1e6 * (classes[:, None] != classes)
    found, n1 = 0, np.searchsorted(atoms, structure.roles["N1"])
    for signs in ([-1, 1, 1], [1, -1, 1], [-1, -1, 1]):
        _, partners = linear_sum_assignment(cdist(points * signs, points, "sqeuclidean") + unlike)
        image = superposed(points * signs, points[partners])
        # The fit could otherwise turn one operation into another, as it can for any flat molecule.
        swaps_nitrogens = atoms[partners[n1]] != atoms[n1]
        if swaps_nitrogens == (signs[0] < 0):
            found += bool(np.linalg.norm(image - points[partners], axis=1).max() < _SYMMETRY_TOLERANCE)
    return (1, 2, 4, 4)[found]

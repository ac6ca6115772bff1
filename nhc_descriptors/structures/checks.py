"""Whether a built or optimised geometry is still what it should be."""

import numpy as np
from ase.data import covalent_radii

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, covalent_bonds, distant_pairs
from nhc_descriptors.core.errors import StructureError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.structures.perception import Structure, as_species

_CLASH, _HYDROGEN_CLASH = 0.55, 0.3  # Å beyond the covalent radii; a hydrogen bond comes closer than heavy atoms do
_CLOSEST_CONTACT = 1.45  # Å


def checked(geometry: Geometry, original: Structure) -> Structure:
    """Perceive a moved copy of ``original``, or raise a `StructureError` that says what has changed."""
    before = {(a, b) for a, b in original.bonds.tolist() if not IS_METAL[geometry.numbers[[a, b]]].any()}
    for a, b in sorted(before ^ set(map(tuple, covalent_bonds(geometry).tolist()))):
        length = np.linalg.norm(geometry.positions[a] - geometry.positions[b])
        change = "broke" if (a, b) in before else "formed"
        raise StructureError(f"a bond {geometry.label(a)}-{geometry.label(b)} {change} ({length:.2f} Å)")
    structure = as_species(geometry, original.species)
    corners = np.array(
        [[atom, *around] for atom, around in enumerate(original.neighbours) if len(around) == 4], dtype=np.int64
    ).reshape(-1, 5)
    corners = corners[~IS_METAL[geometry.numbers[corners[:, 0]]]]
    flipped = handedness(geometry.positions, corners[:, 1:]) != handedness(original.geometry.positions, corners[:, 1:])
    if flipped.any():
        raise StructureError(f"the configuration at {geometry.label(corners[flipped][0, 0])} inverted")
    _check_no_clash(structure)
    return structure


def handedness(positions: Floats, corners: Ints) -> Floats:
    """+1 or -1 for each row of four atoms."""
    return np.sign(np.linalg.det(positions[corners[:, 1:]] - positions[corners[:, :1]]))


def _check_no_clash(structure: Structure) -> None:
    geometry = structure.geometry
    pairs = distant_pairs(len(geometry), structure.bonds, 2)
    numbers = geometry.numbers[pairs]
    limits = np.maximum(
        covalent_radii[numbers].sum(axis=1) + np.where((numbers == 1).any(axis=1), _HYDROGEN_CLASH, _CLASH),
        _CLOSEST_CONTACT,
    )
    lengths = geometry.distances()[pairs[:, 0], pairs[:, 1]]
    for n in np.flatnonzero((lengths < limits) & ~IS_METAL[numbers].any(axis=1)):
        raise StructureError(f"{' and '.join(map(geometry.label, pairs[n]))} clash ({lengths[n]:.2f} Å)")

"""Conformers for reference calculations: few, but from folded to open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from nhc_descriptors.conformers.selection import low_and_distinct, shapes_of
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import NhcError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.structures.species import Species


def most_unlike(conformers: Sequence[Conformer], species: Species, count: int) -> list[Conformer]:
    """The first, and then each time the one that is furthest from those taken. The NHC's shape counts most."""
    if len(conformers) <= count:
        return list(conformers)
    shapes, chosen = (
        np.hstack([shapes_of(conformers, species, ligand_only=True), 0.4 * np.array(shapes_of(conformers, species))]),
        [0],
    )
    while len(chosen) < count:
        chosen.append(int(np.min([np.linalg.norm(shapes - shapes[n], axis=1) for n in chosen], axis=0).argmax()))
    return [conformers[n] for n in chosen]


def minima(starts: Iterable[Geometry], species: Species, engine: Engine, window: float) -> list[Conformer]:
    """The distinct sound minima within ``window`` kcal/mol of the lowest."""
    found = []
    for start in starts:
        with suppress(NhcError):
            structure = as_species(start, species)
            conformer = engine.optimise(structure.molecule, structure.bonds)
            checked(conformer.geometry, structure)
            found.append(conformer)
    return low_and_distinct(found, species, window)

"""Conformers for reference calculations: few, but from folded to open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from nhc_descriptors.conformers.selection import low_and_distinct, shapes_of
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import NhcError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.levels import GeometryLevel
from nhc_descriptors.engines.surfaces import optimised
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import perceive


def most_unlike(conformers: Sequence[Conformer], count: int) -> list[Conformer]:
    """The first, and then each time the one that is furthest from those taken. The NHC's shape counts most."""
    if len(conformers) <= count:
        return list(conformers)
    shapes, chosen = np.hstack([shapes_of(conformers, ligand_only=True), 0.4 * np.array(shapes_of(conformers))]), [0]
    while len(chosen) < count:
        chosen.append(int(np.min([np.linalg.norm(shapes - shapes[n], axis=1) for n in chosen], axis=0).argmax()))
    return [conformers[n] for n in chosen]


def minima(starts: Iterable[Geometry], level: GeometryLevel, window: float) -> list[Conformer]:
    """The distinct sound minima within ``window`` kcal/mol of the lowest."""
    found = []
    for start in starts:
        with suppress(NhcError):
            structure = perceive(start)
            conformer = optimised(start, structure.bonds, level)
            checked(conformer.geometry, structure)
            found.append(conformer)
    return low_and_distinct(found, window)

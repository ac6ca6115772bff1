"""New starting points around optimised conformers.

GFN-FF is nearly flat along Pd-C and Pd-S, where GFN2-xTB has several minima, so these two bonds get a second look.
"""

import math
from collections.abc import Sequence

from nhc_descriptors.conformers.overlap import TOLERATED_OVERLAP, Overlap
from nhc_descriptors.conformers.rotors import find_rotors
from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.structures.perception import perceive

_CARBENE_TURNS = (-50, 50)
_OTHER_TURNS = (90, 180, 270)


def metal_turns(conformers: Sequence[Conformer], parents: int) -> list[Geometry]:
    """The first ``parents`` conformers turned about each bond to the metal, less clashes and duplicates."""
    if not conformers:
        return []
    structure = perceive(conformers[0].geometry)
    metal = structure.roles.get(structure.species.metal or "")
    rotors = [rotor for rotor in find_rotors(structure, ()) if metal in (rotor.base, rotor.tip)]
    shapes_of, overlap = Shapes(structure), Overlap(structure)
    known = [shapes_of.of(conformer.geometry.positions) for conformer in conformers]
    starts = []
    for parent in conformers[:parents]:
        for rotor in rotors:
            for turn in _CARBENE_TURNS if structure.roles["C2"] in (rotor.base, rotor.tip) else _OTHER_TURNS:
                positions = parent.geometry.positions.copy()
                rotor.turn(positions, math.radians(turn))
                shape = shapes_of.of(positions)
                if overlap.of(positions) < TOLERATED_OVERLAP and twin(shape, known) is None:
                    known.append(shape)
                    starts.append(parent.geometry.moved_to(positions))
    return starts

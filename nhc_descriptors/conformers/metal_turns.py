"""New starting points around optimised conformers.

A force field is nearly flat along Pd-C and Pd-S, where xTB has several minima, so these two bonds get a second look.
"""

import math
from collections.abc import Sequence

from nhc_descriptors.conformers.overlap import Overlap
from nhc_descriptors.conformers.rotors import Rotor, find_rotors
from nhc_descriptors.conformers.selection import shapes_of
from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.structures.species import Species

# Degrees. Each group gives one start, from its first turn that is free of clashes.
_CARBENE_TURNS = ((70, 50, 30), (-70, -50, -30))
_OTHER_TURNS = ((90, 70), (180, 150, 210), (270, 290))
_TOLERATED_OVERLAP = 0.2  # Å²; xTB, unlike the force field, would make a bond of a clash


def metal_turns(conformers: Sequence[Conformer], species: Species, parents: int) -> list[Geometry]:
    """The first ``parents`` conformers turned about each bond to the metal, less clashes and duplicates."""
    known, starts = shapes_of(conformers, species), []
    for parent in conformers[:parents]:
        structure = perceive(parent.geometry, species.isomers)
        metal = structure.roles.get(structure.species.metal or "")
        shapes, overlap = Shapes(structure), Overlap(structure)
        for rotor in (rotor for rotor in find_rotors(structure, ()) if metal in (rotor.base, rotor.tip)):
            for turns in _CARBENE_TURNS if structure.roles.get("C2") in (rotor.base, rotor.tip) else _OTHER_TURNS:
                positions = _first_clear_turn(parent.geometry.positions, rotor, turns, overlap)
                if positions is not None and twin(shape := shapes.of(positions), known) is None:
                    known.append(shape)
                    starts.append(parent.geometry.moved_to(positions))
    return starts


def _first_clear_turn(start: Floats, rotor: Rotor, turns: Sequence[int], overlap: Overlap) -> Floats | None:
    for turn in turns:
        positions = start.copy()
        rotor.turn(positions, math.radians(turn))
        if overlap.of(positions) < _TOLERATED_OVERLAP:
            return positions
    return None

"""Turns about single bonds: wingtips, side chains, Pd-C and Pd-S.

The two methyls of DMS are alike, so inverting its sulfur gives the same conformer as a turn about Pd-S.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numba import njit

from nhc_descriptors.conformers.shapes import symmetry_classes
from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, reachable
from nhc_descriptors.structures.perception import Structure


@dataclass(frozen=True, eq=False)
class Rotor:
    """A bond, and the atoms beyond its ``tip`` that turn about it."""

    base: int
    tip: int
    moving: Ints
    staggered: bool
    effort = 1.0

    def apply(self, positions: Floats, rng: np.random.Generator) -> None:
        if self.staggered:
            self.turn(positions, math.radians((120 if rng.random() < 0.5 else 240) + 15 * rng.normal()))
        else:
            self.turn(positions, math.radians(rng.uniform(30, 330)))

    def turn(self, positions: Floats, angle: float) -> None:
        _turn(positions, self.base, self.tip, self.moving, angle)


@njit(cache=True, fastmath=True)
def _turn(positions: Floats, base: int, tip: int, moving: Ints, angle: float) -> None:
    axis, cos, sin = positions[tip] - positions[base], math.cos(angle), math.sin(angle)
    axis /= math.sqrt(np.sum(axis**2))
    arm = np.empty(3)
    for atom in moving:
        for c in range(3):
            arm[c] = positions[atom, c] - positions[tip, c]
        along = (1 - cos) * (arm[0] * axis[0] + arm[1] * axis[1] + arm[2] * axis[2])
        for c in range(3):
            across = axis[c - 2] * arm[c - 1] - axis[c - 1] * arm[c - 2]
            positions[atom, c] = positions[tip, c] + cos * arm[c] + sin * across + along * axis[c]


def find_rotors(structure: Structure, multiple_bonds: Collection[frozenset[int]]) -> list[Rotor]:
    """Every bond outside rings whose turning gives another conformer, so not a methyl's."""
    neighbours, numbers = structure.neighbours, structure.geometry.numbers
    classes = symmetry_classes(numbers, neighbours)

    def spins_freely(end: int, other: int) -> bool:
        rest = [atom for atom in neighbours[end] if atom != other]
        top = len(rest) == 3 and len(set(classes[rest])) == 1 and all(len(neighbours[a]) == 1 for a in rest)
        return not rest or (top and not IS_METAL[numbers[end]])

    rotors = []
    for a, b in structure.bonds.tolist():
        if frozenset((a, b)) in multiple_bonds or spins_freely(a, b) or spins_freely(b, a):
            continue
        sides = {end: reachable(neighbours, [end], {other}) for end, other in ((a, b), (b, a))}
        if not set(sides[a]) & set(sides[b]):
            tip, base = sorted(sides, key=lambda end: len(sides[end]))
            staggered = all(len(neighbours[end]) == 4 and not IS_METAL[numbers[end]] for end in sides)
            rotors.append(Rotor(base, tip, np.array(sides[tip]), staggered))
    return rotors

"""What a family of descriptors is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.structures.perception import Structure, perceive

#: Pairs of ``quantity[@level][__site]`` and its value, NaN where it is undefined.
Values = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Quantity:
    """One kind of number. A name ending in ``_{}`` takes a parameter, which ``meaning`` may show."""

    name: str
    unit: str
    meaning: str
    convention: str = ""
    #: Whether changes between species are wanted.
    delta: bool = True
    #: Whether they are wanted at other levels than the main one too.
    delta_at_every_level: bool = False
    #: Whether the geometry alone gives it, so that its level is the optimisation's.
    geometric: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """One conformer with its calculations, the first of them at the main level."""

    structure: Structure
    calculations: Sequence[Calculation]

    def levels(self) -> Iterator[tuple[str, Calculation]]:
        """Each calculation, with what its level adds to a quantity's name."""
        for calculation in self.calculations:
            yield "" if calculation.level == self.calculations[0].level else f"@{calculation.level}", calculation

    def structure_of(self, calculation: Calculation) -> Structure:
        """Each job may have its own atom order and orientation."""
        own, shared = calculation.geometry, self.structure.geometry
        if np.array_equal(own.numbers, shared.numbers) and np.abs(own.positions - shared.positions).max() < 1e-5:
            return self.structure
        return perceive(own)

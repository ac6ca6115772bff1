"""What a family of descriptors is made of."""

from collections.abc import Iterator
from dataclasses import dataclass

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.structures.perception import Structure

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
    #: Whether the geometry alone gives it, so that its level is the optimisation's.
    geometric: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """One conformer with its calculations: the main level's, and those at other levels."""

    structure: Structure
    main: Calculation
    others: list[Calculation]

    def levels(self) -> Iterator[tuple[str, Calculation]]:
        """Each calculation, with what its level adds to a quantity's name."""
        yield "", self.main
        for calculation in self.others:
            yield f"@{calculation.level}", calculation

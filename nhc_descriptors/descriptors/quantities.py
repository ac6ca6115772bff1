"""What a family of descriptors is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.structures.perception import Structure, as_species

#: Pairs of ``quantity[@level][__site]`` and its value, NaN where it is undefined.
Values = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Quantity:
    """One kind of number, as a descriptor plugin declares it.

    Args:
        name: Its part of the columns' names. A name that ends in ``_{}`` takes a parameter.
        unit: Its unit, for ``columns.csv``.
        meaning: What it is, in a few words. A ``{}`` shows the parameter.
        convention: The radii, the origin or whatever else someone needs to get the same number.

    Example:
        >>> nhc.Quantity("gyration_radius", "Å", "The NHC's radius of gyration", geometric=True).delta
        True
    """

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
    """One conformer, as a descriptor plugin is given it.

    Args:
        structure: Its ``geometry`` in Å, its ``species``, its ``roles`` as atom indices and its ``ligand_atoms``.
        calculations: Its calculations, the first of them at the main level.

    Example:
        >>> def values(sample: nhc.Sample):
        ...     yield "ligand_size", len(sample.structure.ligand_atoms)
    """

    structure: Structure
    calculations: Sequence[Calculation]

    def levels(self) -> Iterator[tuple[str, Calculation]]:
        """Yield each calculation after its level's name, which is empty for the main level."""
        main = self.calculations[0].level.name
        for calculation in self.calculations:
            yield "" if calculation.level.name == main else calculation.level.name, calculation

    def structure_of(self, calculation: Calculation) -> Structure:
        """Each job may have its own atom order and orientation."""
        own, shared = calculation.geometry, self.structure.geometry
        if np.array_equal(own.numbers, shared.numbers) and np.abs(own.positions - shared.positions).max() < 1e-5:
            return self.structure
        return as_species(own, self.structure.species)

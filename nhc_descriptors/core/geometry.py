"""A molecule's elements and coordinates, and its charge and spin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from ase import Atoms
from ase.data import atomic_masses, chemical_symbols

from nhc_descriptors.core.arrays import Floats, Ints

MAX_ATOMS = 5000


@dataclass(frozen=True, eq=False)
class Geometry:
    """Atoms in space.

    Args:
        numbers: The atomic numbers.
        positions: A row of x, y and z in Å for each atom.

    Example:
        >>> nhc.Geometry(np.array([1, 9]), np.array([[0, 0, 0], [0, 0, 0.92]])).to_atoms().get_chemical_formula()
        'HF'
    """

    numbers: Ints
    positions: Floats

    @classmethod
    def from_atoms(cls, atoms: Atoms) -> Self:
        return cls(atoms.numbers.astype(np.int64), atoms.positions.copy())

    def to_atoms(self) -> Atoms:
        return Atoms(numbers=self.numbers, positions=self.positions)

    def __len__(self) -> int:
        return len(self.numbers)

    def moved_to(self, positions: Floats) -> Self:
        return replace(self, positions=positions)

    def subset(self, atoms: Sequence[int] | Ints) -> Geometry:
        return Geometry(self.numbers[list(atoms)], self.positions[list(atoms)])

    def label(self, atom: int) -> str:
        """An atom as messages name it, counting from 1: ``C12``."""
        return f"{chemical_symbols[self.numbers[atom]]}{atom + 1}"

    def distances(self) -> Floats:
        return np.sqrt(sum((column[:, None] - column) ** 2 for column in self.positions.T))

    def centre_of_mass(self) -> Floats:
        masses = atomic_masses[self.numbers]
        return masses @ self.positions / masses.sum()


@dataclass(frozen=True, eq=False)
class Molecule(Geometry):
    """A geometry with its total charge and its spin multiplicity. An engine is given one of these.

    Args:
        numbers: The atomic numbers.
        positions: A row of x, y and z in Å for each atom.
        charge: In units of the proton's.
        multiplicity: One more than the number of unpaired electrons.

    Example:
        >>> nhc.Molecule(np.array([8]), np.zeros((1, 3)), charge=0, multiplicity=3).unpaired
        2
    """

    charge: int = 0
    multiplicity: int = 1

    @classmethod
    def of(cls, geometry: Geometry, charge: int = 0, multiplicity: int = 1) -> Self:
        return cls(geometry.numbers, geometry.positions, charge, multiplicity)

    @property
    def unpaired(self) -> int:
        return self.multiplicity - 1

    @property
    def electrons(self) -> int:
        return int(self.numbers.sum()) - self.charge

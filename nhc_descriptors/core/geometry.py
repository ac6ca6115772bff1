"""A molecule's elements and coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from ase import Atoms
from ase.data import atomic_masses, chemical_symbols

from nhc_descriptors.core.arrays import Floats, Ints

MAX_ATOMS = 5000


@dataclass(frozen=True, eq=False)
class Geometry:
    """Atomic numbers and positions in Å."""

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
        return type(self)(self.numbers, positions)

    def subset(self, atoms: Sequence[int] | Ints) -> Self:
        return type(self)(self.numbers[list(atoms)], self.positions[list(atoms)])

    def label(self, atom: int) -> str:
        """An atom as messages name it, counting from 1: ``C12``."""
        return f"{chemical_symbols[self.numbers[atom]]}{atom + 1}"

    def distances(self) -> Floats:
        return np.sqrt(sum((column[:, None] - column) ** 2 for column in self.positions.T))

    def centre_of_mass(self) -> Floats:
        masses = atomic_masses[self.numbers]
        return masses @ self.positions / masses.sum()

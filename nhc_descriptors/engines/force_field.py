"""Force fields on a bond graph that is given, never guessed: what all share, and GFN-FF in process."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from gfnff import GFNFFCalculator

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import bond_matrix
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.core.vectors import superposed
from nhc_descriptors.engines.classical import ClassicalSurface
from nhc_descriptors.engines.correction import Terms
from nhc_descriptors.optimisation.descent import Point, descend
from nhc_descriptors.optimisation.internals import Skeleton


@dataclass(frozen=True, eq=False)
class Restraint:
    """Holds some atoms in a shape (Å), wherever it lies."""

    atoms: Ints
    shape: Floats
    strength: float  # hartree/bohr², on each atom's distance from its place


class Field(ABC):
    """A force field for one molecule."""

    def __init__(self, molecule: Molecule, bonds: Ints) -> None:
        self._skeleton = Skeleton(molecule.numbers, bonds, molecule.positions / BOHR)

    @abstractmethod
    def surface(self, x: Floats) -> tuple[float, Floats]:
        """Return the energy in hartree and its flat gradient, for flat positions in bohr."""

    def energy(self, positions: Floats) -> float:
        return self.surface(positions.ravel() / BOHR)[0]

    def descend(self, positions: Floats) -> Iterator[Point]:
        """The steps of a relaxation from positions in Å."""
        x = positions / BOHR
        return descend(self.surface, x.ravel(), self._skeleton.with_contacts(x))

    def relax(self, positions: Floats, max_steps: int = 300) -> tuple[Floats, float]:
        """The nearest minimum's positions in Å and its energy, or the best point after ``max_steps``."""
        for step, point in enumerate(self.descend(positions)):
            if point.has_converged(1e-6) or step == max_steps:
                break
        return point.positions, point.energy


class ForceField(Field):
    """GFN-FF. Energies of different instances do not compare, because the set-up sees the geometry.

    ``strengths`` adds terms of the correction's kinds, in kcal/mol by name.
    """

    def __init__(
        self, molecule: Molecule, bonds: Ints, restraint: Restraint | None = None, strengths: Mapping[str, float] = {}
    ) -> None:
        super().__init__(molecule, bonds)
        self._added = ClassicalSurface(Terms(molecule, bonds).weighted(strengths)) if strengths else None
        self._numbers, self._restraint = molecule.numbers.astype(np.int32), restraint
        try:
            self._calculator = GFNFFCalculator(
                self._numbers,
                molecule.positions / BOHR,
                charge=molecule.charge,
                version="conformer2020",
                bond_matrix=bond_matrix(len(molecule), bonds),
            )
        except RuntimeError as error:
            raise CalculationError(f"GFN-FF could not be set up: {error}") from error

    def surface(self, x: Floats) -> tuple[float, Floats]:
        try:
            energy, gradient, _ = self._calculator.singlepoint(self._numbers, x.reshape(-1, 3))
        except RuntimeError as error:
            raise CalculationError(str(error)) from error
        if held := self._restraint:
            places = x.reshape(-1, 3)[held.atoms]
            offsets = places - superposed(held.shape / BOHR, places)
            gradient[held.atoms] += held.strength * offsets
            energy += 0.5 * held.strength * float(np.sum(offsets**2))
        change, pull = self._added(x) if self._added else (0.0, 0.0)
        return energy + change, gradient.ravel() + pull

"""The one interface of all methods that give energies or properties."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic_core import core_schema

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.execution.libraries import library_version

if TYPE_CHECKING:
    from nhc_descriptors.optimisation.descent import Point

#: Takes flat positions in bohr, and gives the energy in hartree and its flat gradient. The second argument is the
#: gradient's expected norm, which says how loose an SCF may be. It is zero where the exact energy is wanted.
Surface = Callable[[Floats, float], tuple[float, Floats]]
#: Takes a step's number, and where the descent stands.
type Watch = Callable[[int, Point], None]

_FIRST_NORM = 0.1  # hartree/bohr, as expected of a start


@dataclass(frozen=True)
class Engine:
    """A method at one level of theory. It is plain data, so that it can be sent to a worker and be part of a job's key.

    An engine that optimises and ranks has a `surface`, and one that gives properties can `calculate`.
    """

    level: Level

    #: Raise this when a change to our own code changes the engine's results, so that stored jobs are not reused.
    revision: ClassVar[int] = 1
    #: What a user can do if one of the `programs` is missing.
    alternative: ClassVar[str] = "choose another workflow"
    #: Which descriptors a user might expect of this engine in vain, and why.
    lacks: ClassVar[str] = ""
    #: In kcal/mol, how much too high it can rank a conformer that DFT would keep. docs/validation.md has the errors.
    ranking_margin: ClassVar[float] = 8.0
    #: Whether it prefers the conformers that DFT does, so that the search should do so too.
    follows_dft: ClassVar[bool] = True
    #: A start is shaken by this many bohr, since a symmetric one would keep its symmetry and could end on a saddle.
    nudge: ClassVar[float] = 0.01
    most_steps: ClassVar[int] = 400
    converged_gain: ClassVar[float] = 5e-7  # hartree
    #: Whether a loose SCF blurs the energy so much that it has to be taken once more at the minimum.
    blurs_energy: ClassVar[bool] = False

    @property
    def programs(self) -> tuple[str, ...]:
        """The names of the libraries and programs whose versions its results depend on."""
        return ()

    def version(self, program: str) -> str:
        """Return the installed version of one of the `programs`, or raise a `MissingProgramError`."""
        return library_version(program)

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        """Return the molecule's energy as a function of its positions."""
        raise CalculationError(f"{self.level.name} gives no gradients, so it cannot optimise")

    def calculate(self, molecule: Molecule, probe_atoms: tuple[int, ...] = ()) -> list[Calculation]:
        """Return its properties, at `level` first. Orbital amplitudes are kept for the ``probe_atoms``."""
        raise CalculationError(f"{self.level.name} gives no properties")

    @property
    def for_reactions(self) -> Engine | None:
        """The engine that gives a species' energies where nothing else is wanted, or None if there are none."""
        return self

    @property
    def for_strain(self) -> Engine | None:
        """The engine that gives the energies of an NHC as it is bound."""
        return self.for_reactions

    @property
    def solvation_levels(self) -> tuple[Level, ...]:
        """The levels that give a solvation energy alone, and no reaction energies."""
        return ()

    def cost(self, formula: Mapping[str, int], optimises: bool = False) -> tuple[float, float]:
        """Return one job's CPU seconds and scratch space in GB, where these are far above those of xTB."""
        return 0.0, 0.0

    def optimise(self, start: Molecule, bonds: Ints, watch: Watch | None = None) -> Conformer:
        """Return the nearest minimum of the `surface`. ``watch`` sees each step, and ends the descent if it raises."""
        from nhc_descriptors.optimisation.descent import descend
        from nhc_descriptors.optimisation.internals import Skeleton

        surface, norm = self.surface(start, bonds), _FIRST_NORM

        def as_tight_as_needed(x: Floats) -> tuple[float, Floats]:
            nonlocal norm
            energy, gradient = surface(x, norm)
            if not np.isfinite(energy + gradient.sum()):
                raise CalculationError(f"{self.level.name} gave an energy or a force that is not a number")
            gradient = _internal_part(gradient.reshape(-1, 3), x.reshape(-1, 3)).ravel()
            norm = float(np.linalg.norm(gradient))
            return energy, gradient

        rows = start.positions / BOHR
        internals = Skeleton(start.numbers, bonds, rows).with_contacts(rows)
        x = rows.ravel() + np.random.default_rng(0).normal(scale=self.nudge, size=rows.size)
        for step, point in enumerate(islice(descend(as_tight_as_needed, x, internals), self.most_steps)):
            if point.has_converged(self.converged_gain):
                energy = surface(point.x, norm)[0] if self.blurs_energy else point.energy
                return Conformer(start.moved_to(point.positions), energy)
            if watch:
                watch(step, point)
        raise CalculationError(f"the optimisation at {self.level.name} did not converge in {self.most_steps} steps")

    def energy(self, molecule: Molecule, bonds: Ints) -> float:
        """Return the exact energy on the `surface`, in hartree."""
        return self.surface(molecule, bonds)(molecule.positions.ravel() / BOHR, 0.0)[0]

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        """In a job's key, an engine is its kind, its fields and its revision."""
        as_text = core_schema.plain_serializer_function_ser_schema(lambda engine: f"{engine!r} {engine.revision}")
        return core_schema.any_schema(serialization=as_text)


def _internal_part(gradient: Floats, positions: Floats) -> Floats:
    """Take out the slight net force and torque that a grid or a loose SCF leaves, which no step could remove."""
    arms, balanced = positions - positions.mean(axis=0), gradient - gradient.mean(axis=0)
    inertia = np.vdot(arms, arms) * np.eye(3) - arms.T @ arms
    return balanced - np.cross(np.linalg.lstsq(inertia, np.cross(arms, balanced).sum(axis=0))[0], arms)

"""What an output reports about one calculation, for any molecule."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals, Properties
from nhc_descriptors.core.errors import OutputError, UnfinishedOptimisationError
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.units import HARTREE_TO_KCAL


@dataclass(frozen=True)
class Cavity:
    """COSMO's results. Sizes are in Å, energies in hartree, and ``corrected`` means for the outlying charge."""

    dielectric: float
    area: float
    volume: float | None
    corrected_energy: float
    dielectric_energy: float
    corrected_dielectric_energy: float

    @property
    def terms(self) -> dict[str, float]:
        """Its descriptors, in their own units."""
        found = {"dielectric_energy": HARTREE_TO_KCAL * self.corrected_dielectric_energy, "cavity_area": self.area}
        return found | ({"cavity_volume": self.volume} if self.volume else {})


@dataclass(frozen=True)
class Mixture:
    """A molecule's COSMO-RS terms in kcal/mol, at its mole ``fraction`` in a liquid at ``temperature`` (K)."""

    solvent: str
    temperature: float
    fraction: float
    terms: dict[str, float]


@dataclass(frozen=True)
class CosmoRs:
    """One molecule in a COSMOtherm job. ``properties`` are in Å and kcal/mol."""

    name: str
    parameters: str
    properties: dict[str, float]
    mixtures: list[Mixture]


@dataclass(frozen=True, eq=False)
class Record(Properties):
    """What an output states about one SCF and its property steps, in atomic units. A parser plugin returns these.

    It has the `Properties` that a `Calculation` has, as keywords, and what only an output file says. Whatever the
    output does not state is None or empty.

    Args:
        path: The file.
        program: The program that wrote it.
        version: That program's version.
        level: The level of theory.
        geometry: The atoms, in Å.
        charge: The total charge.
        multiplicity: The spin multiplicity.
        optimised: Whether an optimisation at this level ended here.
        energy: In hartree.

    Example:
        >>> helium = nhc.Geometry(np.array([2]), np.zeros((1, 3)))
        >>> nhc.Record("he.out", "toy", "1", nhc.Level("hf"), helium, 0, 1, energy=-2.8617).calculation.energy
        -2.8617
    """

    path: str
    program: str
    version: str = ""
    level: Level | None = None
    geometry: Geometry | None = None
    charge: int | None = None
    multiplicity: int | None = None
    optimised: bool = False
    energy: float | None = None
    dispersion_energy: float | None = None
    homo: float | None = None
    lumo: float | None = None
    spin_squared: float | None = None
    #: About the program's own origin.
    quadrupole_anisotropy_printed: float | None = None
    cavity: Cavity | None = None
    cosmo_rs: CosmoRs | None = None
    #: In 1/cm, imaginary ones negative.
    frequencies: Floats | None = None
    zero_point_energy: float | None = None
    #: A temperature in K, with the corrections to the energy there.
    thermochemistry: dict[str, float] = field(default_factory=dict)
    #: For a TURBOMOLE folder whose orbital files are this SCF's: their state, which changes when they do.
    orbital_stamp: str = ""
    #: What was left out, and why.
    notes: tuple[str, ...] = ()
    #: Whether a later job in the same file went on to optimise this geometry.
    superseded: bool = False

    @property
    def calculation(self) -> Calculation:
        """What descriptors take of it. It needs a geometry and a level."""
        assert self.geometry and self.level
        molecule = Molecule.of(self.geometry, self.charge or 0, self.multiplicity or 1)
        stated = {each.name: getattr(self, each.name) for each in fields(Properties)}
        if molecule.charge:  # an ion's dipole is about an origin that programs choose differently
            stated["dipole"] = None
        frontier = None if self.homo is None or self.lumo is None else Orbitals(np.array([self.homo, self.lumo]), 1)
        terms = self.cavity.terms if self.cavity else {}
        return Calculation(
            molecule, self.level, self.program, self.energy, None, frontier,
            bond_orders_cut=True, solvation_terms=terms, **stated,
        )  # fmt: skip

    def completed_by(self, other: "Record") -> Self:
        """This record, with what only the other one states."""
        missing: dict[str, Any] = {
            item.name: getattr(other, item.name) for item in fields(self) if _is_absent(getattr(self, item.name))
        }
        if (
            self.geometry
            and other.geometry
            and not np.allclose(self.geometry.positions, other.geometry.positions, atol=1e-4)
        ):
            missing |= {"dipole": self.dipole, "quadrupole": self.quadrupole}  # the other's are in other axes
        missing |= {"charges": other.charges | self.charges, "notes": tuple(dict.fromkeys(self.notes + other.notes))}
        return replace(self, **missing)


def _is_absent(value: object) -> bool:
    return value is None or value is False or (isinstance(value, str | tuple | dict) and not value)


@dataclass(frozen=True, eq=False)
class UnusableOutput:
    """An output that gives no numbers. A ``stale`` one is no failure: a newer job has taken its place."""

    path: str
    cause: str
    geometry: Geometry | None = None
    stale: bool = False
    level: Level | None = None
    #: Whether it is an optimisation that did not end, so that other jobs on this geometry are on no minimum.
    spoils_geometry: bool = False

    @classmethod
    def of(cls, path: str, error: OutputError, geometry: Geometry | None = None, level: Level | None = None) -> Self:
        return cls(path, str(error), geometry, False, level, isinstance(error, UnfinishedOptimisationError))

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass(frozen=True, eq=False)
class Reading:
    """All that some files gave."""

    records: list[Record] = field(default_factory=list)
    refused: list[UnusableOutput] = field(default_factory=list)

    def __add__(self, other: "Reading") -> "Reading":
        return Reading(self.records + other.records, self.refused + other.refused)


def same_structure(first: Geometry | None, second: Geometry | None, tolerance: float = 1e-3) -> bool:
    """Whether two geometries in one atom order differ by no more than a shift and a turn."""
    if first is None or second is None or not same_atoms(first, second):
        return False
    if np.abs(first.positions - second.positions).max() < tolerance / 10:
        return True
    return bool(np.abs(first.distances() - second.distances()).max() < tolerance)


def same_atoms(first: Geometry, second: Geometry) -> bool:
    return np.array_equal(first.numbers, second.numbers)

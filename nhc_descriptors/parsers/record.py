"""What an output reports about one calculation, for any molecule."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level


@dataclass(frozen=True)
class Cavity:
    """COSMO's results. Sizes are in Å, energies in hartree, and ``corrected`` means for the outlying charge."""

    dielectric: float
    area: float
    volume: float | None
    corrected_energy: float
    dielectric_energy: float
    corrected_dielectric_energy: float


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
class Record:
    """One SCF with its property steps, in atomic units. What the output does not state is None or empty."""

    path: str
    program: str
    version: str = ""
    level: Level | None = None
    geometry: Geometry | None = None
    charge: int | None = None
    multiplicity: int | None = None
    #: Whether an optimisation at this level ended here.
    optimised: bool = False
    energy: float | None = None
    dispersion_energy: float | None = None
    homo: float | None = None
    lumo: float | None = None
    spin_squared: float | None = None
    dipole: Floats | None = None
    #: The plain second moment about the centre of mass, less its trace.
    quadrupole: Floats | None = None
    #: About the program's own origin.
    quadrupole_anisotropy_printed: float | None = None
    charges: dict[str, Floats] = field(default_factory=dict)
    bond_orders: tuple[tuple[int, int, float], ...] = ()
    #: In ppm, NaN for an atom that has none.
    shieldings: Floats | None = None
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

    @property
    def spoils_geometry(self) -> bool:
        """Whether other jobs on this geometry are on no minimum."""
        return self.cause.startswith("the optimisation")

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

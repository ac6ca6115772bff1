"""The record between calculations and descriptors: engines and parsers produce it, descriptors consume it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level

_WEAKEST_BOND_ORDER = 1e-3


@dataclass(frozen=True, eq=False)
class Orbitals:
    """Orbital energies in hartree: the occupied ones, then the empty ones. Those far from the gap may be left out.

    ``amplitudes`` maps an atom to an (orbitals, 4) array: each orbital's coefficients on that atom's
    orthogonalised valence s, px, py and pz functions.
    """

    energies: Floats
    occupied: int
    amplitudes: dict[int, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Properties:
    """What both an engine and an output file can give, in atomic units. What is not known is None or absent."""

    #: For an ion, it is about the centre of mass.
    dipole: Floats | None = None
    #: The plain second moment about the centre of mass, less its trace.
    quadrupole: Floats | None = None
    #: The atomic charges of each population scheme.
    charges: dict[str, Floats] = field(default_factory=dict)
    #: Wiberg indices as (atom, atom, index). Pairs with next to none are left out.
    bond_orders: tuple[tuple[int, int, float], ...] = ()
    #: Isotropic, in ppm. NaN for an atom that has none.
    shieldings: Floats | None = None


@dataclass(frozen=True, eq=False)
class Calculation(Properties):
    """One molecule at one level of theory, in atomic units. An engine plugin returns a list of these.

    Args:
        geometry: The molecule. A plain `Geometry` stands for a neutral singlet.
        level: The level of theory. A name stands for the `Level` with that method.
        source: The program that gave the numbers.
        energy: In hartree, or None.
        gas_level: For a level with a solvent model, the same level without it.

    The properties are keywords: ``dipole``, ``quadrupole``, ``charges``, ``bond_orders``, ``shieldings`` and the rest.

    Example:
        >>> helium = nhc.Geometry(np.array([2]), np.zeros((1, 3)))
        >>> nhc.Calculation(helium, "HF", "by hand", -2.8617, charges={"mulliken": np.zeros(1)}).level.name
        'hf'
    """

    geometry: Molecule
    level: Level
    source: str
    energy: float | None
    gas_level: Level | None = None
    orbitals: Orbitals | None = None
    #: The charges with one electron less, and with one more, at the same geometry.
    cation_charges: dict[str, Floats] = field(default_factory=dict)
    anion_charges: dict[str, Floats] = field(default_factory=dict)
    #: Whether a pair that is left out may have a bond order of some size, which is then unknown.
    bond_orders_cut: bool = False
    ionisation_energy: float | None = None
    electron_affinity: float | None = None
    #: What a solvent model reports, by the name and in the unit of its descriptor.
    solvation_terms: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.geometry, Molecule):
            object.__setattr__(self, "geometry", Molecule.of(self.geometry))
        for name in ("level", "gas_level"):
            if isinstance(level := getattr(self, name), str):
                object.__setattr__(self, name, Level(level))


def energies_by_level(calculations: Sequence[Calculation]) -> dict[str, float]:
    """Return the energies by their levels' names. Of two at one level, the first counts."""
    return {each.level.name: each.energy for each in reversed(calculations) if each.energy is not None}


def listed_bond_orders(matrix: Floats) -> tuple[tuple[int, int, float], ...]:
    pairs = np.argwhere(np.triu(matrix, 1) > _WEAKEST_BOND_ORDER).tolist()
    return tuple((a, b, float(matrix[a, b])) for a, b in pairs)

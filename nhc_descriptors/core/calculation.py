"""The record between calculations and descriptors: engines and parsers produce it, descriptors consume it."""

from dataclasses import dataclass, field

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry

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


@dataclass(frozen=True, eq=False)
class Calculation:
    """One neutral geometry at one level of theory, in atomic units. What was not computed is None or absent."""

    geometry: Geometry
    level: str
    source: str
    energy: float | None
    #: For a level with a solvent model, the same level without it.
    gas_level: str | None = None
    orbitals: Orbitals | None = None
    dipole: Floats | None = None
    #: The plain second moment about the centre of mass, less its trace.
    quadrupole: Floats | None = None
    #: Population scheme to atomic charges, for the molecule and for its ions at the same geometry.
    charges: dict[str, Floats] = field(default_factory=dict)
    cation_charges: dict[str, Floats] = field(default_factory=dict)
    anion_charges: dict[str, Floats] = field(default_factory=dict)
    #: Wiberg indices as (atom, atom, index). Pairs with next to none are left out.
    bond_orders: tuple[tuple[int, int, float], ...] = ()
    #: Whether a pair that is left out may have a bond order of some size, which is then unknown.
    bond_orders_cut: bool = False
    ionisation_energy: float | None = None
    electron_affinity: float | None = None
    #: Isotropic, in ppm. NaN for an atom that has none.
    shieldings: Floats | None = None
    #: What a solvent model reports, by the name and in the unit of its descriptor.
    solvation_terms: dict[str, float] = field(default_factory=dict)


def listed_bond_orders(matrix: Floats) -> tuple[tuple[int, int, float], ...]:
    pairs = np.argwhere(np.triu(matrix, 1) > _WEAKEST_BOND_ORDER).tolist()
    return tuple((a, b, float(matrix[a, b])) for a, b in pairs)

"""Quadrupoles in one convention: the plain second moment of the charge, in e bohr², about the centre of mass."""

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.units import BOHR


def anisotropy(second_moment: Floats) -> float:
    """TURBOMOLE's formula, which the trace does not enter."""
    return float(np.sqrt(1.5 * np.sum(np.square(traceless(second_moment)))))


def traceless(tensor: Floats) -> Floats:
    return tensor - np.trace(tensor) / 3 * np.eye(3)


def at_centre_of_mass(
    second_moment: Floats, dipole: Floats, charge: float, geometry: Geometry, origin: Floats | float = 0.0
) -> Floats:
    """The traceless tensor, from moments about ``origin`` (bohr)."""
    shift = geometry.centre_of_mass() / BOHR - origin
    cross = np.outer(dipole, shift)
    return traceless(second_moment - cross - cross.T + charge * np.outer(shift, shift))


def dipole_at_centre_of_mass(dipole: Floats, molecule: Molecule) -> Floats:
    """An ion's dipole depends on the origin, and programs give it about that of the coordinates."""
    return dipole - molecule.charge * molecule.centre_of_mass() / BOHR

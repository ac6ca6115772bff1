"""Which atoms count, and with which radii. No radius is ever guessed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from ase.data import atomic_numbers, chemical_symbols

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL
from nhc_descriptors.core.errors import InputError

# Bondi's radii in Å, completed for the main group by Mantina et al., with Rowland and Taylor's hydrogen.
BONDI = {
    "H": 1.09, "He": 1.40, "Li": 1.81, "Be": 1.53, "B": 1.92, "C": 1.70, "N": 1.55, "O": 1.52, "F": 1.47,
    "Ne": 1.54, "Na": 2.27, "Mg": 1.73, "Al": 1.84, "Si": 2.10, "P": 1.80, "S": 1.80, "Cl": 1.75, "Ar": 1.88,
    "K": 2.75, "Ca": 2.31, "Ni": 1.63, "Cu": 1.40, "Zn": 1.39, "Ga": 1.87, "Ge": 2.11, "As": 1.85, "Se": 1.90,
    "Br": 1.83, "Kr": 2.02, "Rb": 3.03, "Sr": 2.49, "Pd": 1.63, "Ag": 1.72, "Cd": 1.58, "In": 1.93, "Sn": 2.17,
    "Sb": 2.06, "Te": 2.06, "I": 1.98, "Xe": 2.16, "Cs": 3.43, "Ba": 2.68, "Pt": 1.72, "Au": 1.66, "Hg": 1.55,
    "Tl": 1.96, "Pb": 2.02, "Bi": 2.07, "Po": 1.97, "At": 2.02, "Rn": 2.20, "Fr": 3.48, "Ra": 2.83, "U": 1.86,
}  # fmt: skip
_BONDI_BY_NUMBER = np.array([BONDI.get(symbol, np.nan) for symbol in chemical_symbols])


@dataclass(frozen=True)
class Convention:
    scale: float
    counts_hydrogen: bool
    counts_metals: bool
    counts_centre: bool

    def radii(self, numbers: Ints, given: Mapping[str, float] | None = None) -> Floats:
        """Each atom's radius in Å: 0 if it is left out, NaN if unknown. ``given`` radii are scaled too."""
        radii = _BONDI_BY_NUMBER[numbers]
        for symbol, radius in (given or {}).items():
            if symbol.capitalize() not in atomic_numbers or not (isinstance(radius, int | float) and 0 < radius < 10):
                raise InputError(f"{symbol}={radius} is not an element and its radius in Å")
            radii[numbers == atomic_numbers[symbol.capitalize()]] = radius
        if not self.counts_hydrogen:
            radii[numbers == 1] = 0.0
        if not self.counts_metals:
            radii[IS_METAL[numbers]] = 0.0
        return self.scale * radii


DBSTEP = Convention(scale=1.0, counts_hydrogen=True, counts_metals=False, counts_centre=True)
SAMBVCA = Convention(scale=1.17, counts_hydrogen=False, counts_metals=True, counts_centre=False)
CONVENTIONS = {"dbstep": DBSTEP, "sambvca": SAMBVCA}


def require_radii(numbers: Ints, radii: Floats) -> Floats:
    if np.isnan(radii).any():
        symbol = chemical_symbols[numbers[np.isnan(radii)][0]]
        raise InputError(f"{symbol} has no Bondi radius; exclude it, or give one with --atom-radius {symbol}=R")
    return radii

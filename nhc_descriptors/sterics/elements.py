"""Published radii and dispersion coefficients by element. templates/elements.toml names their sources."""

from typing import Any

import numpy as np
from ase.data import chemical_symbols

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import shipped_toml


def tabulated(table: str, numbers: Ints) -> Floats:
    """Return each atom's value in one of the tables."""
    return np.array([of_element(table, number) for number in numbers.tolist()])


def of_element(table: str, number: int) -> Any:
    try:
        return shipped_toml("elements.toml")[table][chemical_symbols[number]]
    except KeyError:
        raise InputError(f"no radius is known for {chemical_symbols[number]}") from None

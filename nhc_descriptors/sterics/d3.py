"""Grimme's D3 dispersion coefficients of each atom with itself."""

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.sterics.elements import of_element, tabulated


def d3_coefficients(geometry: Geometry) -> tuple[Floats, Floats]:
    """C6 and C8 in atomic units: the references' mean, weighted by their likeness in coordination number."""
    numbers = geometry.numbers.tolist()
    radii = tabulated("covalent", geometry.numbers)
    apart = geometry.distances() + np.eye(len(numbers))
    bonded = 1 / (1 + np.exp(-16 * (4 / 3 * (radii[:, None] + radii) / apart - 1)))
    coordination = bonded.sum(axis=1) - bonded.diagonal()
    c6 = np.empty(len(numbers))
    for number in set(numbers):
        atoms, (references, first, second) = geometry.numbers == number, np.transpose(of_element("c6", number))
        own = coordination[atoms, None]
        weights = np.exp(-4 * ((own - first) ** 2 + (own - second) ** 2))
        c6[atoms] = weights @ references / weights.sum(axis=1)
    return c6, 3 * c6 * tabulated("extent", geometry.numbers) ** 2

"""Grimme's D3 dispersion coefficients of each atom with itself, from morfeus' reference tables."""

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry


def d3_coefficients(geometry: Geometry) -> tuple[Floats, Floats]:
    """C6 and C8 in atomic units: the references' mean, weighted by their likeness in coordination number."""
    from morfeus.d3_data import c6_reference_data, r2_r4
    from morfeus.data import cov_radii_pyykko

    numbers = geometry.numbers.tolist()
    radii = np.array([cov_radii_pyykko[number] for number in numbers])
    apart = geometry.distances() + np.eye(len(numbers))
    bonded = 1 / (1 + np.exp(-16 * (4 / 3 * (radii[:, None] + radii) / apart - 1)))
    coordination = bonded.sum(axis=1) - bonded.diagonal()
    c6 = np.empty(len(numbers))
    for number in set(numbers):
        atoms, (references, first, second) = geometry.numbers == number, c6_reference_data[number].T
        own = coordination[atoms, None]
        weights = np.exp(-4 * ((own - first) ** 2 + (own - second) ** 2))
        c6[atoms] = weights @ references / weights.sum(axis=1)
    return c6, 3 * c6 * np.array([r2_r4[number] for number in numbers]) ** 2

"""D4 dispersion as GFN2-xTB has it: the pairs' part follows the charges, and the triples' part does not."""

from functools import cache

import numpy as np
from ase.data import chemical_symbols
from numba import njit
from scipy.special import erf

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.engines.tight_binding.basis import constants, published

_MOST_REFERENCES = 7
_PAIR_REACH, _TRIPLE_REACH = 50.0, 25.0  # bohr


def charge_scaling(hardness: Floats, reference: Floats, actual: Floats) -> tuple[Floats, Floats]:
    """Return the factor on a polarisability whose atom's nuclear plus partial charge has changed, and its slope."""
    actual = np.maximum(actual, 1e-6)
    inner = np.exp(2 * hardness * (1 - reference / actual))
    factor = np.exp(3 * (1 - inner))
    return factor, -6 * hardness * inner * factor * reference / actual**2


@cache
def _references(number: int) -> Floats:
    """Each row has a reference's count of neighbours, charge, number of Gaussians, and then its polarisabilities.

    These are weighted so that the product of two atoms' is their C6.
    """
    own, frequencies = constants("d4")[chemical_symbols[number]], constants("d4")["frequencies"]
    weights = 3 / np.pi * np.trapezoid(np.eye(len(frequencies)), frequencies)
    rows = np.c_[own["neighbours"], own["charges"], own["gaussians"], own["polarisabilities"] * np.sqrt(weights)]
    return np.pad(rows, ((0, _MOST_REFERENCES - len(rows)), (0, 0)))


class Dispersion:
    """``distances`` has infinities on its diagonal, and ``bonding`` holds the sums of the covalent radii."""

    def __init__(self, numbers: Ints, distances: Floats, bonding: Floats) -> None:
        own, damping = [constants("d4")[chemical_symbols[z]] for z in numbers.tolist()], published("gfn2")["dispersion"]
        self._nucleus, self._hardness, pulls, extents = (
            np.array([[each[key]] for each in own]) for key in ("nucleus", "hardness", "electronegativity", "extent")
        )
        polarity = 4.10451 * np.exp(-((np.abs(pulls - pulls.T) + 19.08857) ** 2) / (2 * 11.28174**2))
        neighbours = (polarity / 2 * (1 + erf(-7.5 * (distances / bonding - 1)))).sum(axis=1, keepdims=True)
        table = np.array([*map(_references, numbers.tolist())])
        gaussians = np.arange(1, table[..., 2].max() + 1)[:, None, None]
        heights = np.where(gaussians <= table[..., 2], -6 * gaussians * (neighbours - table[..., 0]) ** 2, -np.inf)
        weights = np.exp(heights - heights[0].max(axis=1, keepdims=True)).sum(axis=0)
        self._polarisabilities = table[..., 3:] * (weights / weights.sum(axis=1, keepdims=True))[..., None]
        self._reference = self._nucleus + table[..., 1]

        d4, ratio, squares = damping["d4"], 3 * extents * extents.T, distances**2
        radii = d4["a1"] * np.sqrt(ratio) + d4["a2"]
        self._pairs = -d4["s6"] / (squares**3 + radii**6) - d4["s8"] * ratio / (squares**4 + radii**8)
        self._pairs[distances > _PAIR_REACH] = 0.0
        neutral = self._at(np.zeros(len(numbers)))[0]
        strengths = np.sqrt(neutral @ neutral.T) / distances**3 * (distances <= _TRIPLE_REACH)
        #: The part of the energy that does not depend on the charges.
        self.constant = d4["s9"] * _triples(np.minimum(squares, 1e4), strengths, (radii / distances) ** (16 / 3))

    def _at(self, charges: Floats) -> Floats:
        factors = charge_scaling(self._hardness, self._reference, self._nucleus + charges[:, None])
        return np.vecmat(np.array(factors), self._polarisabilities)

    def potential(self, charges: Floats) -> tuple[float, Floats]:
        """Return the energy of the pairs, and its derivative by each atom's charge."""
        polarisabilities, slopes = self._at(charges)
        felt = self._pairs @ polarisabilities
        return 0.5 * float(np.vdot(polarisabilities, felt)), np.vecdot(slopes, felt)


@njit(cache=True, fastmath=True, error_model="numpy")
def _triples(squares: Floats, strengths: Floats, nearness: Floats) -> float:
    """The Axilrod-Teller-Muto energy, from each pair's share of a triple's strength and damping."""
    energy = 0.0
    for i in range(len(squares)):
        for j in range(i):
            a, total = squares[i, j], 0.0
            for k in range(j):
                b, c = squares[i, k], squares[j, k]
                shape = 1 + 0.375 * (a + b - c) * (a - b + c) * (b + c - a) / (a * b * c)
                damping = 1 + 6 * nearness[i, j] * nearness[i, k] * nearness[j, k]
                total += strengths[i, k] * strengths[j, k] * shape / damping
            energy += strengths[i, j] * total
    return energy

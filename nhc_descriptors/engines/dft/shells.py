"""A PySCF basis set as plain arrays, and the tables of polynomials that the compiled loops share."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pyscf import gto

from nhc_descriptors.core.arrays import Floats, Ints

#: The highest order that a Coulomb gradient needs: two g functions, a g fitting function and one derivative.
MAX_DEGREE = 13
MAX_ANGULAR = 4

#: The exponents of x, y and z in each monomial, by degree, and within a degree in PySCF's order.
POWERS = np.array(
    [(x, y, n - x - y) for n in range(MAX_DEGREE + 1) for x in range(n, -1, -1) for y in range(n - x, -1, -1)]
)
#: ``UP_TO[n]`` is the number of monomials whose degree is below n.
UP_TO = np.searchsorted(POWERS.sum(axis=1), np.arange(MAX_DEGREE + 2))
#: Each monomial's place in `POWERS`, by its three exponents.
PLACE = np.zeros((MAX_DEGREE + 1,) * 3, dtype=np.int64)
PLACE[tuple(POWERS.T)] = np.arange(len(POWERS))


class Shells(NamedTuple):
    """Contracted shells, in bohr. The primitives and the functions of shell n run from entry n to entry n + 1."""

    atom: Ints
    angular: Ints
    first_primitive: Ints
    first_function: Ints
    exponents: Floats
    coefficients: Floats
    centres: Floats

    def functions(self, chosen: Ints) -> Ints:
        """The functions of the chosen shells."""
        return np.flatnonzero(np.repeat(np.bincount(chosen, minlength=len(self.atom)), 2 * self.angular + 1))


def shells_of(molecule: Any) -> Shells:
    """A generally contracted shell becomes several."""
    rows = [
        (
            molecule.bas_atom(shell),
            molecule.bas_angular(shell),
            molecule.bas_exp(shell)[column != 0],
            column[column != 0],
        )
        for shell in range(molecule.nbas)
        for column in (
            molecule.bas_ctr_coeff(shell).T * gto.gto_norm(molecule.bas_angular(shell), molecule.bas_exp(shell))
        )
    ]
    atoms, angular, exponents, coefficients = zip(*rows, strict=True)
    return Shells(
        np.array(atoms, dtype=np.int64),
        np.array(angular, dtype=np.int64),
        np.cumsum([0, *map(len, exponents)]),
        np.cumsum([0, *(2 * each + 1 for each in angular)], dtype=np.int64),
        np.concatenate(exponents),
        np.concatenate(coefficients),
        molecule.atom_coords(),
    )


@cache
def harmonics() -> Floats:
    """The real solid harmonics as rows of coefficients of the monomials. Those of degree l start at row l²."""
    table = np.zeros(((MAX_ANGULAR + 1) ** 2, UP_TO[MAX_ANGULAR + 1]))
    for degree in range(MAX_ANGULAR + 1):
        table[degree**2 : (degree + 1) ** 2, UP_TO[degree] : UP_TO[degree + 1]] = gto.cart2sph(degree).T
    return table

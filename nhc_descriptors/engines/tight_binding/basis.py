"""The published parameters of GFN1-xTB and GFN2-xTB, and their basis functions, in atomic units."""

from functools import cache
from math import comb
from typing import Any, Literal, NamedTuple

import numpy as np
from ase.data import chemical_symbols
from tblite import library

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.files import shipped_toml

HEAVIEST = 86
Hamiltonian = Literal["gfn1", "gfn2"]


class Shell(NamedTuple):
    """One shell of an element. A hydrogen's second s shell in GFN1-xTB is not a valence shell."""

    angular: int
    is_valence: bool
    exponents: Floats
    coefficients: Floats


def constants(name: str) -> dict[str, Any]:
    """Return a file of constants that tblite uses but does not give out."""
    return shipped_toml(f"levels/{name}.toml")


@cache
def published(method: Hamiltonian) -> dict[str, Any]:
    """Return all of the method's parameters, as tblite has them."""
    record, table = library.new_param(), library.new_table()
    getattr(library, f"export_{method}_param")(record)
    library.dump_param(record, table)
    return dict(library.table_to_dict(table))


def element(method: Hamiltonian, number: int) -> dict[str, Any]:
    if not 0 < number <= HEAVIEST:
        raise CalculationError(f"{method.upper()}-xTB has no parameters for {chemical_symbols[number]}")
    return published(method)["element"][chemical_symbols[number]]


def gathered(method: Hamiltonian, numbers: Ints, name: str) -> Floats:
    """Return a parameter for each of these atoms, or for each of their shells if it has a value for each."""
    values = [element(method, number)[name] for number in numbers.tolist()]
    return np.array([each for value in values for each in value] if isinstance(values[0], list) else values)


@cache
def shells_of(method: Hamiltonian, number: int) -> list[Shell]:
    found: list[Shell] = []
    own = element(method, number)
    for name, count, exponent in zip(own["shells"], own["ngauss"], own["slater"], strict=True):
        angular = "spd".index(name[1])
        exponents, coefficients = np.array(constants("xtb")["expansions"][f"{name}-{count}"]) * [[exponent**2], [1]]
        coefficients *= (2 * exponents / np.pi) ** 0.75 * (4 * exponents) ** (angular / 2) / np.sqrt([1, 1, 3][angular])
        shell = Shell(angular, True, exponents, coefficients)
        for inner in (each for each in found if each.angular == angular):
            shared = overlaps(inner, shell, np.zeros(1))[0, 0]
            joined = np.r_[coefficients, -shared * inner.coefficients] / np.sqrt(1 - shared**2)
            shell = Shell(angular, False, np.r_[exponents, inner.exponents], joined)
        found.append(shell)
    return found


def overlaps(first: Shell, second: Shell, distances: Floats) -> Floats:
    """The σ, π and δ overlaps as rows, with the second shell at each distance along z."""
    a, b = (each.ravel() for each in np.meshgrid(first.exponents, second.exponents, indexing="ij"))
    heights = np.outer(first.coefficients, second.coefficients).ravel() * (np.pi / (a + b)) ** 1.5
    decays = np.exp(-np.minimum(np.outer(a * b / (a + b), distances**2), 200))
    variance, i, j = 0.5 / (a + b), first.angular, second.angular

    def moment(i: int, j: int) -> Floats:
        """The mean of powers of z from each centre, for each two Gaussians, as a polynomial in the distance."""
        found = np.zeros((5, len(a)))
        for m, n in np.ndindex(i + 1, j + 1):
            spread = (1, 0, variance, 0, 3 * variance**2)[m + n]
            found[i + j - m - n] += (
                comb(i, m) * comb(j, n) * spread * (b / (a + b)) ** (i - m) * (-a / (a + b)) ** (j - n)
            )
        return found

    both_d = (i == j == 2) * variance**2 * moment(0, 0)
    sigma = moment(i, j) + 2 * both_d - variance * ((i == 2) * moment(0, j) + (j == 2) * moment(i, 0))
    pi = np.sqrt(3) ** (i + j - 2) * variance * moment(i - 1, j - 1) if i and j else 0 * sigma
    return (np.array([sigma, pi, 3 * both_d]) * heights @ decays * np.vander(distances, 5, True).T).sum(axis=1)

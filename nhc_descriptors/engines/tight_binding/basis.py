"""The published parameters of GFN1-xTB and GFN2-xTB, and their basis functions, in atomic units."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import numpy as np
from ase.data import chemical_symbols
from tblite import library

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import CalculationError

HEAVIEST = 86
Hamiltonian = Literal["gfn1", "gfn2"]


class Shell(NamedTuple):
    """One shell of an element. A hydrogen's second s shell in GFN1-xTB is not a valence shell."""

    angular: int
    is_valence: bool
    exponents: Floats
    coefficients: Floats


@cache
def constants(name: str) -> dict[str, Any]:
    """Return a file of constants that tblite uses but does not give out."""
    return tomllib.loads(files("nhc_descriptors.templates").joinpath("levels", f"{name}.toml").read_text("utf-8"))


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
    return published(method)["element"][chemical_symbols[number]]  # type: ignore[no-any-return]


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
    a, b = (each.ravel()[:, None] for each in np.meshgrid(first.exponents, second.exponents, indexing="ij"))
    heights = np.outer(first.coefficients, second.coefficients).ravel()[:, None]
    plain, variance = heights * (np.pi / (a + b)) ** 1.5 * np.exp(-a * b / (a + b) * distances**2), 0.5 / (a + b)

    def moment(i: int, j: int) -> Any:
        """The mean of powers of z from each centre, by a Gauss-Hermite rule, which is exact for them."""
        heights = [(b / (a + b) * distances + node * np.sqrt(3 * variance), (1, 4, 1)[node + 1]) for node in (-1, 0, 1)]
        return sum(weight / 6 * z**i * (z - distances) ** j for z, weight in heights) if i + j else 1.0

    i, j = first.angular, second.angular
    sigma = moment(i, j) + (i == j == 2) * 2 * variance**2
    sigma = sigma - variance * ((moment(0, j) if i == 2 else 0) + (moment(i, 0) if j == 2 else 0))
    pi = np.sqrt(3) ** (i + j - 2) * variance * moment(i - 1, j - 1) if i and j else 0.0
    return np.array([(plain * part).sum(axis=0) for part in (sigma, pi, (i == j == 2) * 3 * variance**2)])

"""GFN1-xTB's parameters for a molecule, with its overlap integrals tabulated by distance. All are in atomic units."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from ase.data import chemical_symbols
from scipy.interpolate import CubicSpline
from tblite import library

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV

HEAVIEST = 86
STEP = 0.05  # bohr, between the tabulated distances
_DISTANCES = np.arange(0, 30 + STEP, STEP)
_FAINTEST_OVERLAP = 1e-8


class Shell(NamedTuple):
    """One shell of an element. A hydrogen's second s shell is not a valence shell."""

    angular: int
    is_valence: bool
    exponents: Floats
    coefficients: Floats


class Parameters(NamedTuple):
    """Arrays by atom, by shell, by two elements, and by two kinds of shell."""

    element: Ints
    first_shell: Ints
    kind: Ints
    angular: Ints
    first_orbital: Ints
    level: Floats
    level_per_neighbour: Floats
    softness: Floats
    polynomial: Floats
    #: For two elements: the reach of their overlap, their atomic and covalent radii, and their repulsion's two numbers.
    pairs: Floats
    scale: Floats
    #: For two kinds of shell, an interval and each of three radial functions: the coefficients of a cubic.
    splines: Floats


@cache
def published() -> dict[str, Any]:
    """All parameters, as tblite has them, and the constants that it does not give out."""
    record, table = library.new_param(), library.new_table()
    library.export_gfn1_param(record)
    library.dump_param(record, table)
    constants = files("nhc_descriptors.templates").joinpath("levels", "gfn1.toml").read_text(encoding="utf-8")
    return library.table_to_dict(table) | tomllib.loads(constants)


def element(number: int) -> dict[str, Any]:
    if not 0 < number <= HEAVIEST:
        raise CalculationError(f"GFN1-xTB has no parameters for {chemical_symbols[number]}")
    return dict(published()["element"][chemical_symbols[number]])


def by_shell(numbers: Ints, name: str) -> Floats:
    return np.concatenate([element(number)[name] for number in numbers.tolist()])


def parameters_of(numbers: Ints) -> Parameters:
    elements, places = np.unique(numbers, return_inverse=True)
    first_kind = np.cumsum([0, *(len(_shells(number)) for number in elements.tolist())])
    counts = np.diff(first_kind)[places]
    angular = np.array([shell.angular for number in numbers.tolist() for shell in _shells(number)])
    hardness = np.repeat([element(number)["gam"] for number in numbers.tolist()], counts) * by_shell(numbers, "lgam")
    return Parameters(
        places,
        np.cumsum([0, *counts]),
        np.concatenate([np.arange(first_kind[place], first_kind[place + 1]) for place in places]),
        angular,
        np.cumsum([0, *(2 * angular + 1)]),
        by_shell(numbers, "levels") / HARTREE_TO_EV,
        by_shell(numbers, "kcn") / -HARTREE_TO_EV,
        1 / hardness,
        by_shell(numbers, "shpoly"),
        *_tables(tuple(elements.tolist())),
    )


@cache
def _tables(elements: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    kinds = [(number, n) for number in elements for n in range(len(_shells(number)))]
    splines = np.array([[_spline(*first, *second) for second in kinds] for first in kinds])
    scale = np.array([[_scale(*first, *second) for second in kinds] for first in kinds])
    pairs = np.zeros((len(elements), len(elements), 5))
    for (i, a), (j, b) in product(enumerate(elements), repeat=2):
        own = splines[[number == a for number, _ in kinds]][:, [number == b for number, _ in kinds]]
        atomic, covalent = (
            (published()[name][a - 1] + published()[name][b - 1]) / BOHR for name in ("atomic_radii", "covalent_radii")
        )
        pairs[i, j] = (
            _DISTANCES[np.flatnonzero(np.abs(own[..., 3]).max(axis=(0, 1, 3)) > _FAINTEST_OVERLAP)[-1]],
            atomic,
            4 / 3 * covalent,
            element(a)["zeff"] * element(b)["zeff"],
            np.sqrt(element(a)["arep"] * element(b)["arep"]),
        )
    return pairs, scale, splines


@cache
def _shells(number: int) -> list[Shell]:
    found: list[Shell] = []
    for name, count, exponent in zip(*(element(number)[key] for key in ("shells", "ngauss", "slater")), strict=True):
        angular = "spd".index(name[1])
        exponents, coefficients = np.array(published()["expansions"][f"{name}-{count}"]) * [[exponent**2], [1]]
        coefficients *= (2 * exponents / np.pi) ** 0.75 * (4 * exponents) ** (angular / 2) / np.sqrt([1, 1, 3][angular])
        shell = Shell(angular, True, exponents, coefficients)
        for inner in (each for each in found if each.angular == angular):
            shared = _overlaps(inner, shell, np.zeros(1))[0, 0]
            joined = np.r_[coefficients, -shared * inner.coefficients] / np.sqrt(1 - shared**2)
            shell = Shell(angular, False, np.r_[exponents, inner.exponents], joined)
        found.append(shell)
    return found


def _scale(first: int, m: int, second: int, n: int) -> float:
    """The factor between two shells' overlap and their Hamiltonian."""
    general, shells = published()["hamiltonian"]["xtb"], (_shells(first)[m], _shells(second)[n])
    letters = ["spd"[shell.angular] for shell in shells]
    own = [general["shell"][2 * x] if s.is_valence else general["kpol"] for x, s in zip(letters, shells, strict=True)]
    if not all(shell.is_valence for shell in shells):
        return float(np.mean(own))
    a, b = chemical_symbols[first], chemical_symbols[second]
    by_pair = general["kpair"].get(f"{a}-{b}", general["kpair"].get(f"{b}-{a}", 1.0))
    by_shells = general["shell"].get("".join(sorted(letters, key="spd".index)), np.mean(own))
    return float(by_pair * by_shells * (1 + general["enscale"] * (element(first)["en"] - element(second)["en"]) ** 2))


@cache
def _spline(first: int, m: int, second: int, n: int) -> Floats:
    """The three radial functions that `integrals` combines with the direction of a pair of atoms."""
    shells = _shells(first)[m], _shells(second)[n]
    sigma, pi, delta = _overlaps(*shells, _DISTANCES)
    along = np.prod([(0, 1, 2 / np.sqrt(3))[shell.angular] for shell in shells])
    functions = np.stack([sigma - delta - along * (pi - delta), pi - delta, delta], axis=1)
    return np.ascontiguousarray(CubicSpline(_DISTANCES, functions).c.transpose(1, 2, 0))


def _overlaps(first: Shell, second: Shell, distances: Floats) -> Floats:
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

"""GFN1-xTB's parameters for a molecule, with its overlap integrals tabulated by distance. All are in atomic units."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols
from scipy.interpolate import CubicSpline

from nhc_descriptors.core.arrays import INDEX, Floats, Ints
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.tight_binding.basis import constants, element, gathered, overlaps, published, shells_of

STEP = 0.05  # bohr, between the tabulated distances
_DISTANCES = np.arange(0, 30 + STEP, STEP)
_FAINTEST_OVERLAP = 1e-8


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


def parameters_of(numbers: Ints) -> Parameters:
    elements, places = np.unique(numbers, return_inverse=True)
    first_kind = np.cumsum([0, *(len(shells_of("gfn1", number)) for number in elements.tolist())])
    counts = np.diff(first_kind)[places]
    angular = np.array([shell.angular for number in numbers.tolist() for shell in shells_of("gfn1", number)])
    hardness = np.repeat(gathered("gfn1", numbers, "gam"), counts) * gathered("gfn1", numbers, "lgam")
    kinds = np.concatenate([np.arange(first_kind[place], first_kind[place + 1]) for place in places])
    indices = places, np.cumsum([0, *counts]), kinds, angular, np.cumsum([0, *(2 * angular + 1)])
    return Parameters._make(
        [
            *(each.astype(INDEX) for each in indices),
            gathered("gfn1", numbers, "levels") / HARTREE_TO_EV,
            gathered("gfn1", numbers, "kcn") / -HARTREE_TO_EV,
            1 / hardness,
            gathered("gfn1", numbers, "shpoly"),
            *_tables(tuple(elements.tolist())),
        ]
    )


@cache
def _tables(elements: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    kinds = [(number, n) for number in elements for n in range(len(shells_of("gfn1", number)))]
    functions = np.array([[_radial_functions(*first, *second) for second in kinds] for first in kinds])
    splines = np.ascontiguousarray(CubicSpline(_DISTANCES, functions, axis=2).c.transpose(2, 3, 1, 4, 0))
    scale = np.array([[_scale(*first, *second) for second in kinds] for first in kinds])
    pairs = np.zeros((len(elements), len(elements), 5))
    for (i, a), (j, b) in product(enumerate(elements), repeat=2):
        own = functions[[number == a for number, _ in kinds]][:, [number == b for number, _ in kinds]]
        atomic, covalent = (
            (constants("xtb")[name][a - 1] + constants("xtb")[name][b - 1]) / BOHR
            for name in ("atomic_radii", "covalent_radii")
        )
        pairs[i, j] = (
            _DISTANCES[np.flatnonzero(np.abs(own[:, :, :-1]).max(axis=(0, 1, 3)) > _FAINTEST_OVERLAP)[-1]],
            atomic,
            4 / 3 * covalent,
            element("gfn1", a)["zeff"] * element("gfn1", b)["zeff"],
            np.sqrt(element("gfn1", a)["arep"] * element("gfn1", b)["arep"]),
        )
    return pairs, scale, splines


def _scale(first: int, m: int, second: int, n: int) -> float:
    """The factor between two shells' overlap and their Hamiltonian."""
    general, shells = (
        published("gfn1")["hamiltonian"]["xtb"],
        (shells_of("gfn1", first)[m], shells_of("gfn1", second)[n]),
    )
    letters = ["spd"[shell.angular] for shell in shells]
    own = [general["shell"][2 * x] if s.is_valence else general["kpol"] for x, s in zip(letters, shells, strict=True)]
    if not all(shell.is_valence for shell in shells):
        return float(np.mean(own))
    a, b = chemical_symbols[first], chemical_symbols[second]
    by_pair = general["kpair"].get(f"{a}-{b}", general["kpair"].get(f"{b}-{a}", 1.0))
    by_shells = general["shell"].get("".join(sorted(letters, key="spd".index)), np.mean(own))
    return float(
        by_pair
        * by_shells
        * (1 + general["enscale"] * (element("gfn1", first)["en"] - element("gfn1", second)["en"]) ** 2)
    )


@cache
def _radial_functions(first: int, m: int, second: int, n: int) -> Floats:
    """The three radial functions that `integrals` combines with the direction of a pair of atoms."""
    shells = shells_of("gfn1", first)[m], shells_of("gfn1", second)[n]
    sigma, pi, delta = overlaps(*shells, _DISTANCES)
    along = np.prod([(0, 1, 2 / np.sqrt(3))[shell.angular] for shell in shells])
    return np.stack([sigma - delta - along * (pi - delta), pi - delta, delta], axis=1)

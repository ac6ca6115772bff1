"""A fitted correction to a cheaper method: a sum of smooth terms in bond lengths, angles, torsions and contacts.

Each term has a name, such as ``bond Cl-Pd``, and the energy is linear in the terms' strengths. A term that the
data file does not name has no strength, so an element that the fit has not seen gets no correction.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations, pairwise

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from scipy.special import expit

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, Neighbours, distant_pairs, neighbour_lists, ring_size
from nhc_descriptors.core.files import shipped_toml
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.engines.classical import DISTANCES, Classical
from nhc_descriptors.optimisation.internals import ANGLE, DISTANCE, TORSION

#: The elements that the fit has seen, with their contact radii in Å: Bondi's, and 1.9 for the metals.
_RADII = {1: 1.2, 6: 1.7, 7: 1.55, 8: 1.52, 9: 1.47, 14: 2.1, 16: 1.8, 17: 1.75, 35: 1.85, 46: 1.9, 53: 1.98, 79: 1.9}
#: Each contact term is a smooth step. These are its middle, from the sum of the radii, and its width, in Å.
_STEPS = {"close": (-1.0, 0.3), "touching": (-0.2, 0.3), "wide": (0.6, 0.55)}
_GROUPS = dict.fromkeys(("N", "O", "F"), "NOF") | dict.fromkeys(("S", "Cl", "Br", "I"), "SClBrI")
_STRAIGHT = math.cos(math.radians(140))

#: A term's name, its kind of coordinate, its atoms, and its coefficients in `Classical`.
_Row = tuple[str, int, tuple[int, ...], tuple[float, ...]]
_COSINE, _TWOFOLD, _THREEFOLD = (0.0, 0, 0, 1, 0, 0), (0.0, 0, 0, 0, 1, 0), (0.0, 0, 0, 0, 0, 1)


@cache
def fitted_strengths(name: str) -> dict[str, float]:
    """The strengths in kcal/mol by term, from a file in ``templates/levels``."""
    kinds = shipped_toml(f"levels/{name}.toml")
    return {f"{kind} {atoms}": value for kind, table in kinds.items() for atoms, value in table.items()}


class Terms:
    """The terms of one molecule. They follow from its bonds, so all its conformers have the same."""

    def __init__(self, geometry: Geometry, bonds: Ints) -> None:
        neighbours = neighbour_lists(len(geometry), bonds)
        rows = [*_bonded(geometry, bonds, neighbours)]
        names, kinds, atoms, coefficients = zip(*rows, strict=True)
        coordinates = np.array([[kind, *each, 0, 0][:5] for kind, each in zip(kinds, atoms, strict=True)])
        contact_names, of_curves, pairs, curves = _contacts(geometry, bonds, neighbours)
        bonded_names, self._of_coordinates = np.unique(names, return_inverse=True)
        self.names, self._of_curves = np.r_[bonded_names, contact_names], len(bonded_names) + of_curves
        self._unit = Classical(coordinates, np.array(coefficients), pairs, curves)

    def each(self, x: Floats) -> tuple[Floats, Floats]:
        """Each named term's value at unit strength, and its gradient as a row, for flat positions in bohr."""
        return self._unit.each(x, self._of_coordinates, self._of_curves[self._unit.pairs[:, 2]], len(self.names))

    def weighted(self, strengths: Mapping[str, float]) -> Classical:
        own, unit = np.array([strengths.get(name, 0.0) for name in self.names.tolist()]) / HARTREE_TO_KCAL, self._unit
        bonded, contacts = own[self._of_coordinates, None], own[self._of_curves, None]
        return Classical(unit.coordinates, unit.coefficients * bonded, unit.pairs, unit.curves * contacts)


def _joined(*labels: str) -> str:
    return "-".join(min(labels, labels[::-1]))


def _bonded(geometry: Geometry, bonds: Ints, neighbours: Neighbours) -> Iterator[_Row]:
    """Bonds give their length, angles their cosine, and torsions the cosine of two or three times their angle."""
    numbers, positions = geometry.numbers.tolist(), geometry.positions
    elements = [chemical_symbols[number] for number in numbers]
    types = [
        f"{e}{len(n)}" if e in ("C", "N", "O", "S", "Pd") else e for e, n in zip(elements, neighbours, strict=True)
    ]
    inner = [(a, b) for a, b in bonds.tolist() if min(len(neighbours[a]), len(neighbours[b])) > 1]
    rings = {frozenset(bond): size for bond in inner if (size := ring_size(neighbours, *bond))}
    # The finer types also tell the carbene carbon from other carbons, and the atoms of a ring from those outside.
    fine = ["carbene" if _is_carbene(numbers, neighbours, atom) else kind for atom, kind in enumerate(types)]

    def finely(*atoms: int) -> str:
        sizes = [rings.get(frozenset(bond), 0) for bond in pairwise(atoms)]
        place = (
            "outside rings" if not any(sizes) else "at a ring" if not all(sizes) else f"in a ring of {min(*sizes, 7)}"
        )
        return f"{_joined(*(fine[atom] for atom in atoms))} {place}"

    corners = np.array([(a, c, b) for c, around in enumerate(neighbours) for a, b in combinations(around, 2)], int)
    arms = positions[corners.reshape(-1, 3)[:, ::2]] - positions[corners.reshape(-1, 3)[:, 1:2]]
    cosines = np.prod(arms / np.linalg.norm(arms, axis=2, keepdims=True), axis=1).sum(axis=1)
    straight = set()
    for (a, centre, b), cosine in zip(corners.tolist(), cosines.tolist(), strict=True):
        # Other angles may open this far in some conformers, but only these atoms are straight in all of them.
        if cosine < _STRAIGHT and (IS_METAL[numbers[centre]] or types[centre] in ("C2", "N2")):
            straight |= {(a, centre, b), (b, centre, a)}
        kind = "straight" if (a, centre, b) in straight else "angle"
        yield f"{kind} {_joined(elements[a], types[centre], elements[b])}", ANGLE, (a, centre, b), _COSINE
        if min(numbers[a], numbers[b]) > 1:
            yield f"{kind} {finely(a, centre, b)}", ANGLE, (a, centre, b), _COSINE
    for a, b in bonds.tolist():
        stretch = (-covalent_radii[numbers[a]] - covalent_radii[numbers[b]], BOHR, 0, 0, 0, 0)
        for name in dict.fromkeys([_joined(elements[a], elements[b]), _joined(types[a], types[b]), finely(a, b)]):
            yield f"bond {name}", DISTANCE, (a, b), stretch
        for metal, donor in ((a, b), (b, a)):
            for other in neighbours[metal]:
                if IS_METAL[numbers[metal]] and (donor, metal, other) in straight:
                    name = f"bond {elements[metal]}-{elements[donor]} trans to {elements[other]}"
                    yield name, DISTANCE, (a, b), stretch
        if min(len(neighbours[a]), len(neighbours[b])) > 1:
            is_flat = all(IS_METAL[numbers[end]] or len(neighbours[end]) < 4 for end in (a, b))
            name = f"torsion {_joined(types[a], types[b])}{' in a ring' * (is_flat and frozenset((a, b)) in rings)}"
            for first in neighbours[a]:
                for last in neighbours[b]:
                    is_known = numbers[first] in _RADII and numbers[last] in _RADII
                    if is_known and len({first, a, b, last}) == 4 and not straight & {(first, a, b), (a, b, last)}:
                        yield name, TORSION, (first, a, b, last), _TWOFOLD if is_flat else _THREEFOLD


def _is_carbene(numbers: list[int], neighbours: Neighbours, atom: int) -> bool:
    """Return whether it is a ring carbon with two neighbours beside any metal."""
    around = [other for other in neighbours[atom] if not IS_METAL[numbers[other]]]
    return numbers[atom] == 6 and len(around) == 2 and bool(ring_size(neighbours, atom, around[0]))


def _contacts(geometry: Geometry, bonds: Ints, neighbours: Neighbours) -> tuple[list[str], Ints, Ints, Floats]:
    """For atoms three or more bonds apart: the terms' names, each curve's name, and `Classical`'s pairs and curves."""
    numbers = geometry.numbers.tolist()

    def group(atom: int) -> str:
        symbol, around = chemical_symbols[numbers[atom]], neighbours[atom]
        if symbol == "C":
            is_carbene = len(around) == 2 and _is_carbene(numbers, neighbours, atom)
            return "carbene" if is_carbene else "Csp3" if len(around) == 4 else "Csp2"
        if symbol in ("S", "Cl", "Br", "I") and any(IS_METAL[numbers[other]] for other in around):
            return "S(M)" if symbol == "S" else "X(M)"
        if symbol == "H" and around and numbers[around[0]] in (7, 8):
            return "H(NO)"
        return _GROUPS.get(symbol, symbol)

    def kind_of_hydrogen(atom: int) -> str:
        """GFN1-xTB's error towards a metal depends on how polar the C-H bond is."""
        around = [numbers[other] for carbon in neighbours[atom][:1] for other in neighbours[carbon]]
        if len(around) < 4:
            return "H(Csp2)"
        return "H(CX)" if set(around) - {1, 6} else "H(CH3)" if around.count(1) == 3 else "H(chain)"

    labels = [*map(group, range(len(numbers)))]
    finer = [kind_of_hydrogen(atom) if label == "H" else label for atom, label in enumerate(labels)]
    groups, of_atom = np.unique(labels + finer, return_inverse=True)
    radii = np.array([_RADII.get(number, np.nan) for number in numbers])
    pairs = distant_pairs(len(numbers), bonds, 2)
    pairs = pairs[np.isfinite(radii[pairs].sum(axis=1))]
    # A metal and a hydrogen on carbon have a second term, for that kind of hydrogen.
    again = pairs[IS_METAL[geometry.numbers[pairs]].any(axis=1) & (np.array(labels)[pairs] == "H").any(axis=1)]
    kinds, pairs = of_atom[np.vstack([pairs, again + len(numbers)])], np.vstack([pairs, again])
    codes, which = np.unique(np.sort(kinds, axis=1) @ [len(groups), 1], return_inverse=True)
    names = [f"{step} {groups[code // len(groups)]}-{groups[code % len(groups)]}" for step in _STEPS for code in codes]
    touching = radii[pairs].sum(axis=1)
    _, examples, shapes = np.unique(10 * which + touching, return_index=True, return_inverse=True)
    gaps = touching[examples, None] - BOHR * DISTANCES
    curves = np.vstack([expit((gaps + middle) / width) for middle, width in _STEPS.values()])
    of_curves = np.concatenate([which[examples] + n * len(codes) for n in range(len(_STEPS))])
    return names, of_curves, np.vstack([np.c_[pairs, shapes + n * len(examples)] for n in range(len(_STEPS))]), curves

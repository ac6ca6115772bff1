"""The search's own force field: MMFF94 for the ligand, the template for the fragment, and a fitted correction.

MMFF94 (Halgren, J. Comput. Chem. 1996, 17, 490) is simplified to harmonic bonds and angles. Charges are left out, since
they did not improve the fit. The parameters come from RDKit, for the ligand's thione, whose sulfur stands in the place
of the fragment's first atom.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numba import njit
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, distant_pairs, ring_size
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.core.vectors import angle
from nhc_descriptors.engines.force_field import Field
from nhc_descriptors.optimisation.internals import ANGLE, DISTANCE, TORSION, measure
from nhc_descriptors.structures.perception import Structure

#: The name of its correction's file in ``templates/levels``.
SEARCH_CORRECTION = "mmff-corrected"
_MDYN = 143.9325  # kcal/mol for one mdyn Å
#: A fragment's atom takes its van der Waals parameters from this molecule's atom of its element, or else its sulfur.
_STAND_INS = "CSCOCN(C)CP(C)C[Si](C)(C)C(F)(Cl)C(Br)I"
# The fragment's force constants in mdyn/Å and mdyn Å, and its torsions' barriers in kcal/mol.
_BOND, _METAL_BOND, _ANGLE, _METAL_ANGLE, _STRAIGHT_ANGLE, _FLAT_RING, _STAGGERING = 4.5, 2.0, 0.7, 0.5, 0.2, 7.0, 0.2
_HARMONIC, _FOURIER = 0, 1

#: A kind of coordinate, its four atoms, its form, and that form's three numbers in kcal/mol, Å and radians.
_Term = tuple[int, int, int, int, int, int, float, float, float]


def has_parameters(thione: Chem.Mol) -> bool:
    return bool(rdForceFieldHelpers.MMFFHasAllMoleculeParams(Chem.Mol(thione)))


class SearchField(Field):
    """``thione`` has the structure's ligand atoms in their order, and then its sulfur."""

    def __init__(self, structure: Structure, thione: Chem.Mol, strengths: Mapping[str, float]) -> None:
        super().__init__(structure.molecule, structure.bonds, strengths)
        mol = Chem.CombineMols(thione, Chem.AddHs(Chem.MolFromSmiles(_STAND_INS)))
        Chem.SanitizeMol(mol)
        mmff, cap = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol, "MMFF94s"), thione.GetNumAtoms() - 1
        terms = np.array([*_ligand_terms(structure, mol, mmff, cap), *_fragment_terms(structure, cap)])
        self._bonded = terms[:, :6].astype(np.int64), np.ascontiguousarray(terms[:, 6:])
        self._pairs = _pair_terms(structure, mol, mmff, cap)

    def uncorrected(self, x: Floats) -> tuple[float, Floats]:
        energy, gradient = _evaluate(*self._bonded, *self._pairs, x * BOHR)
        return energy / HARTREE_TO_KCAL, gradient * (BOHR / HARTREE_TO_KCAL)


def _ligand_terms(structure: Structure, mol: Chem.Mol, mmff: Any, cap: int) -> Iterator[_Term]:
    neighbours = [[other for other in around if other <= cap] for around in structure.neighbours[: cap + 1]]
    for b, around in enumerate(neighbours[:cap]):
        for c in (c for c in around if b < c < cap):
            _, stiffness, length = mmff.GetMMFFBondStretchParams(mol, b, c)
            yield DISTANCE, b, c, 0, 0, _HARMONIC, _MDYN * stiffness, length, 0.0
            for a, d in ((a, d) for a in around for d in neighbours[c] if len({a, b, c, d}) == 4):
                if found := mmff.GetMMFFTorsionParams(mol, a, b, c, d):
                    yield TORSION, a, b, c, d, _FOURIER, found[1], found[2], found[3]
        for a, c in combinations(around, 2):
            _, stiffness, opening = mmff.GetMMFFAngleBendParams(mol, a, b, c)
            yield ANGLE, a, b, c, 0, _HARMONIC, _MDYN * stiffness, math.radians(opening), 0.0
        if len(around) == 3 and (stiffness := mmff.GetMMFFOopBendParams(mol, around[0], b, *around[1:])):
            # A twofold torsion through the atom stands in for its three out-of-plane angles.
            for a, c, d in (around, around[1:] + around[:1], around[2:] + around[:2]):
                yield TORSION, a, c, b, d, _FOURIER, 0.0, 0.375 * _MDYN * max(stiffness, 0.0), 0.0


def _fragment_terms(structure: Structure, first: int) -> Iterator[_Term]:
    """The template's bonds and angles are kept."""
    neighbours, numbers = structure.neighbours, structure.geometry.numbers
    place = {atom: structure.species.position(role) for role, atom in structure.roles.items()}
    for b in range(first, len(numbers)):
        for a, c in combinations(neighbours[b], 2):
            opening = angle(place[a], place[b], place[c])
            stiffness = _STRAIGHT_ANGLE if opening > 140 else _METAL_ANGLE if IS_METAL[numbers[b]] else _ANGLE
            yield ANGLE, a, b, c, 0, _HARMONIC, _MDYN * stiffness, math.radians(opening), 0.0
        for c in (c for c in neighbours[b] if c < b):
            on_metal = IS_METAL[numbers[[b, c]]].any()
            stiffness = _MDYN * (_METAL_BOND if on_metal else _BOND)
            yield DISTANCE, b, c, 0, 0, _HARMONIC, stiffness, math.dist(place[b], place[c]), 0.0
            most = max(len(neighbours[b]), len(neighbours[c]))
            barriers = (
                (0.0, 0.0, _STAGGERING) if most == 4 else (0.0, _FLAT_RING * bool(ring_size(neighbours, b, c)), 0.0)
            )
            if c >= first and not on_metal and any(barriers):
                for a, d in ((a, d) for a in neighbours[b] for d in neighbours[c] if len({a, b, c, d}) == 4):
                    yield TORSION, a, b, c, d, _FOURIER, *barriers


def _pair_terms(structure: Structure, mol: Chem.Mol, mmff: Any, cap: int) -> tuple[Ints, Floats]:
    """Return the atoms three or more bonds apart, with each pair's radius and well depth."""
    numbers = structure.geometry.numbers
    by_element = {atom.GetAtomicNum(): atom.GetIdx() for atom in reversed([*mol.GetAtoms()][cap + 1 :])}
    stand_ins = [*range(cap), *(by_element.get(number, by_element[16]) for number in numbers[cap:].tolist())]
    _, examples, types = np.unique([*map(mmff.GetMMFFAtomType, stand_ins)], return_index=True, return_inverse=True)
    wells = np.array([[mmff.GetMMFFVdWParams(stand_ins[a], stand_ins[b])[2:] for a in examples] for b in examples])
    pairs = distant_pairs(len(numbers), structure.bonds, 2)
    return pairs, wells[*types[pairs].T]


@njit(cache=True, fastmath=True, error_model="numpy")
def _evaluate(terms: Ints, numbers: Floats, pairs: Ints, wells: Floats, x: Floats) -> tuple[float, Floats]:
    """Return the energy in kcal/mol and its gradient, for flat positions in Å."""
    energy, gradient, slope = 0.0, np.zeros(len(x)), np.empty(12)
    for n in range(len(terms)):
        value, first, second, third = measure(terms[n], x, slope), numbers[n, 0], numbers[n, 1], numbers[n, 2]
        if terms[n, 5] == _HARMONIC:
            pull = first * (value - second)
            energy += 0.5 * pull * (value - second)
        else:
            cos, sin = math.cos(value), math.sin(value)
            energy += 0.5 * (first * (1 + cos) + 2 * second * sin * sin + third * (1 + cos * (4 * cos * cos - 3)))
            pull = -0.5 * sin * (first - 4 * second * cos + third * (12 * cos * cos - 3))
        for k in range(12):
            gradient[3 * terms[n, 1 + k // 3] + k % 3] += pull * slope[k]
    for n in range(len(pairs)):
        i, j = 3 * pairs[n, 0], 3 * pairs[n, 1]
        dx, dy, dz = x[i] - x[j], x[i + 1] - x[j + 1], x[i + 2] - x[j + 2]
        r = math.sqrt(dx * dx + dy * dy + dz * dz)
        # Halgren's buffered 14-7 potential.
        scaled = r / wells[n, 0]
        inner, sixth = 1 / (scaled + 0.07), (scaled * scaled * scaled) ** 2
        outer, height = 1 / (sixth * scaled + 0.12), wells[n, 1] * (1.07 * inner) ** 7
        energy += height * (1.12 * outer - 2)
        by_scaled = -7 * height * (inner * (1.12 * outer - 2) + 1.12 * sixth * outer * outer)
        pull = by_scaled / (wells[n, 0] * r)
        for axis, arm in enumerate((dx, dy, dz)):
            gradient[i + axis] += pull * arm
            gradient[j + axis] -= pull * arm
    return energy, gradient

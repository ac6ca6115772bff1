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
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import IS_METAL, distant_pairs, ring_size
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.core.vectors import angle
from nhc_descriptors.engines.classical import DISTANCES, Classical, ClassicalSurface
from nhc_descriptors.engines.correction import Terms
from nhc_descriptors.engines.force_field import Field
from nhc_descriptors.optimisation.internals import ANGLE, DISTANCE, TORSION
from nhc_descriptors.structures.perception import Structure

#: The name of its correction's file in ``templates/levels``.
SEARCH_CORRECTION = "mmff-corrected"
_MDYN = 143.9325  # kcal/mol for one mdyn Å
#: A fragment's atom takes its van der Waals parameters from this molecule's atom of its element, or else its sulfur.
_STAND_INS = "CSCOCN(C)CP(C)C[Si](C)(C)C(F)(Cl)C(Br)I"
# The fragment's force constants in mdyn/Å and mdyn Å, and its torsions' barriers in kcal/mol.
_BOND, _METAL_BOND, _ANGLE, _METAL_ANGLE, _STRAIGHT_ANGLE, _FLAT_RING, _STAGGERING = 4.5, 2.0, 0.7, 0.5, 0.2, 7.0, 0.2
_WALL = 1.0  # Å; closer than this, a pair's repulsion rises in a straight line

#: A kind of coordinate, its four atoms, and its coefficients in `Classical`, but in kcal/mol.
_Term = tuple[float, ...]


def has_parameters(thione: Chem.Mol) -> bool:
    return bool(rdForceFieldHelpers.MMFFHasAllMoleculeParams(Chem.Mol(thione)))


class SearchField(Field):
    """``thione`` has the structure's ligand atoms in their order, and then its sulfur."""

    def __init__(self, structure: Structure, thione: Chem.Mol, strengths: Mapping[str, float]) -> None:
        super().__init__(structure.molecule, structure.bonds)
        mol = Chem.CombineMols(thione, Chem.AddHs(Chem.MolFromSmiles(_STAND_INS)))
        Chem.SanitizeMol(mol)
        mmff, cap = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol, "MMFF94s"), thione.GetNumAtoms() - 1
        terms = np.array([*_ligand_terms(structure, mol, mmff, cap), *_fragment_terms(structure, cap)])
        pairs, curves = _pair_terms(structure, mol, mmff, cap)
        own = Classical(terms[:, :5].astype(np.int64), terms[:, 5:] / HARTREE_TO_KCAL, pairs, curves / HARTREE_TO_KCAL)
        self._surface = ClassicalSurface(own + Terms(structure.geometry, structure.bonds).weighted(strengths))

    def surface(self, x: Floats) -> tuple[float, Floats]:
        return self._surface(x)


def _bond(a: int, b: int, stiffness: float, length: float) -> _Term:
    return DISTANCE, a, b, 0, 0, *_harmonic(stiffness * BOHR**2, length / BOHR)


def _angle(a: int, b: int, c: int, stiffness: float, degrees: float) -> _Term:
    return ANGLE, a, b, c, 0, *_harmonic(stiffness, math.radians(degrees))


def _harmonic(stiffness: float, rest: float) -> _Term:
    half = _MDYN * stiffness / 2
    return half * rest**2, -2 * half * rest, half, 0.0, 0.0, 0.0


def _torsion(atoms: tuple[int, ...], onefold: float, twofold: float, threefold: float) -> _Term:
    return TORSION, *atoms, (onefold + twofold + threefold) / 2, 0.0, 0.0, onefold / 2, -twofold / 2, threefold / 2


def _ligand_terms(structure: Structure, mol: Chem.Mol, mmff: Any, cap: int) -> Iterator[_Term]:
    neighbours = [[other for other in around if other <= cap] for around in structure.neighbours[: cap + 1]]
    for b, around in enumerate(neighbours[:cap]):
        for c in (c for c in around if b < c < cap):
            _, stiffness, length = mmff.GetMMFFBondStretchParams(mol, b, c)
            yield _bond(b, c, stiffness, length)
            for a, d in ((a, d) for a in around for d in neighbours[c] if len({a, b, c, d}) == 4):
                if found := mmff.GetMMFFTorsionParams(mol, a, b, c, d):
                    yield _torsion((a, b, c, d), *found[1:])
        for a, c in combinations(around, 2):
            _, stiffness, opening = mmff.GetMMFFAngleBendParams(mol, a, b, c)
            yield _angle(a, b, c, stiffness, opening)
        if len(around) == 3 and (stiffness := mmff.GetMMFFOopBendParams(mol, around[0], b, *around[1:])):
            # A twofold torsion through the atom stands in for its three out-of-plane angles.
            for a, c, d in (around, around[1:] + around[:1], around[2:] + around[:2]):
                yield _torsion((a, c, b, d), 0.0, 0.375 * _MDYN * max(stiffness, 0.0), 0.0)


def _fragment_terms(structure: Structure, first: int) -> Iterator[_Term]:
    """The template's bonds and angles are kept."""
    neighbours, numbers = structure.neighbours, structure.geometry.numbers
    place = {atom: structure.species.position(role) for role, atom in structure.roles.items()}
    for b in range(first, len(numbers)):
        for a, c in combinations(neighbours[b], 2):
            opening = angle(place[a], place[b], place[c])
            stiffness = _STRAIGHT_ANGLE if opening > 140 else _METAL_ANGLE if IS_METAL[numbers[b]] else _ANGLE
            yield _angle(a, b, c, stiffness, opening)
        for c in (c for c in neighbours[b] if c < b):
            on_metal = IS_METAL[numbers[[b, c]]].any()
            yield _bond(b, c, _METAL_BOND if on_metal else _BOND, math.dist(place[b], place[c]))
            most = max(len(neighbours[b]), len(neighbours[c]))
            barriers = (
                (0.0, 0.0, _STAGGERING) if most == 4 else (0.0, _FLAT_RING * bool(ring_size(neighbours, b, c)), 0.0)
            )
            if c >= first and not on_metal and any(barriers):
                for a, d in ((a, d) for a in neighbours[b] for d in neighbours[c] if len({a, b, c, d}) == 4):
                    yield _torsion((a, b, c, d), *barriers)


def _pair_terms(structure: Structure, mol: Chem.Mol, mmff: Any, cap: int) -> tuple[Ints, Floats]:
    """Return the atoms three or more bonds apart, and their curves of Halgren's buffered 14-7 potential."""
    numbers = structure.geometry.numbers
    by_element = {atom.GetAtomicNum(): atom.GetIdx() for atom in reversed([*mol.GetAtoms()][cap + 1 :])}
    stand_ins = [*range(cap), *(by_element.get(number, by_element[16]) for number in numbers[cap:].tolist())]
    _, examples, types = np.unique([*map(mmff.GetMMFFAtomType, stand_ins)], return_index=True, return_inverse=True)
    wells = np.array([[mmff.GetMMFFVdWParams(stand_ins[a], stand_ins[b])[2:] for a in examples] for b in examples])
    pairs = distant_pairs(len(numbers), structure.bonds, 2)
    radii, depths = wells.reshape(-1, 2, 1).transpose(1, 0, 2)
    scaled, inside = np.maximum(BOHR * DISTANCES, _WALL) / radii, np.maximum(_WALL - BOHR * DISTANCES, 0)
    curves = depths * (1.07 / (scaled + 0.07)) ** 7 * (1.12 / (scaled**7 + 0.12) - 2) * (1 + 5.5 * inside)
    return np.c_[pairs, types[pairs] @ [len(examples), 1]], curves

"""The NHC in a bare geometry or a crystal: a free carbene, an azolium ion or any metal complex."""

from collections.abc import Collection
from functools import partial

import numpy as np
from rdkit import Chem, rdBase

from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.bonds import IS_METAL, Neighbours, all_bonds, neighbour_lists, reachable, ring_size
from nhc_descriptors.core.crystals import Crystal, CrystalMolecule
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.vectors import angles_around
from nhc_descriptors.ligands.carbene import carbene_at
from nhc_descriptors.ligands.sites import (
    RING_SIZES,
    SATURATED_DEGREE,
    Site,
    no_site,
    the_one_carbene,
    without_metal_bonds,
)

_LEAST_ANGLE_SUM = {2: 145.0, 3: 342.0}  # degrees at a carbon, by its number of neighbours


class MissingHydrogenError(InputError):
    """The coordinates leave out hydrogen atoms of the ligand."""


def carbene_candidates(geometry: Geometry, neighbours: Neighbours) -> list[int]:
    """Ring carbons with two neighbours, metals aside, of which one is a substituted nitrogen."""
    return [
        atom
        for atom, around in enumerate(neighbours)
        if geometry.numbers[atom] == 6 and len(around) == 2 and _in_ring_beside_nitrogen(geometry, neighbours, atom)
    ]


def adduct_bonds(geometry: Geometry, neighbours: Neighbours, elements: Collection[int]) -> list[tuple[int, int]]:
    """Return each bond from a ring carbon to an atom of these elements, without which that carbon is a carbene."""
    return [
        (atom, partner)
        for atom, around in enumerate(neighbours)
        if geometry.numbers[atom] == 6 and len(around) == 3
        for partner in around
        if geometry.numbers[partner] in elements
        and not ring_size(neighbours, atom, partner)
        and all(len(neighbours[n]) >= SATURATED_DEGREE.get(geometry.numbers[n], 0) for n in around if n != partner)
        and _in_ring_beside_nitrogen(geometry, neighbours, atom)
    ]


def carbene_from_geometry(geometry: Geometry, bonds: Ints | None = None) -> str:
    """Return the canonical carbene SMILES, with the stereochemistry that the coordinates show.

    Without ``bonds``, they are read from the distances.
    """
    return _carbene_among([_Piece(geometry, bonds)])


def carbene_from_crystal(crystal: Crystal) -> str:
    """Return the one NHC of a crystal, whatever its copies, solvent and counter-ions."""
    return _carbene_among([_CrystalPiece(crystal, each) for each in crystal.molecules(through_metals=False)])


class _Piece:
    """Atoms with their bonds. ``neighbours`` leaves out the bonds to metals."""

    def __init__(self, geometry: Geometry, bonds: Ints | None = None) -> None:
        bonds = all_bonds(geometry) if bonds is None else bonds
        self.geometry, self.bonds = geometry, bonds[(geometry.numbers[bonds] > 0).all(axis=1)]
        self.neighbours = neighbour_lists(
            len(geometry), self.bonds[~IS_METAL[geometry.numbers[self.bonds]].any(axis=1)]
        )

    def label(self, atom: int) -> str:
        return self.geometry.label(atom)

    def sites(self, first: int) -> list[Site]:
        """The ligands' atoms are counted from ``first``, which tells them from those of other pieces."""
        carbenes = carbene_candidates(self.geometry, self.neighbours)
        salts = [
            atom
            for atom, _ in adduct_bonds(self.geometry, self.neighbours, [1])
            if np.count_nonzero(self.geometry.numbers[self.neighbours[atom]] == 1) == 1
        ]
        return [
            Site(tuple(first + n for n in reachable(self.neighbours, [atom])), atom in salts, partial(self.read, atom))
            for atom in carbenes + salts
        ]

    def read(self, site: int) -> str:
        donors = self.bonds[IS_METAL[self.geometry.numbers[self.bonds]].any(axis=1)]
        for atom in reachable(self.neighbours, [site]):
            if atom != site and atom not in donors and _lacks_hydrogen(self.geometry, self.neighbours, atom):
                raise MissingHydrogenError(f"{self.label(atom)} lacks a hydrogen atom; add it, or give the SMILES")
        return carbene_at(self.skeleton(), site, from_coordinates=True)

    def skeleton(self) -> Chem.Mol:
        mol = Chem.RWMol()
        for number in self.geometry.numbers.tolist():
            mol.GetAtomWithIdx(mol.AddAtom(Chem.Atom(number))).SetNoImplicit(True)
        for a, b in self.bonds.tolist():
            mol.AddBond(a, b, Chem.BondType.SINGLE)
        conformer = Chem.Conformer(len(self.geometry))
        conformer.SetPositions(np.ascontiguousarray(self.geometry.positions, dtype=np.float64))
        mol.AddConformer(conformer)
        mol.UpdatePropertyCache(strict=False)
        return mol


class _CrystalPiece(_Piece):
    def __init__(self, crystal: Crystal, molecule: CrystalMolecule) -> None:
        super().__init__(molecule.geometry)
        self.crystal, self.molecule = crystal, molecule

    def label(self, atom: int) -> str:
        return self.crystal.labels[self.molecule.sites[atom]]

    def read(self, site: int) -> str:
        self.crystal.check_order(self.molecule)
        return super().read(site)


def _carbene_among(pieces: list[_Piece]) -> str:
    numbers = np.array([number for piece in pieces for number in piece.geometry.numbers])
    starts = np.cumsum([0, *(len(piece.geometry) for piece in pieces)]).tolist()
    sites = [site for piece, first in zip(pieces, starts, strict=False) for site in piece.sites(first)]
    # Solvent is often refined without hydrogens, and its bare carbons would pass for carbenes.
    sites = [site for site in sites if 1 in numbers[list(site.ligand)]] or sites
    if len(sites) > 1 and 1 not in numbers:
        raise MissingHydrogenError("the structure has no hydrogen atoms; add them, or give the SMILES")
    with rdBase.BlockLogs():
        if sites:
            return the_one_carbene(sites)
        everything = Chem.RWMol()
        for piece in pieces:
            everything.InsertMol(piece.skeleton())
        everything.UpdatePropertyCache(strict=False)
        raise no_site(without_metal_bonds(everything))


def _in_ring_beside_nitrogen(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    return any(
        geometry.numbers[nitrogen] == 7
        and len(neighbours[nitrogen]) == 3
        and ring_size(neighbours, atom, nitrogen) in RING_SIZES
        for nitrogen in neighbours[atom]
    )


def _lacks_hydrogen(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    """A bent carbon with two neighbours, or a pyramidal one with three, would pass for a multiple bond."""
    x, around = geometry.positions, neighbours[atom]
    if geometry.numbers[atom] != 6 or len(around) not in _LEAST_ANGLE_SUM:
        return False
    return sum(angles_around(x[atom], x[around])) < _LEAST_ANGLE_SUM[len(around)]

"""Whole molecules from a crystal, across cell faces and symmetry elements."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from ase import Atoms

from nhc_descriptors.core.arrays import Floats, Ints, Mask
from nhc_descriptors.core.bonds import IS_METAL, bond_limits, overfilled_atoms, reachable
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import MAX_ATOMS, Geometry

MAX_CELL_ATOMS = 200_000
_OVERLAP = np.array([1.0, 0.7, 1.2])  # Å, by the number of hydrogens in the pair
_SAME_PLACE = 0.5  # Å; an atom on a symmetry element meets its own image
_LEAST_CELL_WIDTH = 1.5  # Å
_LEAST_VOLUME = 4.0  # Å³ for each atom; diamond has 5.7


def overlap(first: Ints, second: Ints, distances: Floats) -> bool:
    """Say whether two sets of elements come too close to be there at the same time."""
    return bool((distances < _OVERLAP[1 * (first[:, None] == 1) + (second == 1)]).any())


class _Image(NamedTuple):
    """A site, moved by a 4 x 4 operation on fractional coordinates."""

    site: int
    operation: Floats


@dataclass(frozen=True, eq=False)
class CrystalMolecule:
    """``sites`` gives each atom's place in the file's list, and ``copies`` counts each site's images from 1."""

    geometry: Geometry
    sites: list[int]
    copies: list[int]


@dataclass(frozen=True, eq=False)
class Crystal:
    """The sites in the order of the file. ``cell`` has the axes as rows, in Å.

    ``present`` leaves out dummy sites and the minor parts of a disorder. ``partial`` marks the sites that are at most
    half occupied, and ``astride`` those of a part that is disordered about a symmetry element.
    """

    name: str
    cell: Floats
    operations: Floats
    labels: list[str]
    numbers: Ints
    fractions: Floats
    present: Mask
    partial: Mask
    astride: Mask

    @classmethod
    def from_atoms(cls, atoms: Atoms) -> Self | None:
        """Return None unless the atoms lie in a true periodic cell. Many PDB files hold a dummy cell of 1 Å."""
        if not atoms.pbc.all() or not atoms.cell.volume >= _LEAST_VOLUME * max(len(atoms), 1):
            return None
        geometry, nowhere = Geometry.from_atoms(atoms), np.zeros(len(atoms), dtype=bool)
        labels, fractions = [*map(geometry.label, range(len(atoms)))], atoms.get_scaled_positions(wrap=False)
        return cls(
            "", atoms.cell.array, np.eye(4)[None], labels, geometry.numbers, fractions, ~nowhere, nowhere, nowhere
        )

    def __len__(self) -> int:
        return len(self.labels)

    def molecule_at(self, site: int) -> CrystalMolecule:
        """Return the molecule that holds a site, with all the ligands of its metals."""
        if not self.present[site]:
            raise InputError(f"{self.labels[site]} is a dummy site or in the minor part of a disorder; choose another")
        molecule = self._grown(site, through_metals=True)
        if molecule is None:
            raise InputError(
                f"{self.labels[site]} is part of an endless chain or network; save the atoms to measure as an XYZ file"
            )
        self.check_order(molecule)
        return molecule

    def check_order(self, molecule: CrystalMolecule) -> None:
        """Refuse a molecule that still holds two parts of a disorder at once."""
        if crowded := overfilled_atoms(molecule.geometry):
            raise InputError(
                f"{self.labels[molecule.sites[crowded[0]]]} has too many neighbours, as in a disorder whose parts are "
                "not marked; give the parts disorder groups in the CIF, or save one part as an XYZ file"
            )

    def molecules(self, through_metals: bool = True) -> list[CrystalMolecule]:
        """Return one copy of each molecule that is no endless network.

        Without ``through_metals``, each ligand counts as a molecule, and comes with the metal atoms that it binds.
        """
        found, left = [], self.present & (through_metals | ~IS_METAL[self.numbers])
        neighbours, blocked = [[site for site, _ in each] for each in self._bonded], set(np.flatnonzero(~left).tolist())
        while left.any():
            start = int(left.argmax())
            if molecule := self._grown(start, through_metals):
                found.append(molecule)
            left[reachable(neighbours, [start], blocked)] = False
        return found

    def _grown(self, start: int, through_metals: bool) -> CrystalMolecule | None:
        """Follow the bonds from a site. An endless network gives None."""
        placed: dict[int, list[tuple[Floats, Floats]]] = {}
        uncertain, uncertain_places = np.empty(0, dtype=np.int64), np.empty((0, 3))
        copies: Counter[int] = Counter()
        waiting = [_Image(start, np.eye(4))]
        while waiting:
            # Sites with the fewest copies come first, so that each copy of a ligand is one connected piece.
            image = waiting.pop(min(range(len(waiting)), key=lambda n: copies[waiting[n].site]))
            is_end = not through_metals and IS_METAL[self.numbers[image.site]]
            here, earlier = self._position(image), placed.get(image.site, [])
            if any(np.linalg.norm(here - there) < _SAME_PLACE for there, _ in earlier):
                continue
            if not is_end and any(_is_translation(image.operation - other) for _, other in earlier):
                return None
            piece = self._piece(image)
            places = np.array([*map(self._position, piece)])
            if self.partial[image.site] or self.astride[image.site]:
                numbers = self.numbers[[site for site, _ in piece]]
                if overlap(numbers, uncertain, np.linalg.norm(places[:, None] - uncertain_places, axis=2)):
                    continue
                uncertain, uncertain_places = np.r_[uncertain, numbers], np.vstack([uncertain_places, places])
            for (site, operation), place in zip(piece, places, strict=True):
                placed.setdefault(site, []).append((place, operation))
                copies[site] += 1
                waiting += [
                    _Image(other, operation @ step)
                    for other, step in ([] if is_end else self._bonded[site])
                    if not (self.astride[site] and self.astride[other])
                ]
            if copies.total() > MAX_ATOMS:
                raise InputError(f"a molecule has more than the limit of {MAX_ATOMS} atoms")
        order = sorted((copy, site) for site in placed for copy in range(copies[site]))
        sites = [site for _, site in order]
        positions = np.array([placed[site][copy][0] for copy, site in order])
        return CrystalMolecule(Geometry(self.numbers[sites], positions), sites, [copy + 1 for copy, _ in order])

    def _piece(self, image: _Image) -> list[_Image]:
        """A part astride a symmetry element overlaps its own image, so it is taken whole, as the file lists it."""
        sites = [image.site]
        for site in sites if self.astride[image.site] else ():
            sites += [
                other
                for other, step in self._bonded[site]
                if self.astride[other] and other not in sites and _is_identity(step)
            ]
        return [_Image(site, image.operation) for site in sites]

    def _position(self, image: _Image) -> Floats:
        return (image.operation[:3, :3] @ self.fractions[image.site] + image.operation[:3, 3]) @ self.cell

    @cached_property
    def _bonded(self) -> list[list[_Image]]:
        """The images that each listed site is bonded to, with the listed sites first."""
        from scipy.spatial import KDTree

        sites = np.flatnonzero(self.present)
        widths = 1 / np.linalg.norm(np.linalg.inv(self.cell), axis=0)
        if len(sites) * len(self.operations) > MAX_CELL_ATOMS:
            raise InputError(f"the cell holds more than the limit of {MAX_CELL_ATOMS:,} atoms")
        if widths.min() < _LEAST_CELL_WIDTH:
            raise InputError(f"the cell is only {widths.min():.2f} Å wide; check its lengths and angles")
        elements = np.unique(self.numbers[sites])
        reach = bond_limits(elements[:, None], elements).max()
        moved = (
            np.einsum("oij,sj->osi", self.operations[:, :3, :3], self.fractions[sites])
            + self.operations[:, None, :3, 3]
        )
        # Every image in the cell, and in a skin around it that is as thick as the longest bond.
        skin, images = reach / widths, []
        for cells in product(*(range(-n, n + 1) for n in np.ceil(skin).astype(int))):
            inside = np.argwhere((np.abs(moved % 1 + cells - 0.5) <= 0.5 + skin).all(axis=2))
            images.append(np.column_stack([inside, cells - np.floor(moved[tuple(inside.T)])]).astype(np.int64))
        operation_of, site_of, shifts = (table := np.vstack(images))[:, 0], table[:, 1], table[:, 2:]
        tree = KDTree((moved[operation_of, site_of] + shifts) @ self.cell)
        bonded: list[list[_Image]] = [[] for _ in range(len(self))]
        for site in sites:
            home = np.floor(self.fractions[site])
            here = (self.fractions[site] - home) @ self.cell
            near = np.array(tree.query_ball_point(here, reach, return_sorted=True), dtype=np.int64)
            lengths, others = np.linalg.norm(tree.data[near] - here, axis=1), sites[site_of[near]]
            is_bond = lengths < bond_limits(self.numbers[site], self.numbers[others])
            for n in near[is_bond & ((others != site) | (lengths > _SAME_PLACE))]:
                step = self.operations[operation_of[n]].copy()
                step[:3, 3] += shifts[n] + home
                bonded[site].append(_Image(int(sites[site_of[n]]), step))
            bonded[site].sort(key=lambda image: not _is_identity(image.operation))
        return bonded


def _is_translation(difference: Floats) -> bool:
    """Say whether two operations with this difference are the same but for a shift by whole cells."""
    return bool(np.abs(difference[:3, :3]).max() < 1e-6 and np.abs(difference - np.rint(difference)).max() < 1e-6)


def _is_identity(operation: Floats) -> bool:
    return bool(np.abs(operation - np.eye(4)).max() < 1e-6)

"""The ligand, the species and each atom's role, from a bare geometry in any atom order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ase.data import covalent_radii

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import Neighbours, bonds_away, covalent_bonds, neighbour_lists, reachable
from nhc_descriptors.core.errors import StructureError
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.vectors import angle, axial_frame, local_frame, unit
from nhc_descriptors.ligands.from_geometry import adduct_bonds, carbene_candidates, carbene_from_geometry
from nhc_descriptors.structures.species import Species

_METAL_BOND_SLACK = 0.35  # Å beyond the covalent radii: Pd-S holds to 2.79 Å
_CUSTOMARY_DISTANCE = 2.0  # Å
_ANGLE_SLACK = 35.0  # degrees from the template; cis and trans are 90 apart


@dataclass(frozen=True, eq=False)
class Structure:
    """A geometry that is understood.

    ``roles`` holds single atoms: the core's ``C2``, ``N1``, ``N3``, ``C4`` and ``C5``, and the species'.
    ``wingtips`` holds the substituent atoms on ``N1`` and ``N3``: none on a sulfur, two on a CAAC's carbon.
    """

    geometry: Geometry
    species: Species
    bonds: Ints
    ligand_atoms: list[int]
    roles: dict[str, int]
    wingtips: dict[str, list[int]]

    @cached_property
    def neighbours(self) -> Neighbours:
        return neighbour_lists(len(self.geometry), self.bonds)

    @cached_property
    def smiles(self) -> str:
        """The ligand's canonical SMILES."""
        return carbene_from_geometry(self.geometry.subset(self.ligand_atoms))

    @property
    def molecule(self) -> Molecule:
        return self.species.molecule(self.geometry)

    def position(self, role: str) -> Floats:
        return self.geometry.positions[self.roles[role]]

    def core_frame(self) -> Floats:
        """Axes at C2 as rows: N to N, the ring's normal, the lone pair."""
        return local_frame(self.position("N1"), self.position("C2"), self.position("N3"))

    def binding_site(self) -> tuple[Floats, Floats]:
        """The customary centre of a buried volume, 2.00 Å from C2, and axes there with z away from the ligand."""
        across, _, axis = self.core_frame()
        if self.species.metal:
            axis = unit(self.position(self.species.metal) - self.position("C2"))
        return self.position("C2") + _CUSTOMARY_DISTANCE * axis, axial_frame(axis, across)

    def reduced_to(self, species: Species) -> Geometry:
        """The geometry without the atoms that ``species`` lacks."""
        return self.geometry.subset(self.ligand_atoms + [self.roles[atom.role] for atom in species.atoms])


def perceive(geometry: Geometry, among: Sequence[Species]) -> Structure:
    """Understand a geometry, or raise a `StructureError` that says why it is none of these species.

    Species that differ only in their charge or spin look alike, so the first of them is taken.
    """
    bonds = covalent_bonds(geometry)
    neighbours = neighbour_lists(len(geometry), bonds)
    sites, in_ligand = _carbene_sites(geometry, neighbours, among)
    ligand = reachable(in_ligand, sites)
    core, wingtips = _core_roles(in_ligand, sites[0]) if sites else ({}, {})
    rest = sorted(set(range(len(geometry))) - set(ligand))
    elements = sorted(geometry.numbers[rest].tolist())
    fits = [
        (species, roles)
        for species in among
        if species.holds_ligand == bool(sites) and species.elements == elements
        for roles in _assignments(geometry, neighbours, species, rest, core)
    ]
    if not fits:
        others = geometry.subset(rest).to_atoms().get_chemical_formula()
        raise StructureError(
            f"the atoms beside the carbene ({others}) are not those of a known species, or a bond has changed"
            if sites
            else "no carbene carbon: none with two ring neighbours, one a substituted nitrogen"
        )
    # Only the donors enter the angles, so one assignment for each choice of them will do.
    choices = {(fit[0].name, *(fit[1][donor] for donor in fit[0].donors)): fit for fit in reversed(fits)}
    species, roles = min(reversed(choices.values()), key=lambda fit: _misfit(geometry, *fit))
    _check_coordination(geometry, species, roles)
    to_metal = np.array([sorted((roles[species.metal or ""], roles[donor])) for donor in species.donors])
    bonds = np.vstack([bonds, to_metal.reshape(-1, 2)]).astype(np.int64)
    return Structure(geometry, species, bonds, ligand, roles, wingtips)


def as_species(geometry: Geometry, species: Species) -> Structure:
    """Understand a geometry that should be of this species, or raise a `StructureError` that says what it is."""
    structure = perceive(geometry, species.isomers)
    if structure.species.name != species.name:
        raise StructureError(f"{species.formula} turned into {structure.species.formula}")
    return structure


def perceive_each(geometries: Iterable[Geometry], species: Species) -> Iterator[tuple[Structure, Geometry]]:
    """Yield each of one species' conformers, after the structure of the first that has its atom order."""
    known: dict[bytes, Structure] = {}
    for geometry in geometries:
        order = geometry.numbers.tobytes() + covalent_bonds(geometry).tobytes()
        if order not in known:
            known[order] = perceive(geometry, species.isomers)
        yield known[order], geometry


def _carbene_sites(
    geometry: Geometry, neighbours: Neighbours, among: Sequence[Species]
) -> tuple[list[int], Neighbours]:
    """Return the carbene carbon, if there is one, and the neighbours without its bond to any nonmetal fragment."""
    sites = carbene_candidates(geometry, neighbours)
    partners = {each.atoms[0].number for each in among if each.holds_ligand and each.atoms and not each.metal}
    if partners and not sites:
        neighbours, adducts = [list(around) for around in neighbours], adduct_bonds(geometry, neighbours, partners)
        for site, partner in adducts:
            sites.append(site)
            neighbours[site].remove(partner)
    if len(sites) > 1:
        raise StructureError(f"{len(sites)} carbene carbons ({', '.join(map(geometry.label, sites))})")
    return sites, neighbours


def _core_roles(neighbours: Neighbours, carbene: int) -> tuple[dict[str, int], dict[str, list[int]]]:
    """C5 and C4 are the ring atoms next to N1 and N3, so an expanded ring's middle has no role."""
    n1, n3 = neighbours[carbene]
    core, wingtips = {"C2": carbene, "N1": n1, "N3": n3}, {}
    for role, backbone, here, across in (("N1", "C5", n1, n3), ("N3", "C4", n3, n1)):
        steps = bonds_away(neighbours, [across], {carbene, here})
        around = [atom for atom in neighbours[here] if atom != carbene]
        core[backbone] = min(around, key=lambda atom: steps.get(atom, len(neighbours)))
        wingtips[role] = [atom for atom in around if atom != core[backbone]]
    return core, wingtips


def _assignments(
    geometry: Geometry, neighbours: Neighbours, species: Species, free: list[int], roles: dict[str, int]
) -> Iterator[dict[str, int]]:
    """Every way to give the template's remaining roles to the free atoms, bond by bond."""
    atom = next((atom for atom in species.atoms if atom.role not in roles), None)
    if atom is None:
        yield roles
        return
    covalent = sum(atom.role in bond and species.metal not in bond for bond in species.bonds)
    anywhere = atom.bonded_to is None or species.metal in (atom.role, atom.bonded_to)
    for index in free:
        if (
            geometry.numbers[index] == atom.number
            and len(neighbours[index]) == covalent
            and (anywhere or index in neighbours[roles[atom.bonded_to or ""]])
        ):
            others = [other for other in free if other != index]
            yield from _assignments(geometry, neighbours, species, others, roles | {atom.role: index})
            if atom.site is None and covalent == 1 and not anywhere:
                return  # nothing tells such atoms apart, so one order will do


def _angle_errors(geometry: Geometry, species: Species, roles: dict[str, int]) -> Iterator[tuple[float, str]]:
    for corner, wanted in species.metal_angles.items():
        found = angle(*(geometry.positions[roles[role]] for role in corner))
        yield abs(found - wanted), f"{'-'.join(corner)} is {found:.0f}°, not about {wanted:.0f}°"


def _misfit(geometry: Geometry, species: Species, roles: dict[str, int]) -> float:
    return sum(error**2 for error, _ in _angle_errors(geometry, species, roles))


def _check_coordination(geometry: Geometry, species: Species, roles: dict[str, int]) -> None:
    if species.metal is None:
        return
    metal = roles[species.metal]
    lengths = np.linalg.norm(geometry.positions - geometry.positions[metal], axis=1)
    stretch = lengths - covalent_radii[geometry.numbers] - covalent_radii[geometry.numbers[metal]]
    for donor in species.donors:
        if stretch[roles[donor]] > _METAL_BOND_SLACK:
            raise StructureError(f"the {species.metal}-{donor} bond is broken ({lengths[roles[donor]]:.2f} Å)")
    error, description = max(_angle_errors(geometry, species, roles), default=(0.0, ""))
    if error > _ANGLE_SLACK:
        raise StructureError(f"not {species.formula}: {description}")
    stretch[[metal, *(roles[donor] for donor in species.donors)]] = np.inf
    nearest = int(np.argmin(stretch))
    if stretch[nearest] < (-0.2 if species.open_site else 0.2):
        raise StructureError(
            f"{geometry.label(nearest)} is {lengths[nearest]:.2f} Å from {species.metal}, a new bond or a clash"
        )

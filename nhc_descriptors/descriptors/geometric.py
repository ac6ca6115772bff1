"""Geometric descriptors: lengths, angles and torsions around the core and the metal."""

import math
from functools import partial

import numpy as np
from ase.data import covalent_radii

from nhc_descriptors.core.column import at_site
from nhc_descriptors.core.vectors import angle, angles_around, unsigned_torsion
from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values
from nhc_descriptors.descriptors.sites import Site, path_sites
from nhc_descriptors.structures.perception import Structure

_Geometric = partial(Quantity, geometric=True)
QUANTITIES = (
    _Geometric("distance", "Å", "Bond length"),
    _Geometric("angle", "°", "Bond angle"),
    _Geometric("torsion", "°", "Torsion, as the angle between its two planes", "folded to 0-90"),
    _Geometric("wingtip_twist", "°", "Turn of the wingtip's next atoms out of the core's plane", "folded to 0-90"),
    _Geometric("pyramidalisation", "°", "360 less the three angles at the atom"),
    _Geometric("tau4", "", "Yang's index: 0 square planar, 1 tetrahedral"),
    _Geometric("plane_deviation", "Å", "RMS distance of the metal and its donors from their best plane"),
    _Geometric("nearest_hydrogen", "Å", "Distance from the metal to the NHC's nearest hydrogen"),
    _Geometric("nearest_heavy_atom", "Å", "Distance from the metal to the nearest heavy atom beyond C2 and N"),
    _Geometric("open_site_contact", "", "1 if the NHC has an agostic, arene or donor contact to the metal, else 0"),
)
_CONTACT_SLACK = 0.6  # Å beyond the covalent radii: 2.30 to hydrogen, 2.75 to carbon
_WINGTIP_BONDS = Site("R", (("C2", "N1", "R1"), ("C2", "N3", "R3")))


def values(sample: Sample) -> Values:
    structure = sample.structure
    x, species = structure.geometry.positions, structure.species
    for site in path_sites(species, 2):
        yield from site.values("distance", structure, lambda a, b: math.dist(x[a], x[b]))
    for site in path_sites(species, 3):
        yield from site.values("angle", structure, lambda *atoms: angle(*x[list(atoms)]))

    def between_planes(*atoms: int) -> float:
        return 90 - abs(90 - unsigned_torsion(*x[list(atoms)]))

    for site in path_sites(species, 4):
        if not _has_straight_angle(structure, site):
            yield from site.values("torsion", structure, between_planes)
    twists = [
        between_planes(c2, n, r, beyond)
        for c2, n, r in _WINGTIP_BONDS.atoms(structure)
        for beyond in _heaviest_first_shell(structure, r, n)
    ]
    yield from _WINGTIP_BONDS.summary("wingtip_twist", twists)
    for site in path_sites(species, 1):
        in_template = sum(site.paths[0][0] in bond for bond in species.bonds)
        if site.name == "N" or (site.name, in_template) in (("S", 3), ("C2", 1)):
            three_bonds = [atom for (atom,) in site.atoms(structure) if len(structure.neighbours[atom]) == 3]
            yield from site.summary("pyramidalisation", [360 - sum(_angles_at(structure, a)) for a in three_bonds])
    if species.metal:
        yield from _around_metal(structure, species.metal)


def _has_straight_angle(structure: Structure, site: Site) -> bool:
    """A torsion through two trans donors, or along a carbonyl, has no meaning."""
    species, path = structure.species, site.paths[0]
    corners = [corner for corner in (path[:3], path[1:]) if any(atom.role == corner[1] for atom in species.atoms)]
    return any(angle(*map(species.position, corner)) > 150 for corner in corners)


def _heaviest_first_shell(structure: Structure, atom: int, inner: int) -> list[int]:
    """The atom's outer neighbours: the heavy ones, or on a methyl the hydrogens."""
    outer = [other for other in structure.neighbours[atom] if other != inner]
    return [other for other in outer if structure.geometry.numbers[other] > 1] or outer


def _angles_at(structure: Structure, atom: int) -> list[float]:
    x = structure.geometry.positions
    return angles_around(x[atom], x[structure.neighbours[atom]])


def _around_metal(structure: Structure, name: str) -> Values:
    x, numbers, metal = structure.geometry.positions, structure.geometry.numbers, structure.roles[name]
    donors = structure.neighbours[metal]
    if len(donors) == 4:
        yield at_site("tau4", name), (360 - sum(sorted(_angles_at(structure, metal))[-2:])) / 141
    if len(donors) > 2:
        plane = x[[metal, *donors]]
        yield (
            at_site("plane_deviation", name),
            np.linalg.svd(plane - plane.mean(axis=0))[1][2] / math.sqrt(len(plane)),
        )
    outer = np.setdiff1d(structure.ligand_atoms, [structure.roles[role] for role in ("C2", "N1", "N3")])
    lengths = np.linalg.norm(x[outer] - x[metal], axis=1)
    for quantity, chosen in (("nearest_hydrogen", numbers[outer] == 1), ("nearest_heavy_atom", numbers[outer] > 1)):
        yield at_site(quantity, name), min(lengths[chosen], default=math.nan)
    if structure.species.open_site:
        touching = outer[lengths < covalent_radii[numbers[outer]] + covalent_radii[numbers[metal]] + _CONTACT_SLACK]
        yield at_site("open_site_contact", name), float(len(touching) > 0)

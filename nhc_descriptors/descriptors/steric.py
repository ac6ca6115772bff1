"""Steric descriptors: buried volumes, Sterimol, cone angle, surface area and dispersion."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from nhc_descriptors.core.column import at_site
from nhc_descriptors.descriptors.quantities import Sample, Values
from nhc_descriptors.descriptors.sites import pair_sites, path_sites
from nhc_descriptors.sterics.buried_volume import buried_octants
from nhc_descriptors.sterics.cone_angle import cone_angle
from nhc_descriptors.sterics.conventions import DBSTEP, SAMBVCA, require_radii
from nhc_descriptors.sterics.d3 import d3_coefficients
from nhc_descriptors.sterics.elements import tabulated
from nhc_descriptors.sterics.sterimol import Sterimol, sterimol
from nhc_descriptors.sterics.surface import dispersion_potential, surface
from nhc_descriptors.structures.perception import Structure

_CUSTOMARY_SPHERE, _PROBE = 3.5, 1.4  # Å


def values(sample: Sample, sphere_radii: Sequence[float]) -> Values:
    yield from _on_each_site(sample.structure, sphere_radii)
    yield from _from_the_metal(sample.structure)
    yield from _surfaces(sample.structure)


def _on_each_site(structure: Structure, sphere_radii: Sequence[float]) -> Values:
    x, numbers = structure.geometry.positions, structure.geometry.numbers
    radii, frame = require_radii(numbers, DBSTEP.radii(numbers)), structure.core_frame()
    for site in path_sites(structure.species, 1):
        volumes = [buried_octants(x - x[a], radii, sphere_radii, frame).mean(axis=1) for (a,) in site.atoms(structure)]
        for n, sphere in enumerate(sphere_radii):
            yield from site.summary(f"vbur_{float(sphere)}", [volume[n] for volume in volumes])

    @cache
    def along(a: int, b: int) -> Sterimol:
        return sterimol(x - x[a], radii, x[b] - x[a])

    for site in pair_sites(structure.species, both_ways=True):
        yield from site.values("sterimol_L", structure, lambda a, b: along(a, b).L)
    for site in pair_sites(structure.species):
        yield from site.values("sterimol_B1", structure, lambda a, b: along(a, b).B1)
        yield from site.values("sterimol_B5", structure, lambda a, b: along(a, b).B5)


def _from_the_metal(structure: Structure) -> Values:
    ligand = structure.geometry.subset(structure.ligand_atoms)
    radii = require_radii(ligand.numbers, SAMBVCA.radii(ligand.numbers))
    centres = {metal: structure.position(metal)} if (metal := structure.species.metal) else {}
    centres["M2.00"], frame = structure.binding_site()
    for name, centre in centres.items():
        offsets = ligand.positions - centre
        near, far = buried_octants(offsets, radii, [_CUSTOMARY_SPHERE], frame).reshape(2, 4)
        yield at_site("vbur_sambvca", name), float(np.mean(near + far)) / 2
        for part, shares in (("quadrant", (near + far) / 2), ("near_octant", near), ("far_octant", far)):
            for rank, share in enumerate(sorted(shares, reverse=True), start=1):
                yield at_site(f"vbur_{part}_{rank}", name), share
        yield at_site("cone_angle", name), cone_angle(offsets, tabulated("crc", ligand.numbers))


def _surfaces(structure: Structure) -> Values:
    x, numbers = structure.geometry.positions, structure.geometry.numbers
    accessible = surface(x, tabulated("crc", numbers) + _PROBE)
    areas = np.bincount(accessible.owners, accessible.areas, len(x))
    yield "sasa", areas.sum()
    yield "sasa_volume", accessible.volume
    for site in path_sites(structure.species, 1):
        if site.name not in ("N", "R"):  # buried in nearly every ligand
            yield from site.values("sasa", structure, areas.item)
    outer = surface(x, tabulated("rahm", numbers))
    potential = dispersion_potential(outer.points, x, *d3_coefficients(structure.geometry))
    yield "dispersion_p_int", np.average(potential, weights=outer.areas)
    yield "dispersion_area", outer.areas.sum()

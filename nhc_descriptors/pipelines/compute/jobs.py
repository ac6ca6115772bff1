"""The units of work that workers run and the store keeps. Their annotations say how they are stored.

Each declares the programs that it runs, so that a new version of one repeats its jobs alone. A plugin's version is an
argument, which is there for the key.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from nhc_descriptors.conformers.outside import Ensembles, crest_search
from nhc_descriptors.conformers.search import search
from nhc_descriptors.conformers.selection import candidates, low_and_distinct
from nhc_descriptors.conformers.shapes import point_group_order
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.core.structure_files import ensemble_frames, xyz_frames
from nhc_descriptors.descriptors.table import Described, describe, energies_by_level
from nhc_descriptors.engines.gfn2 import Molecule
from nhc_descriptors.engines.levels import CORRECTED, GAS, DftLevel, GeometryLevel, XtbLevel
from nhc_descriptors.engines.surfaces import optimised
from nhc_descriptors.engines.xtb import cpcmx, optimise_with_xtb
from nhc_descriptors.core.level import slug
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.perception import Structure, perceive
from nhc_descriptors.structures.species import Species
from nhc_descriptors.settings.sections import PropertySettings, SearchSettings, StericSettings
from nhc_descriptors.execution.store import needs


@dataclass(frozen=True, eq=False)
class Properties:
    """A conformer's calculations, the main level's first, and in a complex those of the NHC alone."""

    calculations: list[Calculation]
    bound_ligand: list[Calculation]


@needs("rdkit", "gfnff", "tblite", "dftd3", "crest", "xtb", "AaronTools", revision=1)
def find_conformers(
    smiles: str, species: Species, seed: int, settings: SearchSettings, count: int, level: GeometryLevel
) -> Ensembles:
    """Search for at most ``count`` representatives, which will be optimised at the ``level``."""
    if settings.program == "crest":
        built = build_structure(smiles, species, seed, settings.builder)
        return crest_search(built, settings.window, count, settings.crest_mode, level)
    ensemble = search(smiles, species, seed, settings.effort, settings.window, settings.builder, level == CORRECTED)
    return Ensembles(ensemble, candidates(ensemble, count), [])


@needs(revision=1)
def own_starts(text: str, window: float, count: int) -> list[Geometry]:
    """A user's ensemble is thinned as a search is. Without an energy for each frame, all of them are starts."""
    try:
        conformers = ensemble_frames(text, Path())
    except InputError:
        return [geometry for geometry, _ in xyz_frames(text, Path())]
    if len(conformers) > count:
        conformers = candidates(low_and_distinct(conformers, window), count)
    return [conformer.geometry for conformer in conformers]


@needs("gfnff", "tblite", "dftd3", revision=1)
def optimise(start: Geometry, level: GeometryLevel) -> Conformer:
    return optimised(start, perceive(start).bonds, level)


@needs("xtb", revision=1)
def optimise_by_program(start: Geometry, level: Literal["gfn1", "gfn2"]) -> Conformer:
    return optimise_with_xtb(start, level)


@needs("tblite", revision=1)
def energies(geometry: Geometry, levels: list[XtbLevel]) -> list[Calculation]:
    molecule = Molecule(geometry)
    return [molecule.energy(level) for level in levels]


@needs("tblite", revision=1)
def properties(geometry: Geometry, settings: PropertySettings) -> Properties:
    structure, molecule = perceive(geometry), Molecule(geometry)
    calculations = [molecule.properties(level, _probe_atoms(structure)) for level in settings.full_levels]
    calculations += [molecule.energy(level) for level in settings.solvent_levels]
    ligand = geometry.subset(structure.ligand_atoms)
    return Properties(calculations, energies(ligand, settings.full_levels) if structure.species.atoms else [])


@needs("pyscf", "pyscf-dispersion", revision=1)
def optimise_with_dft(start: Geometry, level: DftLevel) -> Conformer:
    from nhc_descriptors.engines.dft import calculations

    return Conformer(*calculations.optimised(start, perceive(start).bonds, level))


@needs("pyscf", "pyscf-dispersion", revision=1)
def dft_points(geometry: Geometry, levels: list[DftLevel]) -> list[Calculation]:
    from nhc_descriptors.engines.dft.calculations import single_points

    return single_points(geometry, levels, _probe_atoms(perceive(geometry)))


@needs("CPCM-X", revision=1)
def solvation(geometry: Geometry, solvents: tuple[str, ...]) -> list[Calculation]:
    return [cpcmx(geometry, solvent) for solvent in dict.fromkeys(solvents)]


@needs(revision=1)
def plugin_points(geometry: Geometry, plugin: str, version: str) -> list[Calculation]:
    calculations = list(load_plugin("engines", plugin).calculate(geometry))
    for level in (calculation.level for calculation in calculations):
        # Its own name keeps its numbers apart from every other program's.
        if not level.startswith(plugin) or level != slug(level):
            raise InputError(f"the plugin {plugin!r} names a level {level!r}; name it like {plugin}-method-basis")
    return calculations


@needs("morfeus-ml", revision=1)
def descriptors(found: Properties, settings: StericSettings, plugins: tuple[str, ...], version: str) -> Described:
    main, *others = found.calculations
    # GFN2's charges in the gas phase would only repeat those in the continuum.
    others = [replace(other, charges={}, bond_orders=()) if other.level == GAS.name else other for other in others]
    return Described(
        describe([main, *others], settings.radii, plugins),
        energies_by_level(found.calculations),
        energies_by_level(found.bound_ligand),
        point_group_order(perceive(main.geometry)),
    )


def _probe_atoms(structure: Structure) -> tuple[int, ...]:
    """Only a free carbene has its own orbitals looked for."""
    return () if structure.species.atoms else (structure.roles["C2"],)

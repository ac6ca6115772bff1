"""The units of work that workers run and the store keeps. Their annotations say how they are stored.

Each declares the programs that it runs itself, and an engine among its arguments declares its own. So a new version of
a program repeats only the jobs that ran it. What loads numba is imported inside the jobs, which spares the driver.
"""

from pathlib import Path

from nhc_descriptors.conformers.outside import SearchResult, crest_search
from nhc_descriptors.conformers.selection import candidates, low_and_distinct, shapes_of
from nhc_descriptors.conformers.shapes import Shapes, point_group_order
from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.structure_files import ensemble_frames, xyz_frames
from nhc_descriptors.descriptors.table import describe
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.execution.store import needs
from nhc_descriptors.settings.sections import SearchSettings
from nhc_descriptors.structures.perception import Structure, as_species
from nhc_descriptors.structures.species import Species


@needs("rdkit", "gfnff", "AaronTools", revision=1)
def search_with_force_field(
    smiles: str, species: Species, seed: int, settings: SearchSettings, count: int, is_corrected: bool
) -> SearchResult:
    """Search for the species' conformers, and choose at most ``count`` of them to be optimised."""
    from nhc_descriptors.conformers.search import search

    found = search(smiles, species, seed, settings.effort, settings.window, settings.builder, is_corrected)
    return SearchResult(found, candidates(found, species, count), [])


@needs("rdkit", "gfnff", "AaronTools", "crest", "xtb", revision=1)
def search_with_crest(
    smiles: str, species: Species, seed: int, settings: SearchSettings, count: int, optimiser: Engine
) -> SearchResult:
    from nhc_descriptors.structures.building import build_structure

    built = build_structure(smiles, species, seed, settings.builder)
    return crest_search(built, settings.window, count, settings.crest_mode, optimiser)


@needs(revision=1)
def own_starts(text: str, species: Species, window: float, count: int) -> list[Geometry]:
    """A user's ensemble is thinned as a search is. Without an energy for each frame, all of them are starts."""
    try:
        conformers = ensemble_frames(text, Path())
    except InputError:
        return [geometry for geometry, _ in xyz_frames(text, Path())]
    if len(conformers) > count:
        conformers = candidates(low_and_distinct(conformers, species, window), species, count)
    return [conformer.geometry for conformer in conformers]


@needs("gfnff", revision=1)
def further_starts(conformers: list[Conformer], species: Species, parents: int) -> list[Geometry]:
    """Return the lowest conformers turned about their bonds to the metal, and with their wingtips opened."""
    from nhc_descriptors.conformers.opening import opened

    return turned(conformers, species, parents) + opened(conformers, species, parents)


@needs(revision=1)
def turned(conformers: list[Conformer], species: Species, parents: int) -> list[Geometry]:
    from nhc_descriptors.conformers.metal_turns import metal_turns

    return metal_turns(conformers, species, parents)


@needs(revision=1)
def optimise(engine: Engine, start: Molecule, bonds: Ints) -> Conformer:
    return engine.optimise(start, bonds)


class _NeedlessError(Exception):
    """It ends a descent."""


@needs(revision=1)
def optimise_if_new(
    engine: Engine, start: Molecule, species: Species, found: list[Conformer], window: float
) -> Conformer | None:
    """Return the minimum, or None once it is seen to be among those ``found``, or over ``window`` kcal/mol above."""
    from nhc_descriptors.conformers.known import Known
    from nhc_descriptors.optimisation.descent import Point

    structure = as_species(start, species)
    known = Known(Shapes(structure), window)
    known.add([each.energy for each in found], shapes_of(found, species))

    def watch(step: int, point: Point) -> None:
        if known.makes_needless(step, point):
            raise _NeedlessError

    try:
        return engine.optimise(start, structure.bonds, watch)
    except _NeedlessError:
        return None


@needs(revision=1)
def calculate(engine: Engine, molecule: Molecule, probe_atoms: tuple[int, ...]) -> list[Calculation]:
    return engine.calculate(molecule, probe_atoms)


@needs(revision=1)
def descriptors(
    structure: Structure,
    calculations: list[Calculation],
    radii: tuple[float, ...],
    plugins: tuple[str, ...],
    version: str,
) -> tuple[dict[str, float], int]:
    """Return a conformer's descriptors and its symmetry order. ``version`` is that of the definitions, for the key."""
    return describe(structure, calculations, radii, plugins), point_group_order(structure)

"""From calculations to a ligand's row: each conformer's descriptors, their statistics, the reactions and the deltas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.column import Measure
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.descriptors import atomic, electronic, energy, geometric, solvation
from nhc_descriptors.descriptors.definitions import check_declared
from nhc_descriptors.descriptors.delta import deltas
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Sample, Values
from nhc_descriptors.structures.chemistry import Chemistry
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.species import FREE


@dataclass(frozen=True, eq=False)
class Described:
    """One conformer's descriptors, and its energies by level: its own and, in a complex, the bound NHC's."""

    values: dict[str, float]
    energies: dict[str, float]
    ligand_energies: dict[str, float]
    symmetry_order: int


def describe(
    structure: Structure,
    calculations: Sequence[Calculation],
    sphere_radii: Sequence[float],
    plugins: tuple[str, ...] = (),
) -> dict[str, float]:
    """Return one conformer's descriptors, of the families that its species gets.

    The first calculation is at the main level, and the first to give a value counts.
    """
    from nhc_descriptors.descriptors import steric  # loads numba

    families = {
        "atomic": atomic.values,
        "global": electronic.values,
        "geometric": geometric.values,
        "steric": partial(steric.values, sphere_radii=sphere_radii),
        "solvation": solvation.values,
        **{name: partial(_plugin_values, plugin=name, plugins=plugins) for name in plugins},
    }
    sample = Sample(structure, calculations)
    found: dict[str, float] = {}
    for family in filter(structure.species.gets, families):
        for name, value in families[family](sample):  # type: ignore[operator]
            found.setdefault(name, float(value))
    return found


def _plugin_values(sample: Sample, plugin: str, plugins: tuple[str, ...]) -> Values:
    for name, value in getattr(load_plugin("descriptors", plugin), "values", lambda _: ())(sample):
        check_declared(Measure.named(name), plugin, plugins)
        yield name, value


def aggregate(
    chemistry: Chemistry,
    conformers: Mapping[str, Sequence[Described]],
    references: Mapping[str, Mapping[str, float]],
    levels: Sequence[str],
    ranking_level: str,
    temperature: float,
    plugins: tuple[str, ...] = (),
) -> tuple[dict[str, Ensemble], dict[str, float]]:
    """Return each species' ensemble, and the ligand's columns. ``references`` holds energies by species and level.

    Reaction and strain energies are taken at each of the ``levels``, the main one first.
    """

    def energies(level: str) -> dict[str, Floats]:
        return {
            species: np.array([c.energies.get(level, np.nan) for c in group]) for species, group in conformers.items()
        }

    ensembles = {
        species: Ensemble.of(
            energies(ranking_level)[species], [c.symmetry_order for c in group], [c.values for c in group], temperature
        )
        for species, group in conformers.items()
    }
    reactions: dict[str, float] = {}
    for level in dict.fromkeys(levels):
        shown, at_level = "" if level == levels[0] else level, energies(level)
        known = {species: ensembles[species] for species in ensembles if not np.isnan(at_level[species]).all()}
        released = {species: by_level[level] for species, by_level in references.items() if level in by_level}
        reactions.update(energy.reactions(chemistry, known, at_level, released, shown))
        for species, group in conformers.items():
            bound = np.array([conformer.ligand_energies.get(level, np.nan) for conformer in group])
            if FREE in known and chemistry.species[species].gets("energy") and not np.isnan(bound).all():
                ensembles[species] = energy.with_strain(ensembles[species], bound, at_level[FREE], shown)
    statistics = {
        name: value for species, ensemble in ensembles.items() for name, value in ensemble.statistics(species).items()
    }
    return ensembles, statistics | reactions | dict(deltas(chemistry.deltas, ensembles, statistics, plugins))

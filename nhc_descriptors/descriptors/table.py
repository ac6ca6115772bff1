"""From calculations to a ligand's row: every family on each conformer, then the statistics over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.descriptors import atomic, electronic, energy, geometric, solvation
from nhc_descriptors.descriptors.definitions import look_up
from nhc_descriptors.descriptors.delta import deltas
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Sample, Values
from nhc_descriptors.structures.perception import perceive


@dataclass(frozen=True, eq=False)
class Described:
    """One conformer's descriptors, and its energies by level: its own and, in a complex, the bound NHC's."""

    values: dict[str, float]
    energies: dict[str, float]
    ligand_energies: dict[str, float]
    symmetry_order: int


def describe(
    calculations: Sequence[Calculation], sphere_radii: Sequence[float], plugins: tuple[str, ...] = ()
) -> dict[str, float]:
    """One conformer's descriptors. The first calculation is at the main level, and the first to give a value counts."""
    from nhc_descriptors.descriptors import steric  # loads numba

    sample = Sample(perceive(calculations[0].geometry), calculations)
    families = chain(
        atomic.values(sample),
        electronic.values(sample),
        geometric.values(sample),
        steric.values(sample, sphere_radii),
        solvation.values(sample),
        *(_plugin_values(name, sample, plugins) for name in plugins),
    )
    found: dict[str, float] = {}
    for name, value in families:
        found.setdefault(name, float(value))
    return found


def _plugin_values(plugin: str, sample: Sample, plugins: tuple[str, ...]) -> Values:
    for name, value in load_plugin("descriptors", plugin).values(sample):
        if look_up(name.split("__")[0].partition("@")[0], plugins)[0] != plugin:
            raise InputError(f"the plugin {plugin!r} gives {name!r}, which is not among its QUANTITIES")
        yield name, value


def energies_by_level(calculations: Sequence[Calculation]) -> dict[str, float]:
    return {each.level: each.energy for each in reversed(calculations) if each.energy is not None}


def aggregate(
    conformers: Mapping[str, Sequence[Described]],
    references: Mapping[str, Mapping[str, float]],
    levels: Sequence[str],
    ranking_level: str,
    temperature: float,
    plugins: tuple[str, ...] = (),
) -> tuple[dict[str, Ensemble], dict[str, float]]:
    """Each species' ensemble, and the ligand's columns. ``references`` holds energies by species and level.

    Energies are taken at each of the ``levels``, the main one first.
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
        suffix, at_level = "" if level == levels[0] else f"@{level}", energies(level)
        known = {species: ensembles[species] for species in ensembles if not np.isnan(at_level[species]).all()}
        released = {species: by_level[level] for species, by_level in references.items() if level in by_level}
        reactions.update(energy.reactions(known, at_level, released, suffix))
        for species, group in conformers.items():
            bound = np.array([conformer.ligand_energies.get(level, np.nan) for conformer in group])
            if "free" in known and not np.isnan(bound).all():
                ensembles[species] = energy.with_strain(ensembles[species], bound, at_level["free"], suffix)
    statistics = {
        f"{species}__{name}": value
        for species, ensemble in ensembles.items()
        for name, value in ensemble.statistics().items()
    }
    return ensembles, statistics | reactions | dict(deltas(ensembles, statistics, plugins))

"""From calculations to a ligand's row: every family on each conformer, then the statistics over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.descriptors import atomic, electronic, energy, geometric, solvation, steric
from nhc_descriptors.descriptors.delta import deltas
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Sample
from nhc_descriptors.structures.perception import perceive


@dataclass(frozen=True, eq=False)
class Described:
    """One conformer's descriptors, and its energies by level: its own and, in a complex, the bound NHC's."""

    values: dict[str, float]
    energies: dict[str, float]
    ligand_energies: dict[str, float]
    symmetry_order: int


def describe(calculations: Sequence[Calculation], sphere_radii: Sequence[float]) -> dict[str, float]:
    """One conformer's descriptors. The calculations share a geometry, and the first is at the main level."""
    sample = Sample(perceive(calculations[0].geometry), calculations[0], list(calculations[1:]))
    families = chain(
        atomic.values(sample),
        electronic.values(sample),
        geometric.values(sample),
        steric.values(sample, sphere_radii),
        solvation.values(sample),
    )
    return {name: float(value) for name, value in families}


def aggregate(
    conformers: Mapping[str, Sequence[Described]],
    references: Mapping[str, Mapping[str, float]],
    main_level: str,
    ranking_level: str,
    temperature: float,
) -> tuple[dict[str, Ensemble], dict[str, float]]:
    """Each species' ensemble, and the ligand's columns. ``references`` holds energies by species and level."""

    def energies(level: str) -> dict[str, Floats]:
        return {species: np.array([c.energies[level] for c in group]) for species, group in conformers.items()}

    ensembles = {
        species: Ensemble.of(
            energies(ranking_level)[species], [c.symmetry_order for c in group], [c.values for c in group], temperature
        )
        for species, group in conformers.items()
    }
    reactions: dict[str, float] = {}
    for level in dict.fromkeys((main_level, ranking_level)):
        suffix = "" if level == main_level else f"@{level}"
        released = {species: by_level[level] for species, by_level in references.items()}
        reactions.update(energy.reactions(ensembles, energies(level), released, suffix))
        for species, group in conformers.items():
            if "free" in conformers and species != "free":
                bound = np.array([conformer.ligand_energies[level] for conformer in group])
                ensembles[species] = energy.with_strain(ensembles[species], bound, energies(level)["free"], suffix)
    statistics = {
        f"{species}__{name}": value
        for species, ensemble in ensembles.items()
        for name, value in ensemble.statistics().items()
    }
    return ensembles, statistics | reactions | dict(deltas(ensembles, statistics))

"""Reaction energies, as products less reactants, and strain. Each is taken within one level."""

from collections.abc import Mapping

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.column import AVERAGES, at_level, column_name
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Quantity, Values
from nhc_descriptors.structures.chemistry import Chemistry, Reaction

QUANTITIES = (
    Quantity("strain_energy", "kcal/mol", "Energy of the NHC as bound less that of its lowest free conformer"),
)


def reaction_quantity(reaction: Reaction) -> Quantity:
    meaning = reaction.meaning or f"Energy of {reaction.equation}"
    return Quantity(reaction.name, "kcal/mol", meaning, "products less reactants", delta=False)


def reactions(
    chemistry: Chemistry,
    ensembles: Mapping[str, Ensemble],
    energies: Mapping[str, Floats],
    references: Mapping[str, float],
    level: str,
) -> Values:
    """``energies`` holds each species' conformer energies at the ``level``, whose name is empty for the main one."""

    def total(names: tuple[str, ...], statistic: str) -> float:
        return sum(
            references[n] if n in references else float(ensembles[n].average(energies[n], statistic)) for n in names
        )

    for reaction in chemistry.reactions:
        if set(reaction.species) <= {*ensembles, *references}:
            for statistic in AVERAGES:
                name = column_name((chemistry.owner(reaction),), at_level(reaction.name, level), statistic)
                yield (
                    name,
                    HARTREE_TO_KCAL * (total(reaction.products, statistic) - total(reaction.reactants, statistic)),
                )


def with_strain(ensemble: Ensemble, bound: Floats, relaxed: Floats, level: str) -> Ensemble:
    return ensemble.with_column(at_level("strain_energy", level), HARTREE_TO_KCAL * (bound - relaxed.min()))

"""Every quantity's definition, and what a column means."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from nhc_descriptors.core.column import Column, Measure
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.descriptors import atomic, electronic, energy, geometric, solvation, steric_quantities
from nhc_descriptors.descriptors.quantities import Quantity
from nhc_descriptors.descriptors.sites import site_meaning
from nhc_descriptors.structures.chemistry import Chemistry

_FAMILIES = {
    "atomic": atomic.QUANTITIES,
    "global": electronic.QUANTITIES,
    "geometric": geometric.QUANTITIES,
    "steric": steric_quantities.QUANTITIES,
    "solvation": solvation.QUANTITIES,
    "energy": energy.QUANTITIES,
}
_STATISTICS = {"mean": "mean", "min": "least", "max": "greatest", "boltz": "Boltzmann mean"}


class Explanation(NamedTuple):
    """A row of ``columns.csv``."""

    column: str
    family: str
    unit: str
    level: str
    convention: str
    meaning: str


@cache
def _quantities(plugins: tuple[str, ...]) -> dict[str, tuple[str, Quantity]]:
    found: dict[str, tuple[str, Quantity]] = {}
    for family, known in [*_FAMILIES.items(), *((p, load_plugin("descriptors", p).QUANTITIES) for p in plugins)]:
        for quantity in known:
            if quantity.name in found:
                raise InputError(f"the plugin {family!r} defines {quantity.name!r}, as {found[quantity.name][0]} does")
            found[quantity.name] = family, quantity
    return found


@cache
def find_quantity(name: str, plugins: tuple[str, ...] = ()) -> tuple[str, Quantity] | None:
    """Return the family and the definition of a quantity. A plugin's family is its name."""
    known = _quantities(plugins)
    stem, _, parameter = name.rpartition("_")
    if name in known or f"{stem}_{{}}" not in known:
        return known.get(name)
    family, quantity = known[f"{stem}_{{}}"]
    return family, replace(quantity, meaning=quantity.meaning.format(parameter))


def look_up(name: str, plugins: tuple[str, ...] = ()) -> tuple[str, Quantity]:
    if found := find_quantity(name, plugins):
        return found
    raise InputError(f"no descriptor family declares the quantity {name!r}")


def check_declared(measure: Measure, plugin: str, plugins: tuple[str, ...]) -> None:
    if look_up(measure.quantity, plugins)[0] != plugin:
        raise InputError(f"the plugin {plugin!r} gives {measure.name!r}, which is not among its QUANTITIES")


def check_definitions(chemistry: Chemistry, plugins: tuple[str, ...]) -> None:
    """Refuse a quantity that is defined twice, and a species that asks for a family which is not there."""
    _quantities(plugins)
    for reaction in chemistry.reactions:
        if found := find_quantity(reaction.name, plugins):
            raise InputError(f"the reaction {reaction.name} has the name of a quantity of the family {found[0]}")
    families = [*_FAMILIES, *plugins]
    for species in chemistry.species.values():
        for family in set(species.families or ()) - set(families):
            raise InputError(f"{species.name}: there is no family {family!r}; choose from {', '.join(families)}")


def explain(
    column: Column, chemistry: Chemistry, main_level: str, geometry_level: str, plugins: tuple[str, ...] = ()
) -> Explanation:
    measure, species = column.measure, [chemistry.species[name] for name in column.species]
    reactions = (r for r in chemistry.reactions if r.name == measure.quantity and chemistry.owner(r) == species[0].name)
    reaction = next(reactions, None)
    family, quantity = (
        ("energy", energy.reaction_quantity(reaction)) if reaction else look_up(measure.quantity, plugins)
    )
    subject = " less that of ".join(each.formula for each in species)
    preposition = f"{_STATISTICS[measure.over_atoms]} over" if measure.over_atoms else "at"
    where = f", {preposition} {site_meaning(species[0], measure.site)}" if measure.site else ""
    return Explanation(
        column.name,
        "delta" if column.is_delta else family,
        quantity.unit,
        measure.level or (geometry_level if quantity.geometric else main_level),
        quantity.convention,
        f"{quantity.meaning}{where}; {_STATISTICS[column.statistic]} over the conformers of {subject}",
    )

"""What a column means, read from its name: ``species__quantity[@level][__site]__statistic``."""

import re
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.descriptors import atomic, electronic, energy, geometric, solvation, steric_quantities
from nhc_descriptors.descriptors.quantities import Quantity
from nhc_descriptors.descriptors.sites import SITE_MEANINGS
from nhc_descriptors.structures.species import all_species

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
def quantities(plugins: tuple[str, ...]) -> dict[str, tuple[str, Quantity]]:
    found: dict[str, tuple[str, Quantity]] = {}
    for family, known in [*_FAMILIES.items(), *((p, load_plugin("descriptors", p).QUANTITIES) for p in plugins)]:
        for quantity in known:
            if quantity.name in found:
                raise InputError(f"the plugin {family!r} defines {quantity.name!r}, as {found[quantity.name][0]} does")
            found[quantity.name] = family, quantity
    return found


@cache
def look_up(name: str, plugins: tuple[str, ...] = ()) -> tuple[str, Quantity]:
    """The family and definition of a quantity, given without its level. A plugin's family is its name."""
    known = quantities(plugins)
    if name in known:
        return known[name]
    stem, _, parameter = name.rpartition("_")
    if f"{stem}_{{}}" not in known:
        raise InputError(f"no descriptor family declares the quantity {name!r}")
    family, quantity = known[f"{stem}_{{}}"]
    return family, replace(quantity, meaning=quantity.meaning.format(parameter))


def explain(column: str, main_level: str, geometry_level: str, plugins: tuple[str, ...] = ()) -> Explanation:
    species, full_name, *sites, statistic = column.split("__")
    name, _, level = full_name.partition("@")
    family, quantity = look_up(name, plugins)
    subject = " less that of ".join(all_species()[part].formula for part in species.split("-"))
    where = "".join(map(_describe_site, sites))
    return Explanation(
        column,
        "delta" if "-" in species else family,
        quantity.unit,
        level or (geometry_level if quantity.geometric else main_level),
        quantity.convention,
        f"{quantity.meaning}{where}; {_STATISTICS[statistic]} over the conformers of {subject}",
    )


def _describe_site(site: str) -> str:
    name, *over = re.split(r"_(mean|min|max)$", site)
    return f", {f'{_STATISTICS[over[0]]} over' if over else 'at'} {SITE_MEANINGS.get(name, name)}"

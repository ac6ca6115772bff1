"""A column's name, ``species__quantity[@level][__site]__statistic``, which is written and read here alone."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

#: The statistics over conformers. The first and the last are averages, which can be subtracted between species.
STATISTICS = ("mean", "min", "max", "boltz")
AVERAGES = ("mean", "boltz")
_OVER_ATOMS = ("mean", "min", "max")
_BOOKKEEPING = "meta__"


@dataclass(frozen=True)
class Measure:
    """What is measured on one conformer. Without a ``level``, it is the study's main one."""

    quantity: str
    level: str = ""
    site: str = ""
    #: For a site of several equivalent atoms: their ``mean``, ``min`` or ``max``.
    over_atoms: str = ""

    @property
    def name(self) -> str:
        named = at_level(self.quantity, self.level)
        return at_site(named, self.site, self.over_atoms) if self.site else named

    @staticmethod
    @cache
    def named(name: str) -> Measure:
        named, _, site = name.partition("__")
        quantity, _, level = named.partition("@")
        stem, _, over_atoms = site.rpartition("_")
        return Measure(quantity, level, *((stem, over_atoms) if over_atoms in _OVER_ATOMS and stem else (site, "")))

    @property
    def at_any_site(self) -> Self:
        return replace(self, site="", over_atoms="")


@dataclass(frozen=True)
class Column:
    """A statistic of a measure over one species' conformers. With two species, it is the first less the second."""

    species: tuple[str, ...]
    measure: Measure
    statistic: str

    @property
    def name(self) -> str:
        return column_name(self.species, self.measure.name, self.statistic)

    @property
    def is_delta(self) -> bool:
        return len(self.species) > 1

    @staticmethod
    def named(name: str) -> Column | None:
        """Return None for a name of another form, such as a bookkeeping column's or one of someone else's table."""
        species, _, rest = name.partition("__")
        measure, _, statistic = rest.rpartition("__")
        if not (species and measure and statistic in STATISTICS) or is_bookkeeping(name):
            return None
        return Column(tuple(species.split("-")), Measure.named(measure), statistic)


def at_level(quantity: str, level: str) -> str:
    return f"{quantity}@{level}" if level else quantity


def at_site(quantity: str, site: str, over_atoms: str = "") -> str:
    return f"{quantity}__{site}_{over_atoms}" if over_atoms else f"{quantity}__{site}"


def column_name(species: tuple[str, ...], measure: str, statistic: str) -> str:
    return f"{'-'.join(species)}__{measure}__{statistic}"


def is_bookkeeping(name: str) -> bool:
    """Return whether this is one of a study's ``meta__`` columns, in any letter case."""
    return name.casefold().startswith(_BOOKKEEPING)

"""Keeping levels of theory apart, and choosing the main one."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.level import Levels, distinct_names, slug
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.pipelines.collect.joining import Group
from nhc_descriptors.study.manifest import Parsed

UNKNOWN_GEOMETRY_LEVEL = "as given"


class LevelNames:
    """The name of each level among the groups' records."""

    def __init__(self, groups: Sequence[Group]) -> None:
        #: ``levels`` holds each name's level, with all the settings that were seen under it.
        self._names, self.levels = distinct_names(record.level for group in groups for record in group.records)

    def of(self, record: Record) -> str:
        assert record.level
        return self._names[record.level]

    def in_gas(self, name: str) -> str | None:
        """The same level without its solvent, if that was found."""
        level = self.levels[name]
        gas = (other for other, known in self.levels.items() if known.nominal.name == level.in_gas.nominal.name)
        return (
            next((other for other in gas if not level.disagreements(self.levels[other])), None)
            if level.solvent
            else None
        )


def energies_of(group: Group, names: LevelNames) -> dict[str, float]:
    found = [record for record in in_order(group.records) if group.is_own_state(record)]
    return {names.of(record): record.energy for record in reversed(found) if record.energy is not None}


def in_order(records: Sequence[Record]) -> list[Record]:
    """Of repeats at one level, the one that states most comes first."""
    return sorted(
        records, key=lambda record: (record.energy is None, -_richness(record), record.energy or 0.0, record.path)
    )


def _richness(record: Record) -> int:
    stated = (record.homo, record.dipole, record.quadrupole, record.shieldings)
    return len(record.charges) + bool(record.bond_orders) + sum(item is not None for item in stated)


def choose_levels(groups: Sequence[Group], names: LevelNames, wanted: Parsed) -> Levels | None:
    """``groups`` are the ligands' structures. None if they have no energy at all."""
    having: dict[str, list[Group]] = defaultdict(list)
    richness: Counter[str] = Counter()
    for group in groups:
        for name in energies_of(group, names):
            having[name].append(group)
        for record in group.records:
            richness[names.of(record)] = max(richness[names.of(record)], _richness(record))
    if not having:
        return None
    optimisations = Counter(names.of(record) for group in groups for record in group.records if record.optimised)
    optimised_with = {(names.levels[name].method, names.levels[name].dispersion) for name in optimisations}
    reach = {
        name: len({(g.identity.smiles, g.identity.species) for g in having[name] if g.identity}) for name in having
    }
    ab_initio = [name for name in having if names.levels[name].zeta] or list(having)
    widest = max(reach[name] for name in ab_initio)

    def merit(name: str) -> tuple[object, ...]:
        level = names.levels[name]
        continuum = bool(level.solvent) and not level.solvent.endswith(("inf", "point-charges", "field"))
        return (
            name == wanted.preferred_level,
            name in ab_initio and 2 * reach[name] > widest,
            richness[name] > 0,
            continuum or not level.solvent,
            level.zeta,
            continuum,
            richness[name],
            (level.method, level.dispersion) in optimised_with,
            bool(level.dispersion),
            len(having[name]),
        )

    main = _known(wanted.level, having) or max(sorted(having), key=merit)
    gas = names.in_gas(main)
    ranking = _known(wanted.ranking_level, having) or (gas if gas and 2 * reach.get(gas, 0) > reach[main] else main)
    geometries = Counter(name for group in having[main] for name in geometry_levels(group, names))
    geometry = max(sorted(geometries), key=lambda name: (geometries[name], names.levels[name].zeta), default=None)
    return Levels(main=main, ranking=ranking, geometry=geometry or UNKNOWN_GEOMETRY_LEVEL)


def geometry_levels(group: Group, names: LevelNames) -> set[str]:
    return {names.of(record) for record in group.records if record.optimised}


def _known(name: str | None, having: dict[str, list[Group]]) -> str | None:
    if name and slug(name) not in having:
        raise InputError(
            f"no energy of an NHC species was found at {name!r}; the levels are {', '.join(sorted(having))}"
        )
    return name and slug(name)

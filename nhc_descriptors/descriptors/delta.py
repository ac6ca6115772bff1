"""Delta descriptors: how a descriptor's average changes from one species to another."""

from collections.abc import Iterable, Mapping
from functools import cache

from nhc_descriptors.core.column import AVERAGES, Measure, column_name
from nhc_descriptors.descriptors.definitions import look_up
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Values


def deltas(
    pairs: Iterable[tuple[str, str]],
    ensembles: Mapping[str, Ensemble],
    statistics: Mapping[str, float],
    plugins: tuple[str, ...],
) -> Values:
    """Each pair's first species less its second, for the quantities and sites' means that both have."""
    for pair in (pair for pair in pairs if set(pair) <= set(ensembles)):
        shared = set(ensembles[pair[1]].names)
        for name in ensembles[pair[0]].names:
            if name in shared and _is_wanted(name, plugins):
                for statistic in AVERAGES:
                    first, second = (statistics[column_name((species,), name, statistic)] for species in pair)
                    yield column_name(pair, name, statistic), first - second


@cache
def _is_wanted(name: str, plugins: tuple[str, ...]) -> bool:
    measure = Measure.named(name)
    quantity = look_up(measure.quantity, plugins)[1]
    is_extreme = measure.over_atoms in ("min", "max")
    return not is_extreme and (quantity.delta_at_every_level if measure.level else quantity.delta)

"""Delta descriptors: how a descriptor's average changes from one species to another."""

from collections.abc import Mapping
from functools import cache
from itertools import combinations

from nhc_descriptors.descriptors.definitions import look_up
from nhc_descriptors.descriptors.ensemble import AVERAGES, Ensemble
from nhc_descriptors.descriptors.quantities import Values


def deltas(ensembles: Mapping[str, Ensemble], statistics: Mapping[str, float], plugins: tuple[str, ...]) -> Values:
    """The first species less the second, for the quantities and sites' means that both have."""
    for first, second in combinations(ensembles, 2):
        shared = set(ensembles[second].names)
        for name in ensembles[first].names:
            if name in shared and _is_wanted(name, plugins):
                for statistic in AVERAGES:
                    column = f"{name}__{statistic}"
                    yield (
                        f"{first}-{second}__{column}",
                        statistics[f"{first}__{column}"] - statistics[f"{second}__{column}"],
                    )


@cache
def _is_wanted(name: str, plugins: tuple[str, ...]) -> bool:
    stem, _, level = name.split("__")[0].partition("@")
    quantity = look_up(stem, plugins)[1]
    return not name.endswith(("_min", "_max")) and (quantity.delta_at_every_level if level else quantity.delta)

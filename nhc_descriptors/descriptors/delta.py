"""Delta descriptors: how a descriptor's average changes from one species to another."""

from collections.abc import Mapping
from itertools import combinations

from nhc_descriptors.descriptors.columns import look_up
from nhc_descriptors.descriptors.ensemble import AVERAGES, Ensemble
from nhc_descriptors.descriptors.quantities import Values


def deltas(ensembles: Mapping[str, Ensemble], statistics: Mapping[str, float]) -> Values:
    """The first species less the second, for main-level quantities and sites' means that both have."""
    for first, second in combinations(ensembles, 2):
        shared = set(ensembles[second].names)
        for name in ensembles[first].names:
            quantity = name.split("__")[0]
            if (
                name in shared
                and "@" not in name
                and not name.endswith(("_min", "_max"))
                and look_up(quantity)[1].delta
            ):
                for statistic in AVERAGES:
                    column = f"{name}__{statistic}"
                    yield (
                        f"{first}-{second}__{column}",
                        statistics[f"{first}__{column}"] - statistics[f"{second}__{column}"],
                    )

"""How well replicates agree, which to distrust, and each well's value."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.modelling.reading.screens import Screen, read_screen

#: Replicates of a yield or conversion that are further apart, as a share of full scale, need repeating.
TOLERANCE = 0.2
_OUTLIER_REPLICATES = 4
_OUTLIER_SCORE = 3.5 / 0.6745  # in median absolute deviations: the usual limit of the modified z-score
_MOST_RUNS = 8
_WELL = ["ligand", "condition"]


@dataclass(frozen=True, eq=False)
class Analysis:
    """A screen's wells and the agreement of its replicates. Tables without a subject are empty."""

    screen: Screen
    #: A row for each ligand and condition: the median ``value``, ``replicates``, the ``outlier`` that was removed,
    #: ``spread`` and ``conversion_spread`` (greatest less least), and ``repeat``.
    wells: pd.DataFrame
    #: The mean absolute difference between replicates, after outliers are removed. NaN without replicates.
    experimental_error: float
    #: Pearson coefficients between runs of one method, and between methods.
    agreement: pd.DataFrame
    #: Wilcoxon signed-rank tests between methods, of their values and of their replicates' spread.
    methods: pd.DataFrame


def analyse_screen(source: "TableSource | Screen", **reading: Any) -> Analysis:
    """Give each well of a screen its value, and say how well its replicates agree.

    Args:
        source: A screen that `read_screen` has read, or anything that it reads.
        **reading: Options of `read_screen`.

    Returns:
        The ``wells``, the ``experimental_error`` in the response's unit, and the agreement between runs and methods.

    Example:
        >>> nhc.analyse_screen(pd.DataFrame({"ligand": ["IPr", "IPr"], "yield": [80, 90]})).experimental_error
        10.0
    """
    screen = source if isinstance(source, Screen) else read_screen(source, **reading)
    rows = screen.measurements.copy()
    # Gaps are numbered too, so that a missing first run does not shift the second into its place.
    order = (rows.groupby([*_WELL, "method"]).cumcount() + 1).astype(str)
    unlabelled = (rows["replicate"] == "").any() or rows.duplicated([*_WELL, "method", "replicate"]).any()
    if unlabelled or rows["replicate"].nunique() > _MOST_RUNS:
        rows["replicate"] = order
    rows = rows.dropna(subset="value")
    tolerance = None if screen.full_scale is None else TOLERANCE * screen.full_scale * (1 + 1e-9)
    outliers = _outliers(rows, tolerance)
    kept = rows.drop(outliers)
    groups = kept.groupby(_WELL, sort=False)
    count = groups["value"].size()
    spreads = (groups[["value", "conversion"]].max() - groups[["value", "conversion"]].min()).where(count > 1)
    wells = pd.DataFrame({"value": groups["value"].median(), "replicates": count})
    wells["outlier"] = rows.loc[outliers].set_index(_WELL)["value"].reindex(count.index)
    wells["spread"], wells["conversion_spread"] = spreads["value"], spreads["conversion"]
    wells["repeat"] = (spreads > (tolerance or np.inf)).any(axis=1)
    # In order, the k-th of n values is the greater in k - 1 pairs and the lesser in n - k.
    n = groups["value"].transform("size")
    shares = (2 * groups["value"].rank(method="first") - n - 1) * kept["value"] / (n * (n - 1) / 2)
    error = float(shares[n > 1].sum() / (count > 1).sum()) if (count > 1).any() else np.nan
    rows["condition"] = rows["condition_without_method"]
    agreement = pd.DataFrame(_agreement(rows), columns=["first", "second", "wells", "pearson", "mean_difference"])
    methods = pd.DataFrame(_comparisons(rows), columns=["first", "second", "of", "wells", "median_shift", "p_value"])
    return Analysis(screen, wells.reset_index(), error, agreement, methods)


def _outliers(rows: pd.DataFrame, tolerance: float | None) -> list[int]:
    """At most one in a well: the furthest from the median, if far both for its well and, for yields, in points."""
    wells = rows.groupby(_WELL).ngroup()
    distance = (rows["value"] - rows["value"].groupby(wells).transform("median")).abs()
    groups = distance.groupby(wells)
    usual = groups.transform("median")
    furthest = distance == groups.transform("max")
    far = (distance > _OUTLIER_SCORE * usual) & (usual > 0 if tolerance is None else distance > tolerance)
    alone = furthest.groupby(wells).transform("sum") == 1
    return list(rows.index[(groups.transform("size") >= _OUTLIER_REPLICATES) & furthest & alone & far])


def _shared(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each two columns, over the wells that both have."""
    for first, second in combinations(table.columns[:_MOST_RUNS], 2):
        if len(both := table[[first, second]].dropna()) > 2:
            yield first, second, both


def _agreement(rows: pd.DataFrame) -> Iterator[tuple[str, str, int, float, float]]:
    runs = rows.assign(run=(rows["method"] + " run " + rows["replicate"]).str.strip())
    tables = [part.pivot(index=_WELL, columns="run", values="value") for _, part in runs.groupby("method")]
    for table in [*tables, rows.pivot_table("value", _WELL, "method", "mean")]:
        for first, second, both in _shared(table):
            pearson = float(both.corr().to_numpy()[0, 1])
            yield first, second, len(both), pearson, (both[first] - both[second]).abs().mean()


def _comparisons(rows: pd.DataFrame) -> Iterator[tuple[str, str, str, int, float, float]]:
    if rows["method"].nunique() < 2:
        return
    from scipy.stats import wilcoxon

    groups = rows.groupby([*_WELL, "method"])["value"]
    tables = {"mean value": groups.mean(), "replicate spread": (groups.max() - groups.min()).where(groups.size() > 1)}
    for subject, values in tables.items():
        for first, second, both in _shared(values.unstack("method")):
            shifts = (both[second] - both[first]).round(10)  # rounding errors would break ties
            p_value = float(wilcoxon(shifts).pvalue) if shifts.any() else 1.0
            yield first, second, subject, len(both), shifts.median(), p_value

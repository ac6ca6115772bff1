"""Plots that several figures are made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nhc_descriptors.report.page import GREY

WIDTH = 10.0  # inches
ROW = 0.19
MOST_LABELS = 160


def short(text: str, most: int = 30) -> str:
    """Both ends of a long name. Control characters have no place in SVG."""
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) + 1 :]}"


def panels(count: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """``height`` is that of a row. Fewer panels than columns make a narrower figure."""
    rows, used = -(-count // columns), min(count, columns)
    figure = Figure(figsize=(WIDTH * max(used / columns, 0.45), rows * height))
    axes = list(figure.subplots(rows, used, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def label_rows(axes: Axes, names: Sequence[str]) -> None:
    """The first at the top. Too many would not be legible."""
    shown = names if len(names) <= MOST_LABELS else []
    axes.set_yticks(range(len(shown)), list(map(short, shown)))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def rows_height(count: int) -> float:
    return 1.0 + ROW * min(count, MOST_LABELS)


def boxes(axes: Axes, values: "pd.Series[float]", groups: "pd.Series[str]", colour: str) -> None:
    """Range, quartiles, median (a line) and mean (a ring) of each group, by falling median."""
    grouped = values.groupby(groups)
    table = grouped.quantile(np.linspace(0, 1, 5)).unstack().loc[grouped.median().sort_values(ascending=False).index]
    low, first, median, third, high = table.to_numpy().T
    rows = np.arange(len(table))
    axes.hlines(rows, low, high, color=GREY, linewidth=0.8)
    axes.hlines(rows, first, third, color=colour, linewidth=8 * min(1, MOST_LABELS / len(rows)))
    axes.plot(median, rows, "|", color="black", markersize=8, markeredgewidth=1.4)
    axes.plot(grouped.mean()[table.index], rows, "o", color="white", markeredgecolor="black", markersize=4)
    label_rows(axes, list(table.index))

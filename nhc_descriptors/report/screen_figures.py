"""Figures of a screen's measurements."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nhc_descriptors.modelling.replicates import Analysis
from nhc_descriptors.report.axes import MOST_LABELS, WIDTH, boxes, label_rows, rows_height, short
from nhc_descriptors.report.page import RED, SKY

_MOST_COLUMNS = 50
_MOST_VECTOR_POINTS = 4000


def yield_map(analysis: Analysis) -> Figure:
    """A circle for each well: lighter for a higher value, and smaller as its replicates differ more."""
    wells, screen = analysis.wells, analysis.screen
    order = {
        key: wells.groupby(key)["value"].median().sort_values(ascending=False).index for key in ("ligand", "condition")
    }
    down, across = sorted(order, key=lambda key: -len(order[key]))
    rows, columns = len(order[down]), len(order[across])
    labelled = columns <= _MOST_COLUMNS
    margins = {key: 0.075 * max(len(short(name)) for name in order[key]) for key in order}
    cell = min(0.27, 7.0 / columns, 0.19 * MOST_LABELS / rows), min(0.27, 0.19 * MOST_LABELS / rows)
    width = min(WIDTH, max(cell[0], min(0.2, 7.0 / columns)) * columns + margins[down] + 1.3)
    figure = Figure(figsize=(width, cell[1] * rows + margins[across] * labelled + 0.5))
    axes = figure.subplots()
    top = screen.full_scale or np.ptp(wells["value"]) or 1.0
    diameter = 60 * min(cell) * (1 - 1.5 * wells["spread"].fillna(0) / top).clip(lower=0.35)
    points = axes.scatter(
        order[across].get_indexer(pd.Index(wells[across])),
        order[down].get_indexer(pd.Index(wells[down])),
        s=diameter**2,
        c=wells["value"],
        vmin=0 if screen.full_scale else None,
        vmax=screen.full_scale,
        edgecolors=np.where(wells["repeat"], RED, "none").tolist(),
        linewidths=1.5,
        rasterized=len(wells) > _MOST_VECTOR_POINTS,
    )
    label_rows(axes, list(order[down]))
    names = list(map(short, order[across])) if labelled else []
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_xlim(-0.6, columns - 0.4)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(points, shrink=min(1, 2.5 / (cell[1] * rows)), anchor=(0, 1), fraction=0.3 / width)
    bar.set_label(short(screen.response))
    return figure


def distribution(analysis: Analysis, key: str, groups: Mapping[str, str] | None, title: str) -> Figure:
    """The wells by their ``key``, "ligand" or "condition", or by the group that each of those is in."""
    wells = analysis.wells
    labels: pd.Series[str] = wells[key] if groups is None else wells[key].map(groups)
    figure = Figure(figsize=(0.48 * WIDTH, rows_height(labels.nunique())))
    axes = figure.subplots()
    boxes(axes, wells["value"], labels, SKY)
    axes.set(title=f"By {short(title)}", xlabel=short(analysis.screen.response))
    return figure


def distributions(analysis: Analysis, facts: Mapping[str, Mapping[str, str]]) -> dict[str, Figure]:
    """Plot the values by ligand, core, wingtip, condition and each factor such as the solvent, where these vary."""
    groupings: list[tuple[str, str, Mapping[str, str] | None]] = [("ligand", "ligand", None)]
    groupings += [(kind, "ligand", facts[kind]) for kind in ("core", "wingtip") if kind in facts]
    groupings += [(str(name), "condition", dict(column)) for name, column in analysis.screen.factors.items()]
    groupings.append(("condition", "condition", None))
    return {
        title: distribution(analysis, key, groups, title)
        for title, key, groups in groupings
        if 1 < (analysis.wells[key] if groups is None else analysis.wells[key].map(groups)).nunique() <= MOST_LABELS
    }

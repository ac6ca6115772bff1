"""Figures of a screen's models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nhc_descriptors.modelling.fitting import ModelResult
from nhc_descriptors.modelling.model_file import MODELS
from nhc_descriptors.modelling.models.baselines import BASELINES
from nhc_descriptors.report.axes import WIDTH, label_rows, panels, rows_height, short
from nhc_descriptors.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

_MOST_PANELS = 8
_MOST_SPLITS = 12
_MOST_VECTOR_POINTS = 2000
_SPECIES_COLOURS = (BLUE, GREEN, PURPLE, RED, SKY, ORANGE)


def _evenly(names: Sequence[str], most: int) -> list[str]:
    return [names[n] for n in np.linspace(0, len(names) - 1, min(most, len(names))).round().astype(int)]


def _legend(figure: Figure, axes: Sequence[Axes]) -> None:
    entries = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    columns = len(entries) if figure.get_figwidth() > 0.7 * WIDTH else 2
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def _error_bars(axes: Axes, table: pd.DataFrame, column: str, result: ModelResult) -> None:
    means = table.groupby("model", sort=False)[column].mean()
    colours = [BLUE if name == "recommended" else "#c8c8c8" if name in BASELINES else SKY for name in means.index]
    axes.barh(range(len(means)), means, height=0.7, color=colours)
    spread = table.groupby("model").cumcount() / max(table["condition"].nunique() - 1, 1) - 0.5
    rows = means.index.get_indexer(pd.Index(table["model"])) + 0.5 * spread * (table["condition"].nunique() > 1)
    axes.plot(table[column], rows, ".", color="black", markersize=3, alpha=0.45, label="one condition")
    if (error := result.inputs.analysis.experimental_error) == error:
        axes.axvline(error, color=RED, linestyle=":", label="experimental error")
    label_rows(axes, list(means.index))
    axes.set_xlabel("MAE")


def errors_by_model(result: ModelResult) -> Figure:
    """Each model's mean error and its conditions', as the paper would report it and for unseen ligands."""
    titles = {"loo_mae": "Leave-one-out after selection (too hopeful)", "nested_mae": "Nested", "test_mae": "Test set"}
    shown = [column for column in titles if result.metrics[column].notna().any()]
    figure, axes = panels(len(shown), len(shown), 3.2, sharex=True, sharey=True)
    for ax, column in zip(axes, shown, strict=True):
        _error_bars(ax, result.metrics, column, result)
        ax.set_title(titles[column])
    _legend(figure, axes)
    return figure


def errors_by_split(result: ModelResult) -> Figure:
    """The test errors of the first twelve splits."""
    splits = list(result.split_metrics.groupby("split", sort=False))[:_MOST_SPLITS]
    figure, axes = panels(len(splits), 4, 2.8, sharex=True, sharey=True)
    for ax, (name, table) in zip(axes, splits, strict=True):
        _error_bars(ax, table, "test_mae", result)
        ax.set_title(short(str(name)))
    _legend(figure, axes)
    return figure


def _parity_frame(axes: Axes, result: ModelResult, rows: pd.DataFrame, title: str) -> None:
    values = rows.filter(["measured", "unseen", "prediction"]).to_numpy(dtype=float)
    low, high = result.model.bounds if result.model.is_yield else (np.nanmin(values), np.nanmax(values))
    limits = low - 0.04 * (high - low), high + 0.04 * (high - low)
    axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlim=limits, ylim=limits, title=title, xlabel="measured", ylabel="predicted", box_aspect=1)
    axes.locator_params(nbins=4)


def _parity(axes: Axes, result: ModelResult, rows: pd.DataFrame, title: str) -> None:
    test, new = rows["set"] == "test", rows["unseen_wingtip"].eq(True)
    kinds = {
        "training ligand, nested": (~test, "o", BLUE),
        "test ligand": (test & ~new, "s", ORANGE),
        "test ligand, unseen wingtip": (new, "^", RED),
    }
    crowded = len(rows) > 300
    for label, (chosen, marker, colour) in kinds.items():
        if chosen.any():
            axes.plot(
                *rows.loc[chosen, ["measured", "unseen"]].to_numpy().T,
                marker,
                color=colour,
                markersize=3 if crowded else 5,
                markeredgewidth=0,
                alpha=0.45 if crowded else 0.8,
                label=label,
                rasterized=len(rows) > _MOST_VECTOR_POINTS,
            )
    _parity_frame(axes, result, rows, title)


def parity_by_model(result: ModelResult) -> Figure:
    """All conditions together, with every point predicted by a fit that never saw its ligand."""
    figure, axes = panels(len(MODELS), len(MODELS), 3.7)
    for ax, name in zip(axes, MODELS, strict=True):
        _parity(ax, result, result.predictions[result.predictions["model"] == name], name)
    _legend(figure, axes)
    return figure


def parity_by_condition(result: ModelResult, model: str = "recommended") -> Figure:
    """Up to eight conditions, spread evenly from the best predicted to the worst."""
    scores = result.metrics[result.metrics["model"] == model].set_index("condition").sort_values("nested_mae")
    conditions = _evenly(list(scores.index), _MOST_PANELS)
    rows = result.predictions[result.predictions["model"] == model]
    figure, axes = panels(len(conditions), 4, 2.9)
    for ax, name in zip(axes, conditions, strict=True):
        title = f"{short(name)}\nnested MAE {scores['nested_mae'][name]:.3g}, R² {scores['nested_r2'][name]:.2f}"
        _parity(ax, result, rows[rows["condition"] == name], title)
    _legend(figure, axes)
    return figure


def agnostic_coefficients(result: ModelResult) -> Figure:
    """The shared terms' coefficients in each condition."""
    terms = list(result.coefficients[result.coefficients["model"] == "agnostic"].groupby(["descriptor", "power"]))
    conditions = result.data.conditions
    figure, axes = panels(len(terms), 2, rows_height(len(conditions)), sharex=True, sharey=True)
    for ax, (_, rows) in zip(axes, terms, strict=True):
        values = rows["coefficient"]
        ax.barh(range(len(rows)), values, height=0.7, color=np.where(values > 0, BLUE, ORANGE).tolist())
        ax.axvline(0, color="black", linewidth=0.8)
        squared = ", squared" if rows["power"].iloc[0] == 2 else ""
        ax.set(title=short(rows["descriptor"].iloc[0], 50) + squared, xlabel="coefficient")
    label_rows(axes[0], conditions)
    return figure


def conformer_spread(result: ModelResult, model: str = "agnostic") -> Figure:
    """Up to four conditions' predictions from each conformer alone, beside those from the ensembles."""
    single = result.conformer_predictions[result.conformer_predictions["model"] == model]
    rows = single.merge(result.predictions.drop(columns="unseen"), on=["model", "ligand", "condition"])
    colours = dict(zip(single["species"].unique(), _SPECIES_COLOURS * 4, strict=False))
    conditions = _evenly(result.data.conditions, 4)
    figure, axes = panels(len(conditions), 4, 3.0)
    for ax, name in zip(axes, conditions, strict=True):
        own = rows[rows["condition"] == name]
        moved = own[~np.isclose(own["prediction"], own["fitted"])]
        for species, part in moved.groupby("species", sort=False):
            label = f"one {species} conformer"
            ax.plot(part["measured"], part["prediction"], "_", markersize=7, color=colours[species], label=label)
        ensembles = own.drop_duplicates("ligand")
        ax.plot(ensembles["measured"], ensembles["fitted"], "o", color="black", markersize=3, label="ensembles")
        _parity_frame(ax, result, own, short(name))
    _legend(figure, axes)
    return figure

"""A model's report."""

import pandas as pd

from nhc_descriptors.modelling.fitting import ModelResult
from nhc_descriptors.modelling.intervals import LEVEL
from nhc_descriptors.report import model_figures, screen_figures
from nhc_descriptors.report.page import embedded, figure_style, render


def model_page(result: ModelResult) -> str:
    """One HTML file that needs no other, and no network."""
    analysis = result.inputs.analysis
    with figure_style():
        figures = {
            "map": screen_figures.yield_map(analysis),
            "errors": model_figures.errors_by_model(result),
            "parity": model_figures.parity_by_model(result),
            "coefficients": model_figures.agnostic_coefficients(result),
        }
        if len(result.data.conditions) > 1:
            figures["conditions"] = model_figures.parity_by_condition(result)
        if len(result.split_metrics):
            figures["splits"] = model_figures.errors_by_split(result)
        if len(result.conformer_predictions):
            figures["conformers"] = model_figures.conformer_spread(result)
        groups = screen_figures.distributions(analysis, result.inputs.facts)
        images, distributions = ({name: embedded(f) for name, f in found.items()} for found in (figures, groups))
    return render(
        "model.html",
        result=result,
        analysis=analysis,
        data=result.data,
        images=images,
        distributions=distributions,
        level=LEVEL,
        splits=result.split_metrics.drop_duplicates("split"),
        conformer_ranges=_conformer_ranges(result.conformer_predictions),
    )


def _conformer_ranges(predictions: pd.DataFrame) -> pd.DataFrame:
    """By ligand and model, how far the predictions from single conformers lie apart, averaged over the conditions."""
    if predictions.empty:
        return predictions
    groups = predictions.groupby(["ligand", "model", "condition"])["prediction"]
    ranges = (groups.max() - groups.min()).groupby(["ligand", "model"]).mean().unstack()
    return ranges.sort_values("agnostic", ascending=False)

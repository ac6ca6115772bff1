"""Errors by model and condition, and the verdict that they allow."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.modelling.dataset import Dataset
from nhc_descriptors.modelling.intervals import half_width
from nhc_descriptors.modelling.models.baselines import BASELINES
from nhc_descriptors.modelling.validation import Fold

ORDER = ("recommended", "specific", "agnostic", "onehot", "ecfp", "random", *BASELINES)
#: The p-value that the recommended model needs, and the stricter one for the others, which are several chances.
_SIGNIFICANT = 0.05
_SIGNIFICANT_AMONG_OTHERS = 0.0125


def _scores(kind: str, measured: Floats, predicted: Floats) -> dict[str, float]:
    seen = np.isfinite(measured) & np.isfinite(predicted)
    measured, errors = measured[seen], (predicted - measured)[seen]
    varies = seen.any() and np.ptp(measured)
    return {
        f"{kind}_mae": float(np.abs(errors).mean()) if seen.any() else np.nan,
        f"{kind}_r2": float(1 - (errors**2).mean() / measured.var()) if varies else np.nan,
    }


def metrics(data: Dataset, final: Fold, nested: Mapping[str, Floats], p_values: Mapping[str, Floats]) -> pd.DataFrame:
    """A row for each model and condition. Without ``nested``, the columns that rest on it are left out."""
    rows, n = [], data.training
    for name in filter(final.predicted.__contains__, ORDER):
        for c, condition in enumerate(data.conditions):
            train, test, predicted = data.y[:n, c], data.y[n:, c], final.predicted[name][:, c]
            row: dict[str, object] = {"model": name, "condition": condition}
            row |= _scores("train", train, predicted[:n]) | _scores("loo", train, final.left_out[name][:, c])
            row |= _scores("nested", train, nested[name][:, c]) if nested else {}
            row |= _scores("test", test, predicted[n:])
            row |= {"ligands": np.isfinite(train).sum(), "test_ligands": np.isfinite(test).sum()}
            if nested:
                errors, missed = nested[name][:, c] - train, np.abs(predicted[n:] - test)[np.isfinite(test)]
                width = half_width(errors)
                row |= {
                    "p_value": p_values[name][c] if name in p_values else np.nan,
                    "overall_p_value": p_values[name][-1] if name in p_values else np.nan,
                    "interval": width,
                    "test_coverage": np.mean(missed <= width) if len(missed) else np.nan,
                }
            rows.append(row)
    return pd.DataFrame(rows)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """Each model's means over the conditions, its ``gain`` on the better baseline, and whether it ``beats`` that."""
    means = table.drop(columns=["condition", "ligands", "test_ligands", "p_value"]).groupby("model", sort=False).mean()
    means = means.rename(columns={"overall_p_value": "p_value"})
    means["gain"] = 1 - means["nested_mae"] / means["nested_mae"][list(BASELINES)].min()
    needed = np.where(means.index == "recommended", _SIGNIFICANT, _SIGNIFICANT_AMONG_OTHERS)
    means["beats"] = (means["gain"] > 0) & (means["p_value"] <= needed + 1e-12)
    return means


def rounded(value: float) -> str:
    """Three significant digits."""
    return f"{value:#.3g}".rstrip(".")


def verdict(means: pd.DataFrame) -> str:
    baseline = str(means["nested_mae"][list(BASELINES)].idxmin())

    def figures(name: str) -> str:
        error, r2, gain, p = (means[column][name] for column in ("nested_mae", "nested_r2", "gain", "p_value"))
        return (
            f"predicts an unseen ligand with an MAE of {rounded(error)} (R² {r2:z.2f}), which is {abs(gain):.0%} "
            f"{'under' if gain > 0 else 'over'} the {rounded(means['nested_mae'][baseline])} of guessing the {baseline}"
        ) + (f" (p = {p:.2g})" if p == p else "")

    if means["beats"]["recommended"]:
        return f"The recommended model beats the baseline: it {figures('recommended')}."
    if means["beats"].any():
        best = str(means["nested_mae"][means["beats"]].idxmin())
        return f"The recommended model does not beat the baseline, but the {best} model does: it {figures(best)}."
    if means["gain"]["recommended"] <= 0:
        return f"No model beats the baseline. The recommended one {figures('recommended')}."
    if means["p_value"].isna().all():
        return f"Without permutations, chance is not ruled out. The recommended model {figures('recommended')}."
    return f"No model beats the baseline by more than chance could. The recommended one {figures('recommended')}."

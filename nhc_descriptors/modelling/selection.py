"""Which descriptors the models use, and how steadily."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nhc_descriptors.modelling.model_file import Model
from nhc_descriptors.modelling.validation import Fold

_LEAST_WEIGHT = 0.005


def selection(names: Sequence[str], final: Fold, folds: Sequence[Fold]) -> pd.DataFrame:
    """A row for each descriptor that a fit chose or gave weight.

    ``specific`` and ``agnostic`` are the shares of the nested fits that chose it, or one that it stands for.
    ``recommended`` is the mean weight there of it and those together. ``stands_for`` lists them.
    """
    group = np.arange(len(names))
    group[final.scaler.columns] = final.scaler.columns[final.stands_for]
    shares = {model: np.zeros(len(names)) for model in ("recommended", "specific", "agnostic")}
    for fold in folds:
        groups = group[fold.scaler.columns]
        np.add.at(shares["recommended"], groups, fold.process.weights.sum(axis=0) / len(folds))
        for model, fit in fold.pairs.items():
            for equation in fit.equations:
                chosen = np.unique(groups[[term.column for term in equation.terms]])
                shares[model][chosen] += 1 / (len(folds) * len(fit.equations))
    table = pd.DataFrame({"descriptor": names, **shares})
    used = [term.column for fit in final.pairs.values() for equation in fit.equations for term in equation.terms]
    shown = (table["recommended"] >= _LEAST_WEIGHT) | (table["specific"] + table["agnostic"] > 0)
    table = table[shown | table.index.isin(final.scaler.columns[used])].copy()
    table["stands_for"] = [
        "; ".join(names[m] for m in np.flatnonzero(group == n).tolist() if m != n) for n in table.index
    ]
    relative = table[list(shares)] / table[list(shares)].max()
    order = relative.sum(axis=1).round(9).sort_values(ascending=False, kind="stable").index
    return table.loc[order].reset_index(drop=True)


def coefficients(model: Model) -> pd.DataFrame:
    """The terms of `specific` and `agnostic`: the change of the transformed response per standard deviation."""
    rows = [
        (name, condition, model.descriptors[term.column], term.power, term.coefficient, equation.alpha)
        for name, fit in (("specific", model.specific), ("agnostic", model.agnostic))
        for condition, equation in zip(model.conditions, fit.equations, strict=True)
        for term in equation.terms
    ]
    return pd.DataFrame(rows, columns=["model", "condition", "descriptor", "power", "coefficient", "alpha"])

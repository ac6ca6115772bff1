"""Nested errors, other candidates for the recommended model, and the intervals' coverage, on measured screens."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge, RidgeCV

from nhc_descriptors.explore.modelling import model
from nhc_descriptors.modelling.models.pruning import representatives
from nhc_descriptors.modelling.models.scaling import Scaler
from nhc_descriptors.modelling.models.search import loo_errors
from nhc_descriptors.modelling.prediction import predict

SCREENS = Path(__file__).parents[2] / "shared" / "data" / "yields"
OUTER_FOLDS = 23


def ridge_on_all(z, y, new):
    return RidgeCV(np.logspace(0, 5, 21)).fit(z, y).predict(new)


def extra_trees(z, y, new):
    return ExtraTreesRegressor(100, max_features=1 / 3, random_state=0).fit(z, y.squeeze()).predict(new)


def best_pairs(z, y, new):
    kept = np.unique(representatives(z, 0.9))
    pairs = kept[np.column_stack(np.triu_indices(len(kept)))]
    best = map(np.unique, pairs[np.argsort(np.median(loo_errors(z[:, kept], y, 1.0), axis=1))[:50]])
    return np.mean([Ridge(1.0).fit(z[:, pair], y).predict(new[:, pair]) for pair in best], axis=0)


def nested_mae(method, x, y):
    errors = []
    for n in range(len(x)):
        rest = np.arange(len(x)) != n
        scaler = Scaler.of(x[rest])
        errors.append(method(scaler(x[rest]), y[rest], scaler(x[[n]])).ravel().clip(0, 100) - y[n])
    return np.abs(errors).mean()


def held_out(folder, ligands):
    """Each ligand's intervals from a whole run without it, the choice of conditions too."""
    found = []
    for n in range(min(OUTER_FOLDS, len(ligands))):
        test = ligands[n::OUTER_FOLDS]
        # The one good condition of ni-suzuki has a median of 25.5, which some folds would push under the default.
        options = {"test": test, "permutations": 0, "min_median": 20 if "suzuki" in folder.name else None}
        result = model(folder / "descriptors.csv", folder / "yields.csv", **options)
        predictions = predict(result.model, folder / "descriptors.csv")
        found.append(predictions[predictions["ligand"].isin(test)].merge(result.inputs.analysis.wells))
    return pd.concat(found)


if not SCREENS.is_dir():
    print(f"Skipped: the measured screens are not in {SCREENS}")
    sys.exit()
for folder in sorted(SCREENS.iterdir()):
    result = model(folder / "descriptors.csv", folder / "yields.csv", ligands=folder / "ligands.csv")
    print(f"\n{folder.name}: {result.data.y.shape}. {result.verdict}")
    print(result.summary[["loo_mae", "nested_mae", "nested_r2", "gain", "p_value"]].round(3))
    for method in (ridge_on_all, extra_trees, best_pairs):
        print(f"{method.__name__}: nested MAE {nested_mae(method, result.data.x, result.data.y):.1f}")
    wells = held_out(folder, result.data.ligands)
    inside = wells["value"].between(wells["lower"], wells["upper"])
    flagged = wells["out_of_domain"]
    print(
        f"90 % intervals: {inside.mean():.1%} of {len(wells)} wells inside, "
        f"{(wells.upper - wells.lower).mean():.0f} wide; "
        f"{wells['ligand'][flagged].nunique()} ligands out of domain, with {inside[flagged].mean():.0%} inside"
    )

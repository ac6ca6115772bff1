"""Ranking candidates with a fitted model: the call behind ``nhc screen``."""

import pandas as pd

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY, PathLike
from nhc_descriptors.core.text import listing
from nhc_descriptors.explore.candidates import descriptors_of
from nhc_descriptors.ligands.sources import LigandSources
from nhc_descriptors.modelling.intervals import LEVEL, half_width
from nhc_descriptors.modelling.model_file import Model
from nhc_descriptors.modelling.prediction import predict
from nhc_descriptors.modelling.reading.names import match
from nhc_descriptors.study.results import Progress


def screen(
    model: PathLike | Model,
    candidates: LigandSources = LIBRARY,
    *,
    condition: str | None = None,
    lowest_first: bool = False,
    using: str = "recommended",
    level: float = LEVEL,
    study: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Rank candidate ligands by what a fitted model predicts for them.

    Args:
        model: A `Model`, its ``model.json`` or its folder.
        candidates: A table of descriptors, a study, or any ligands. The default is the library.
        condition: The one condition to rank by. The default is the mean over all.
        lowest_first: Whether a low response is the good one.
        using: The model to use: ``recommended``, ``specific`` or ``agnostic``.
        level: The share of new ligands that the intervals should hold, between 0 and 1.
        study: The folder in which ligands that the library lacks are computed.
        jobs: The number of cores to use. The default is all.
        progress: A function that is told the share of the work that is done, the finished ligands and their total.

    Returns:
        A row for each candidate, the best first, with its ``prediction`` and the interval from ``lower`` to ``upper``
        in the response's unit. ``attrs["notes"]`` lists what the user should know.

    Example:
        >>> fitted = nhc.model("descriptors.csv", "yields.csv", permutations=0).model
        >>> nhc.screen(fitted, "descriptors.csv")["prediction"].is_monotonic_decreasing
        True
    """
    model = model if isinstance(model, Model) else Model.load(model)
    wanted = model.conditions if condition is None else [*match([condition], model.conditions, aliases=False).values()]
    if not wanted:
        raise InputError(f"the model has no condition {condition!r}; it has {listing(model.conditions)}")
    needed = [
        name for name, is_used in zip(model.descriptors, model.reliance(using).any(axis=0), strict=True) if is_used
    ]
    errors = pd.DataFrame(model.errors[using], columns=model.conditions)[wanted].mean(axis=1).to_numpy()
    width = half_width(errors, level)
    wells = predict(
        model, descriptors_of(candidates, model.fingerprint, needed, study, jobs, progress), using=using, level=level
    )
    notes = wells.attrs.pop("notes")
    by_ligand = wells[wells["condition"].isin(wanted)].groupby("ligand", sort=False)
    values = wells.pivot(index="ligand", columns="condition", values="prediction").loc[wells["ligand"].unique()]
    mean = values[wanted].mean(axis=1, skipna=False)
    predicted = values.dropna(how="all")
    table = pd.DataFrame(
        {
            "prediction": mean,
            "lower": (mean - width).clip(*model.possible),
            "upper": (mean + width).clip(*model.possible),
            "out_of_domain": by_ligand["out_of_domain"].any(),
            "trained": by_ligand["trained"].any(),
            "nearest": by_ligand["nearest"].first(),
            "best_condition": predicted.idxmin(axis=1) if lowest_first else predicted.idxmax(axis=1),
        },
        index=mean.index,
    )
    table = table.sort_values("prediction", ascending=lowest_first, kind="stable").reset_index()
    table.insert(0, "rank", table["prediction"].rank(ascending=lowest_first, method="min").astype("Int64"))
    table.attrs["notes"] = notes
    return table

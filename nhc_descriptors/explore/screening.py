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
    """A row for each candidate, the best first, by its prediction in one ``condition`` or its mean over all.

    ``candidates`` are descriptors or ligands. Ligands that the library lacks are computed in the folder ``study``.
    ``attrs["notes"]`` lists what the user should know.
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

"""From two tables to fitted and validated models."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import loky
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

import nhc_descriptors
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import listing
from nhc_descriptors.modelling import conformers as single_conformers
from nhc_descriptors.modelling.dataset import Dataset, dataset, exclusions
from nhc_descriptors.modelling.identity import structure_key
from nhc_descriptors.modelling.inputs import Inputs
from nhc_descriptors.modelling.metrics import metrics, summary, verdict
from nhc_descriptors.modelling.model_file import MODELS, Model
from nhc_descriptors.modelling.models.encodings import Facts, encodings, unseen_wingtips, wingtips_of
from nhc_descriptors.modelling.reading.splits import Split
from nhc_descriptors.modelling.selection import coefficients, selection
from nhc_descriptors.modelling.settings import Settings
from nhc_descriptors.modelling.validation import Fold, Validation

_VALUES_IN_FLIGHT = 2_500_000  # of the descriptor table, over all threads; each takes about 0.5 kB


@dataclass(frozen=True, eq=False)
class ModelResult:
    """The models of one screen, and all that is known about them. Errors are in the response's own unit."""

    inputs: Inputs
    data: Dataset
    model: Model
    #: One or two sentences: does any model beat the baseline?
    verdict: str
    #: What was interpreted, left out or assumed.
    notes: list[str]
    #: The number of pair models that one search covers.
    searched: int
    summary: pd.DataFrame
    metrics: pd.DataFrame
    predictions: pd.DataFrame
    selection: pd.DataFrame
    coefficients: pd.DataFrame
    split_metrics: pd.DataFrame
    conformer_predictions: pd.DataFrame


def fit_models(
    inputs: Inputs, settings: Settings, jobs: int | None = None, progress: Callable[[str], None] = lambda step: None
) -> ModelResult:
    """The first split gives the model and is validated in full. The others are fitted and tested."""
    table, facts, notes = inputs.descriptors, inputs.facts, list(inputs.notes)
    datasets = [dataset(table, inputs.analysis, inputs.first_names, split, settings) for split in inputs.splits]
    data = datasets[0]
    encoded = encodings(facts, inputs.ligands, notes)

    def validation_of(part: Dataset) -> Validation:
        rows = [inputs.ligands.index(name) for name in part.ligands]
        return Validation(part, {name: features[rows] for name, features in encoded.items()}, settings)

    with _threads(jobs, max(data.x.size, len(table.names) * len(data.conditions))) as pool:
        progress(
            f"fitting {len(data.distinct)} ligands, {len(table.names)} descriptors, {len(data.conditions)} condition(s)"
        )
        validation = validation_of(data)
        final = validation.final()
        progress(f"nested validation: {data.folds.max() + 1} more fits")
        folds = list(validation.nested(pool))
        progress(f"{settings.permutations} permutations")
        p_values = validation.p_values(pool)
        finals = [final, *pool.map(lambda part: validation_of(part).final(), datasets[1:])]

        back = np.argsort(np.argsort(data.folds, kind="stable"))
        nested = {name: np.concatenate([fold.predicted[name] for fold in folds])[back] for name in final.predicted}
        errors = metrics(data, final, nested, p_values)
        means = summary(errors)
        model = _stored(inputs, data, final, nested, list(means.index[means["beats"]]), settings)
        notes += exclusions(data.left_out) + _gap_notes(table.names, data, final)
        by_conformer = _by_conformer(inputs, model, data, final, notes)
    return ModelResult(
        inputs=inputs,
        data=data,
        model=model,
        verdict=verdict(means),
        notes=notes,
        searched=final.searched,
        summary=means,
        metrics=errors,
        predictions=_predictions(data, final, nested, facts),
        selection=selection(table.names, final, folds),
        coefficients=coefficients(model),
        split_metrics=pd.concat(
            map(partial(_split_metrics, inputs), inputs.splits, datasets, finals, strict=True), ignore_index=True
        ),
        conformer_predictions=by_conformer,
    )


@contextmanager
def _threads(jobs: int | None, size: int) -> Iterator[Executor]:
    """Each thread does its own linear algebra on one core, so that their number does not change the result."""
    pool = ThreadPoolExecutor(max(1, min(jobs or loky.cpu_count(), _VALUES_IN_FLIGHT // size)))
    with threadpool_limits(1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _stored(
    inputs: Inputs, data: Dataset, final: Fold, nested: Mapping[str, Floats], beating: list[str], settings: Settings
) -> Model:
    n, drawings = data.training, inputs.facts.get("smiles", {})
    # Each ligand gives one error to the intervals: that of its first name with a value, since a mean's is smaller.
    errors = {name: pd.DataFrame(nested[name] - data.y[:n]).groupby(data.first_rows).first() for name in MODELS}
    return Model(
        written_by=f"nhc_descriptors {nhc_descriptors.__version__}",
        fingerprint=inputs.descriptors.fingerprint,
        settings=settings,
        response=inputs.analysis.screen.response,
        is_yield=data.full_scale is not None,
        bounds=final.bounds,
        conditions=data.conditions,
        ligands=[data.ligands[row] for row in data.distinct],
        structures={name: structure_key(drawings[name]) if name in drawings else "" for name in data.ligands[:n]},
        wingtips=sorted(wingtips_of(inputs.facts, data.ligands[:n])),
        beating=beating,
        recommended=final.process,
        specific=final.pairs["specific"],
        agnostic=final.pairs["agnostic"],
        errors={name: table.to_numpy() for name, table in errors.items()},
        descriptors=[inputs.descriptors.names[column] for column in final.scaler.columns],
        training=final.scaler.filled(data.pooled(data.x)),
    )


def _gap_notes(names: Sequence[str], data: Dataset, final: Fold) -> list[str]:
    notes = []
    if unused := [names[n] for n in np.setdiff1d(np.arange(len(names)), final.scaler.columns).tolist()]:
        notes.append(f"{len(unused)} descriptor(s) are constant or too often empty to be used: {listing(unused, 5)}.")
    gaps = np.isnan(data.x[:, final.scaler.columns]).sum(axis=1)
    if filled := [f"{name!r} ({count})" for name, count in zip(data.ligands, gaps, strict=True) if count]:
        notes.append(f"Empty descriptors were taken as the training median, for {', '.join(filled)}.")
    return notes


def _by_conformer(inputs: Inputs, model: Model, data: Dataset, final: Fold, notes: list[str]) -> pd.DataFrame:
    if inputs.conformers is not None:
        x = data.x[:, final.scaler.columns]
        try:
            return single_conformers.conformer_predictions(model, inputs.conformers, data.ligands, x)
        except InputError as error:  # the models stand without them
            notes.append(f"No predictions by conformer: {error}.")
    return pd.DataFrame(columns=single_conformers.COLUMNS)


def _unseen(data: Dataset, facts: Facts) -> list[bool | None]:
    return unseen_wingtips(facts, data.ligands[data.training :], wingtips_of(facts, data.ligands[: data.training]))


def _predictions(data: Dataset, final: Fold, nested: Mapping[str, Floats], facts: Facts) -> pd.DataFrame:
    """``unseen`` comes from a fit that never saw the ligand: a nested one, or the final one for a test ligand."""
    n, count = data.training, len(data.conditions)
    about: dict[str, Any] = {
        "ligand": np.repeat(np.array(data.ligands, dtype=object), count),
        "condition": data.conditions * len(data.ligands),
        "set": np.repeat(np.where(np.arange(len(data.ligands)) < n, "train", "test"), count),
        "unseen_wingtip": np.repeat(np.array([None] * n + _unseen(data, facts), dtype=object), count),
        "measured": data.y.ravel(),
    }
    frames = []
    for name, values in final.predicted.items():
        unseen = np.vstack([nested[name], values[n:]])
        frames.append(pd.DataFrame({"model": name, **about, "fitted": values.ravel(), "unseen": unseen.ravel()}))
    return pd.concat(frames, ignore_index=True)


def _split_metrics(inputs: Inputs, split: Split, data: Dataset, final: Fold) -> pd.DataFrame:
    tested, names, unseen = data.ligands[data.training :], inputs.descriptors.names, _unseen(data, inputs.facts)
    terms = final.pairs["agnostic"].equations[0].terms
    table = metrics(data, final, {}, {})
    table.insert(0, "split", split.name)
    table["tested"] = "; ".join(tested)
    table["unseen_wingtip"] = "; ".join(name for name, new in zip(tested, unseen, strict=True) if new)
    table["agnostic_terms"] = "; ".join(names[final.scaler.columns[t.column]] + "²" * (t.power - 1) for t in terms)
    return table if tested else table.iloc[:0]

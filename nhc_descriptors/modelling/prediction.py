"""Predicting new ligands with a stored model."""

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats, Mask
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.core.text import listing
from nhc_descriptors.modelling.domain import out_of_domain
from nhc_descriptors.modelling.identity import equal_rows, structure_key
from nhc_descriptors.modelling.intervals import LEVEL, half_width
from nhc_descriptors.modelling.model_file import Model
from nhc_descriptors.modelling.models.encodings import unseen_wingtips
from nhc_descriptors.modelling.models.scaling import MAX_GAPS
from nhc_descriptors.modelling.reading.descriptor_tables import DescriptorTable, read_descriptors
from nhc_descriptors.modelling.reading.names import match

#: Ligands times conditions.
MAX_PREDICTIONS = 5_000_000


def predict(
    model: PathLike | Model, descriptors: TableSource, *, using: str = "recommended", level: float = LEVEL
) -> pd.DataFrame:
    """Predict every row of a table, as `nhc_descriptors.predict` describes."""
    model = model if isinstance(model, Model) else Model.load(model)
    reliance = model.reliance(using)
    needed = np.flatnonzero(reliance.any(axis=0))
    widths = np.array([half_width(errors, level) for errors in model.errors[using].T])
    table = read_descriptors(descriptors, exactly=[model.descriptors[n] for n in needed], method=model.fingerprint)
    if (count := len(table.ligands) * len(model.conditions)) > MAX_PREDICTIONS:
        raise InputError(f"{table.source}: {count:,} predictions, over the limit of {MAX_PREDICTIONS:,}; split it")
    x = np.full((len(table.ligands), len(model.descriptors)), np.nan)
    x[:, needed] = table.values

    shape = len(x), len(model.conditions)
    gaps = np.isnan(table.values)
    values = np.where(gaps @ reliance[:, needed].T > MAX_GAPS, np.nan, model.values(using, x))
    training, new = model.scaler(model.training), model.scaler(x)
    outside, nearest = map(np.column_stack, zip(*(out_of_domain(training, new, row) for row in reliance), strict=True))
    columns = {
        "ligand": np.array(table.ligands, dtype=object)[:, None],
        "condition": np.array(model.conditions, dtype=object),
        "prediction": values,
        "lower": (values - widths).clip(*model.possible),
        "upper": (values + widths).clip(*model.possible),
        "out_of_domain": outside | np.isnan(values),
        "nearest": np.array(model.ligands, dtype=object)[nearest],
        "unseen_wingtip": np.array(unseen_wingtips(table.facts, table.ligands, set(model.wingtips)))[:, None],
        "gaps": gaps.astype(np.int64) @ (reliance[:, needed] > 0).T,
        "trained": _trained(model, table, new[:, needed], training[:, needed])[:, None],
    }
    found = pd.DataFrame({name: np.broadcast_to(column, shape).ravel() for name, column in columns.items()})
    found.attrs["notes"] = _notes(model, using, table, found)
    return found


def _trained(model: Model, table: DescriptorTable, new: Floats, training: Floats) -> Mask:
    """A name, or equal z-scores in ``new`` and ``training``, counts only where the structures do not tell."""
    structures, own = dict.fromkeys(model.ligands, "") | model.structures, table.facts.get("smiles", {})
    if (known := set(structures.values()) - {""}) and not table.fingerprint:  # a study's SMILES are canonical already
        own = {name: structure_key(text) for name, text in own.items()}
    named = match(table.ligands, list(structures))
    by_name = {name for name, other in named.items() if not (own.get(name) and structures[other])}
    by_structure = {name for name, text in own.items() if text in known}
    unknown = np.array([not (own.get(name) and all(structures.values())) for name in table.ligands])
    equal = equal_rows(new, training).any(axis=1) & np.isfinite(table.values).any(axis=1)
    is_telling = len(np.unique(training, axis=0)) == len(training)  # a few counts can be equal by chance
    same = np.array([name in by_name or name in by_structure for name in table.ligands])
    return np.asarray(same | (equal & unknown & is_telling))


def _notes(model: Model, using: str, table: DescriptorTable, found: pd.DataFrame) -> list[str]:
    notes = list(table.notes)
    if using not in model.beating:
        notes.append(f"The {using} model was not shown to beat the baseline: do not rank ligands by it.")
    if table.fingerprint and not model.fingerprint:
        notes.append("The training table had no method fingerprint, so the two methods could not be compared.")
    failed = found["prediction"].isna()
    groups = {
        "No prediction, as descriptors that the model relies on are empty": failed,
        "Empty descriptors were taken as the training median": (found["gaps"] > 0) & ~failed,
        "Out of domain, so that the interval may not hold": found["out_of_domain"] & ~failed,
    }
    return notes + [
        f"{text}: {listing(found['ligand'][rows].unique())}." for text, rows in groups.items() if rows.any()
    ]

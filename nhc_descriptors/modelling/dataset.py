"""Joining descriptors and wells into the arrays of one split, and saying what was left out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import listing
from nhc_descriptors.modelling.reading.descriptor_tables import DescriptorTable
from nhc_descriptors.modelling.reading.names import with_suggestions
from nhc_descriptors.modelling.reading.splits import Split
from nhc_descriptors.modelling.replicates import Analysis
from nhc_descriptors.modelling.settings import MAX_CONDITIONS, MAX_LIGANDS, MAX_VALUES, MIN_LIGANDS, Settings

_MIN_MEDIAN_YIELD = 0.25
_MOST_EMPTY = 0.5
_LEAVE_ONE_OUT_WORK = 20_000_000  # ligands squared times descriptors
_CONDITION_WORK = 20  # a condition takes about as long as this many descriptors
_FOLDS = 10
_FEWEST_IN_FOLD = 4


@dataclass(frozen=True, eq=False)
class Dataset:
    """``x`` and ``y`` have a row for each ligand, the ``training`` ones first. Only ``y``'s conditions are modelled."""

    ligands: list[str]
    training: int
    conditions: list[str]
    x: Floats
    y: Floats
    #: For each training row, the first row of the same ligand, which may have been entered under two names.
    first_rows: Ints
    #: The fold that leaves out each training ligand.
    folds: Ints
    #: Why each other condition is not modelled.
    left_out: dict[str, str]
    full_scale: float | None

    @property
    def distinct(self) -> Ints:
        """The first row of each training ligand."""
        return np.unique(self.first_rows)

    def pooled(self, values: Floats, rows: Ints | None = None) -> Floats:
        """Return a row for each ligand among the training ``rows``: the mean over its names. Fits see only these."""
        rows = np.arange(self.training) if rows is None else rows
        if len(self.distinct) == self.training:
            return values[rows]
        return pd.DataFrame(values[rows]).groupby(self.first_rows[rows]).mean().to_numpy()


def usable_ligands(table: DescriptorTable, analysis: Analysis, notes: list[str]) -> list[str]:
    """The ligands with both descriptors and values, in an order that does not depend on the tables'."""
    screen, measured = analysis.screen, set(analysis.wells["ligand"])
    described = set(table.ligands)
    spare = [name for name in table.ligands if name not in measured]
    if not measured & described:
        raise InputError(
            f"no ligand is in both tables: {screen.source} has {listing(sorted(measured), 5)}, "
            f"and {table.source} has {listing(table.ligands, 5)}"
        )
    gaps = np.isnan(table.values)
    shares = gaps[:, ~gaps.all(axis=0)].mean(axis=1) if not gaps.all() else np.ones(len(gaps))
    empty = [
        name for name, share in zip(table.ligands, shares, strict=True) if share > _MOST_EMPTY and name in measured
    ]
    unmatched = sorted(set(screen.measurements["ligand"]) - described)
    if unmatched:
        notes.append(f"Left out, having no row of descriptors: {with_suggestions(unmatched, spare)}.")
    if empty:
        notes.append(f"Left out, as most of their descriptors are empty: {listing(empty, len(empty))}.")
    if spare:
        notes.append(f"Not modelled, having descriptors but no measured value: {listing(spare, 100)}.")
    ligands = sorted((measured & described) - set(empty), key=lambda name: (name.casefold(), name))
    if len(ligands) > MAX_LIGANDS or len(ligands) * len(table.names) > MAX_VALUES:
        raise InputError(
            f"{len(ligands):,} ligands with {len(table.names):,} descriptors are past the limit of {MAX_LIGANDS:,} "
            f"ligands or {MAX_VALUES:,} values; choose descriptors with --columns"
        )
    if len(ligands) < MIN_LIGANDS:
        raise InputError(" ".join([f"a model needs at least {MIN_LIGANDS} ligands, not {len(ligands)}.", *notes]))
    return ligands


def dataset(
    table: DescriptorTable, analysis: Analysis, first_names: Mapping[str, str], split: Split, settings: Settings
) -> Dataset:
    """Which conditions are modelled depends on the training ligands alone."""
    train = [name for name in first_names if name not in split.test | split.excluded]
    owners = pd.Series([first_names[name] for name in train], dtype=object).factorize()[0]
    _, distinct = np.unique(owners, return_index=True)
    if len(distinct) < MIN_LIGANDS:
        raise InputError(f"split {split.name!r} leaves {len(distinct)} ligands to train on; {MIN_LIGANDS} are needed")
    ligands = train + [name for name in first_names if name in split.test - split.excluded]
    wells, full_scale = analysis.wells, analysis.screen.full_scale
    conditions = list(analysis.screen.measurements["condition"].unique())
    if len(conditions) * len(ligands) > MAX_VALUES:
        raise InputError(f"{len(conditions):,} conditions are too many; check the columns with --condition")
    y = wells.pivot(index="ligand", columns="condition", values="value").reindex(index=ligands, columns=conditions)
    folds = _folds(len(distinct), max(len(table.names), _CONDITION_WORK * len(conditions)), settings)
    least = settings.min_median
    if least is None:
        least = _MIN_MEDIAN_YIELD * full_scale if full_scale else -np.inf
    pooled = y.iloc[: len(train)].groupby(owners).mean()
    reasons = {name: _reason(pooled[name], folds, least) for name in conditions}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    kept = [name for name in conditions if name not in left_out]
    if not kept:
        remedy = "--min-median 0 keeps poor conditions, and --condition names the columns that make one"
        raise InputError(f"no condition can be modelled. {' '.join(exclusions(left_out))} {remedy}.")
    if len(kept) > MAX_CONDITIONS or len(kept) * len(table.names) > MAX_VALUES:
        raise InputError(
            f"{len(kept):,} conditions with {len(table.names):,} descriptors are past the limit of {MAX_CONDITIONS:,} "
            f"conditions or {MAX_VALUES:,} for their product; model fewer at a time"
        )
    rows = {name: n for n, name in enumerate(table.ligands)}
    x = table.values[[rows[name] for name in ligands]]
    values = y[kept].to_numpy(dtype=float)
    return Dataset(ligands, len(train), kept, x, values, distinct[owners], folds[owners], left_out, full_scale)


def exclusions(left_out: dict[str, str]) -> list[str]:
    """A sentence for each reason, with its conditions."""
    groups = {reason: [name for name in left_out if left_out[name] == reason] for reason in left_out.values()}
    return [f"Conditions left out, {reason}: {listing(names, MAX_CONDITIONS)}." for reason, names in groups.items()]


def _folds(ligands: int, descriptors: int, settings: Settings) -> Ints:
    count = settings.folds or (ligands if ligands**2 * descriptors <= _LEAVE_ONE_OUT_WORK else _FOLDS)
    return np.arange(ligands) if count >= ligands else np.random.default_rng(settings.seed).permutation(ligands) % count


def _reason(values: "pd.Series[float]", folds: Ints, least: float) -> str:
    count = values.count()
    if count < MIN_LIGANDS or count - np.bincount(folds[values.notna()]).max() < _FEWEST_IN_FOLD:
        return "with too few measured ligands"
    if values.median() < least:
        return f"with a median under {least:g}"
    return "with one value for all ligands" if values.nunique() == 1 else ""

"""The rows of a table that are not data: totals and footnotes."""

import numpy as np

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing, tidy
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.numbers import is_word

_SUMMARIES = {"total", "grandtotal", "sum", "mean", "average", "avg", "median", "min", "max", "sd", "stdev"}


def without_margins(table: Table, notes: list[str]) -> Table:
    """Drop the rows that start with a word such as "Average", and the lone cells below the last full row."""
    filled = np.array([column != "" for column in table.columns]).T
    labels = [tidy(table.columns[first][row]) for row, first in enumerate(filled.argmax(axis=1).tolist())]
    margin = np.cumsum((filled.sum(axis=1) > 1)[::-1])[::-1] == 0
    summary = np.array([heading_key(label) in _SUMMARIES for label in labels])
    if summary.any() and (structures := table.find(*headings.FACTS["smiles"])) is not None:
        summary &= [not is_word(text) for text in table.text(structures)]  # a ligand may be named Max
    margin |= summary
    if margin.all():
        raise InputError(f"{table.source}: no values below its header")
    if not margin.any():
        return table
    skipped = [label for label, drop in zip(labels, margin, strict=True) if drop]
    notes.append(f"{table.source}: rows with a summary or without values were passed over: {listing(skipped, 100)}.")
    return table.only(~margin)

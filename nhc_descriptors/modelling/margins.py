"""The rows of a table that are not data: totals and footnotes."""

from dataclasses import replace

import numpy as np

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables import Table, heading_key, listing, tidy

_SUMMARIES = {"total", "grandtotal", "sum", "mean", "average", "avg", "median", "min", "max", "sd", "stdev"}


def without_margins(table: Table, notes: list[str]) -> Table:
    """Drop the rows that start with a word such as "Average", and the lone cells below the last full row."""
    filled = table.cells != ""
    labels = [tidy(cell) for cell in table.cells[np.arange(len(filled)), filled.argmax(axis=1)]]
    margin = np.cumsum((filled.sum(axis=1) > 1)[::-1])[::-1] == 0
    margin |= np.array([heading_key(label) in _SUMMARIES for label in labels])
    if margin.all():
        raise InputError(f"{table.source}: no values below its header")
    if not margin.any():
        return table
    skipped = [label for label, drop in zip(labels, margin, strict=True) if drop]
    notes.append(f"{table.source}: rows with a summary or without values were passed over: {listing(skipped, 100)}.")
    return replace(table, cells=table.cells[~margin], lines=np.array(table.lines)[~margin].tolist())

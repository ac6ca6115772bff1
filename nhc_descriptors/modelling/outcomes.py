"""Keeping the screen's results out of the descriptors, where one file holds both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nhc_descriptors.core.column import Column
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import heading_key, heading_words, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.descriptor_tables import DescriptorTable
from nhc_descriptors.modelling.replicates import Analysis

#: A column that ranks the ligands as well as this may have been calculated from the response.
_SUSPECT_CORRELATION = 0.98


def without_outcomes(
    table: DescriptorTable, analysis: Analysis, chosen: Sequence[str], notes: list[str]
) -> DescriptorTable:
    """Drop the response and the other results. ``chosen`` holds the names and patterns that the user asked for."""
    screen = analysis.screen
    places = {heading_key(name): n for n, name in enumerate(screen.header)}
    responses = {heading_key(headings.without_replicate(name)[0]) for name in screen.columns}
    shared = [name for name in table.names if heading_key(name) in places]
    results = {name for name in shared if heading_key(headings.without_replicate(name)[0]) in responses}
    unknown = [name for name in shared if not (name in results or name in chosen or headings.PROPERTY.search(name))]
    # Beside this package's descriptors, which their names mark, any other column was added with the results.
    is_study = any(map(Column.named, table.names))
    words = heading_words(screen.response)
    results |= {name for name in unknown if is_study or (words and words <= heading_words(name))}
    unknown = [name for name in unknown if name not in results]
    if unknown and not chosen:
        _refuse_doubtful(table, analysis, {name: places[heading_key(name)] for name in unknown})
        notes.append(
            f"Taken as descriptors, though in the screen's table; --ignore any result: {listing(unknown, 40)}."
        )
    if not results:
        return table
    keep = np.array([name not in results for name in table.names])
    if not keep.any():
        raise InputError(f"{table.source}: all its columns of numbers are responses; name the one with --response")
    notes.append(f"Not used as descriptors, being results of the screen: {listing(sorted(results), 100)}.")
    return replace(table, names=np.array(table.names)[keep].tolist(), values=table.values[:, keep])


def _refuse_doubtful(table: DescriptorTable, analysis: Analysis, places: dict[str, int]) -> None:
    """A column is in doubt if the response parts it from the other descriptors, or if it all but is the response."""
    screen = analysis.screen
    response = min(map(screen.header.index, screen.columns))
    values = pd.DataFrame(table.values, table.ligands, table.names)[list(places)]
    measured = analysis.wells.groupby("ligand")["value"].mean().reindex(values.index).dropna()
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = values.loc[measured.index].rank().corrwith(measured.rank()).abs()
    is_parted = min(places.values()) < response
    if doubtful := [n for n in places if (is_parted and places[n] > response) or likeness[n] > _SUSPECT_CORRELATION]:
        raise InputError(
            f"{table.source}: {listing(doubtful)} may be descriptors, or further results of the screen, which would "
            "give the response away; leave results out with --ignore, or name the descriptors with --columns"
        )

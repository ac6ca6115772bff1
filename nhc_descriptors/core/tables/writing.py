"""CSV that a spreadsheet cannot mistake for formulas."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TextIO

from nhc_descriptors.core.text import escaped

if TYPE_CHECKING:
    import pandas as pd

Cell = str | float | int | bool | None


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    write_rows(file, chain([header], rows))


def write_rows(file: TextIO, rows: Iterable[Sequence[Cell]]) -> None:
    """None and NaN become empty cells."""
    writer = csv.writer(file, lineterminator="\n")
    for row in rows:
        writer.writerow([escaped(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row])


def write_frame(file: TextIO, frame: "pd.DataFrame") -> None:
    """A DataFrame without its index, with numbers to ten digits."""
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rounded = ([float(f"{cell:.10g}") if isinstance(cell, float) else cell for cell in row] for row in rows)
    write_csv(file, list(frame.columns), rounded)

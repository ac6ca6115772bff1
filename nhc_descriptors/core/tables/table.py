"""A table as it was read, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nhc_descriptors.core.arrays import Floats, Mask
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import heading_key, listing, tidy, unescaped

MAX_CELLS = 50_000_000
MAX_ROWS = 1_000_000
MAX_TEXT_BYTES = 600_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """A header and the columns below it: text from a file, any values from a DataFrame."""

    source: str
    header: list[str]
    columns: list[NDArray[Any]]
    lines: Sequence[int]
    #: The rows over the header, which may be titles or group its columns.
    above: list[list[str]] = field(default_factory=list)
    #: The lines on which the header stands again.
    repeated_headers: Sequence[int] = ()
    notes: Sequence[str] = ()
    _numbers: dict[int, Floats | None] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, column: int) -> list[str]:
        cells = self.columns[column].tolist()
        if self.columns[column].dtype.kind == "T":  # a file's text, which was tidied as it was read
            return list(map(unescaped, cells))
        return [unescaped(tidy(cell)) for cell in cells]

    def row(self, row: int) -> list[str]:
        return [tidy(column[row]) for column in self.columns]

    def numbers(self, column: int) -> Floats | None:
        """Return the column's values, or None unless each cell is a plain number or empty."""
        if column not in self._numbers:
            self._numbers[column] = plain_numbers(self.columns[column])
        return self._numbers[column]

    def only(self, rows: Mask | slice) -> Self:
        return replace(
            self, columns=[column[rows] for column in self.columns], lines=np.array(self.lines)[rows].tolist()
        )

    def stacked(self, parts: list[list[tuple[str, list[str]]]]) -> Self:
        """Return a table of these parts, one below the other. Each lists headings with a cell for each present row."""
        columns: dict[tuple[str, int], NDArray[Any]] = {}
        for place, part in enumerate(parts):
            for n, (name, cells) in enumerate(part):
                key = name, sum(other == name for other, _ in part[:n])
                if key not in columns:
                    columns[key] = np.full((len(parts), len(self)), "", dtype=object)
                columns[key][place] = cells
        header, lines = [name for name, _ in columns], [*self.lines] * len(parts)
        table = replace(self, header=header, columns=[column.ravel() for column in columns.values()], lines=lines)
        return table.only(np.asarray(table.filled().any(axis=1)))

    def noting(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, f"{self.source}: {note}"])

    def filled(self) -> Mask:
        """Return whether each cell holds anything, by row and column."""
        return np.array([column != "" for column in self.columns]).T

    def where(self, row: int, column: int | None = None) -> str:
        heading = "" if column is None else self.header[column]
        return f"{self.source}, row {self.lines[row]}" + (f", column {heading!r}" if heading else "")

    def find(self, *headings: str) -> int | None:
        """The column under the first of these headings that is there, whatever its case and punctuation."""
        for heading in headings:
            places = self._places.get(heading_key(heading), [])
            if len(places) > 1:
                raise InputError(f"{self.source}: two columns are headed {heading!r}; rename one")
            if places:
                return places[0]
        return None

    def require(self, heading: str) -> int:
        column = self.header.index(heading) if self.header.count(heading) == 1 else self.find(heading)
        if column is None:
            raise InputError(f"{self.source}: no column {heading!r}; it has {listing(self.header)}")
        return column

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for n, heading in enumerate(self.header):
            places.setdefault(heading_key(heading), []).append(n)
        return places


def plain_numbers(cells: NDArray[Any]) -> Floats | None:
    empty = cells == ""
    try:
        return (np.where(empty, "nan", cells) if empty.any() else cells).astype(np.float64)
    except ValueError, TypeError, OverflowError:
        return None


def check_size(source: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{source}: past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it")

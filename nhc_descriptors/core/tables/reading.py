"""Finding the table in a file as users save it: its separator or sheet, its header, and its rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, is_frame, read_text
from nhc_descriptors.core.tables.table import MAX_CELLS, MAX_TEXT_BYTES, Table, check_size
from nhc_descriptors.core.tables.workbooks import sheets_of
from nhc_descriptors.core.text import heading_key, heading_words, listing, tidy, unescaped

if TYPE_CHECKING:
    import pandas as pd

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL_SUFFIXES)
#: These are known for tables, so that the message can say what to do.
OTHER_WORKBOOKS = (".xls", ".ods")
_HEADER_WITHIN = 60
_SEPARATORS = "\t;|,"  # commas come last, so that a tie goes to the one that cannot be a decimal mark
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

type TableSource = PathLike | pd.DataFrame | Table


@dataclass(frozen=True)
class Row:
    """The wanted cells of one row. ``where`` names the file and line for messages."""

    where: str
    cells: dict[str, str]


class _Line(NamedTuple):
    number: int
    cells: list[str]


class _Header(NamedTuple):
    """A possible header. One with a known heading wins, then the one whose width most rows share."""

    known: bool
    agreeing: int
    place: int


def read_columns(source: TableSource, wanted: Mapping[str, Sequence[str]]) -> list[Row]:
    """Read the columns of a table, each known by its headings, the preferred one first.

    The header is the first row that has them all, whatever the separator, case, or rows above it.
    """

    def find_header(top: list[list[str]]) -> _Header | None:
        keys = (set(map(heading_key, cells)) for cells in top)
        return next((_Header(True, 0, n) for n, row in enumerate(keys) if all(map(row.intersection, names))), None)

    names = list(wanted.values())
    needed = f"with the columns {' and '.join(map(repr, wanted))}"
    table = _read(source, "the DataFrame", find_header, needed)
    if not find_header([table.header]):
        raise InputError(f"{table.source}: no header row {needed}")
    columns = {key: table.text(n) for key, headings in wanted.items() if (n := table.find(*headings)) is not None}
    return [Row(table.where(n), {key: cells[n] for key, cells in columns.items()}) for n in range(len(table))]


def read_table(source: TableSource, headings: Collection[str], name: str, sheet: str | None = None) -> Table:
    """Read every column of a CSV file, a workbook or a DataFrame, which messages call ``name``.

    The header is the first full row with one of ``headings`` (as `heading_key` gives them), or else the first of text.
    """
    table = _read(
        source, name, lambda top: _likely_header(top, headings), "with two or more columns, such as 'ligand'", sheet
    )
    if not len(table):
        raise InputError(f"{table.source}: the table has no rows below its header")
    return table


def _from_frame(frame: "pd.DataFrame", name: str) -> Table:
    if frame.empty:
        raise InputError(f"{name}: the table is empty")
    header = [" / ".join(map(tidy, label)) if isinstance(label, tuple) else tidy(label) for label in frame.columns]
    columns = _columns_of(frame)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        header, columns = [*map(tidy, frame.index.names), *header], _columns_of(frame.index.to_frame()) + columns
    return Table(name, header, columns, range(1, len(frame) + 1))


def _columns_of(frame: "pd.DataFrame") -> list[NDArray[Any]]:
    plain = np.array([dtype == np.float64 for dtype in frame.dtypes])
    others = frame.loc[:, ~plain]
    numbers = iter(frame.loc[:, plain].to_numpy().T)
    objects = iter(np.where(others.isna(), np.nan, others.to_numpy(dtype=object)).T)
    return [next(numbers if is_plain else objects) for is_plain in plain]


def _likely_header(top: list[list[str]], headings: Collection[str]) -> _Header | None:
    wide = [n for n, cells in enumerate(top) if sum(map(bool, cells)) + (not cells[0]) > 1]
    if not wide:
        return None
    reach = {n: max(i for i, cell in enumerate(top[n]) if cell) for n in wide}
    full = [n for n in wide if reach[n] >= median_low(reach.values())]

    def is_known(n: int) -> bool:
        # A word that also stands in the next row is data, such as "NHC" in a column of classes.
        following = top[n + 1][:50] if n + 1 < len(top) else []
        return any(heading_key(cell) in headings and cell not in following for cell in top[n][:50])

    place = next(filter(is_known, [*full, *wide]), None)
    known = place is not None
    if place is None:
        place = full[0]
        # Numbers can be headings, as in "NHC salt, 25, 60", if the first cell is one and not just a name.
        own = heading_words(top[place][0]).difference(*(heading_words(row[0]) for row in top[place + 1 :]))
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in top[place])
        if top[place][0] and 2 * numbers >= len(top[place]) and own.isdisjoint(headings):
            return None
    return _Header(known, sum(len(cells) == len(top[place]) for cells in top[place:]), place)


def _read(
    source: TableSource,
    name: str,
    find_header: Callable[[list[list[str]]], _Header | None],
    wanted: str,
    sheet: str | None = None,
) -> Table:
    if isinstance(source, Table):
        return source
    if is_frame(source):
        return _from_frame(source, name)
    path = Path(source)
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise InputError(f"{path}: this workbook format is not read; save it as .xlsx or CSV")
    readings = sheets_of(path, sheet) if path.suffix.lower() in EXCEL_SUFFIXES else _text_readings(path)
    found: dict[str, tuple[_Header, list[_Line], Iterator[_Line], int]] = {}
    unreadable, places = None, []
    for place, grid, count in readings:
        places.append(place)
        lines = _filled_lines(place, grid)
        try:
            top = list(islice(lines, _HEADER_WITHIN))
        except InputError as error:  # perhaps only under the wrong separator
            unreadable = error
            continue
        header = find_header([line.cells for line in top])
        if header and (place not in found or header[:2] > found[place][0][:2]):
            found[place] = header, top, lines, count
    if not found:
        raise unreadable or InputError(f"{path}: no header row {wanted}")
    sources = [place for place in found if found[place][0].known] or list(found)
    if len(sources) > 1:
        raise InputError(f"{' and '.join(sources)} each hold such a table; keep one, or name a screen's with --sheet")
    header, top, rest, count = found[sources[0]]
    table = _table(sources[0], top[: header.place + 1], chain(top[header.place + 1 :], rest), count)
    others = [place for place in places if place != sources[0]]
    return table.noting(f"Other sheets were left out: {listing(others)}.") if others else table


def _table(source: str, top: list[_Line], lines: Iterable[_Line], most: int) -> Table:
    header, numbers, repeats = top[-1].cells, [], []
    width = len(header)
    # A quarter of the memory that Python's strings would take, and with each column in one piece.
    grid = np.empty((min(most, MAX_CELLS // width), width), np.dtypes.StringDType(), order="F")
    for number, cells in lines:
        if any(cells[width:]):
            raise InputError(
                f"{source}, row {number}: more cells than the header has; "
                "put quotes around text that holds the separator"
            )
        if cells[:width] + [""] * (width - len(cells)) == header:
            repeats.append(number)
        else:
            numbers.append(number)
            check_size(source, len(numbers), len(numbers) * width)
            grid[len(numbers) - 1, : len(cells)] = cells[:width]
    columns = list(grid[: len(numbers)].T)
    start = next(n for n in range(width) if header[n] or (columns[n] != "").any())  # a table may begin in any column
    above = [(line.cells + [""] * width)[:width] for line in top[:-1]]
    above = [[" ".join(row[: start + 1]).strip(), *row[start + 1 :]] for row in above]
    return Table(source, list(map(unescaped, header[start:])), columns[start:], numbers, above, repeats)


def _filled_lines(source: str, grid: Iterable[tuple[int, list[str]]]) -> Iterator[_Line]:
    try:
        for number, raw in grid:
            cells = raw if _is_tidy("".join(raw)) else [cell if _is_tidy(cell) else tidy(cell) for cell in raw]
            if any(cells):
                yield _Line(number, cells)
    except csv.Error as error:
        raise InputError(f"{source}: not a readable table ({error})") from error


def _is_tidy(text: str) -> bool:
    return " " not in text and text.isprintable()


def _text_readings(path: Path) -> Iterator[tuple[str, Iterable[tuple[int, list[str]]], int]]:
    # A spreadsheet saves its empty formatted rows too, which must not count towards a limit.
    text, empty = re.subn(f"\n[{_SEPARATORS} ]*(?![^\n])", "\n", read_text(path, MAX_TEXT_BYTES))
    count, separators = text.count("\n") + 1 - empty, list(filter(text.__contains__, _SEPARATORS))
    check_size(str(path), count, max(map(text.count, separators), default=0))
    for separator in separators:
        lines = map(re.Match.group, re.finditer(".*\n?", text))  # StringIO would copy it at four bytes a character
        yield str(path), enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), start=1), count

"""Users' tables as they save them, and CSV that a spreadsheet cannot mistake for formulas."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import MAX_FILE_BYTES, PathLike, check_readable, read_text

if TYPE_CHECKING:
    import pandas as pd

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL_SUFFIXES)
MAX_CELLS = 20_000_000
MAX_ROWS = 1_000_000
_HEADER_WITHIN = 60
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

Cell = str | float | int | bool | None
TableSource: TypeAlias = "PathLike | pd.DataFrame"


@dataclass(frozen=True)
class Row:
    """The wanted cells of one row. ``where`` names the file and line for messages."""

    where: str
    cells: dict[str, str]


@dataclass(frozen=True, eq=False)
class Table:
    """A header and the cells below it: text from a file, any value from a DataFrame."""

    source: str
    header: list[str]
    cells: NDArray[np.object_]
    lines: Sequence[int]
    #: The row just over the header, which may group its columns.
    above: list[str] = field(default_factory=list)

    def text(self, column: int) -> list[str]:
        return [unescaped(tidy(cell)) for cell in self.cells[:, column]]

    def where(self, row: int) -> str:
        return f"{self.source}, row {self.lines[row]}"

    def find(self, *headings: str) -> int | None:
        """The column under the first of these headings that is there, whatever its case and punctuation."""
        keys = list(map(heading_key, self.header))
        for heading in headings:
            if keys.count(heading_key(heading)) > 1:
                raise InputError(f"{self.source}: two columns are headed {heading!r}; rename one")
            if heading_key(heading) in keys:
                return keys.index(heading_key(heading))
        return None

    def require(self, heading: str) -> int:
        column = self.header.index(heading) if self.header.count(heading) == 1 else self.find(heading)
        if column is None:
            raise InputError(f"{self.source}: no column {heading!r}; it has {listing(self.header)}")
        return column


class _Line(NamedTuple):
    number: int
    cells: list[str]


class _Header(NamedTuple):
    """A possible header. One with a known heading wins, then the one whose width most rows share."""

    known: bool
    agreeing: int
    place: int


def escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def tidy(cell: object) -> str:
    """A cell as text without stray spaces."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell == cell else ""
    return "" if cell is None else " ".join(_INVISIBLE.sub("", str(cell)).split())


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    names = list(names)
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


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


def read_columns(path: Path, wanted: Mapping[str, Sequence[str]]) -> list[Row]:
    """Read the columns of a CSV or Excel table, each known by its headings, the preferred one first.

    The header is the first row that has them all, whatever the separator, case, or rows above it.
    """

    def find_header(top: list[list[str]]) -> _Header | None:
        keys = (set(map(heading_key, cells)) for cells in top)
        return next((_Header(True, 0, n) for n, row in enumerate(keys) if all(map(row.intersection, names))), None)

    names = list(wanted.values())
    table = _read(path, find_header, f"with the columns {' and '.join(map(repr, wanted))}")
    columns = {key: table.text(n) for key, headings in wanted.items() if (n := table.find(*headings)) is not None}
    return [Row(table.where(n), {key: cells[n] for key, cells in columns.items()}) for n in range(len(table.cells))]


def read_table(source: TableSource, headings: Collection[str], name: str, sheet: str | None = None) -> Table:
    """Read every column of a CSV file, a workbook or a DataFrame, which messages call ``name``.

    The header is the first full row with one of ``headings`` (as `heading_key` gives them), or else the first of text.
    """
    if hasattr(source, "columns"):
        return _from_frame(source, name)  # type: ignore[arg-type]
    table = _read(Path(source), lambda top: _likely_header(top, headings), "with two or more columns", sheet)
    if not len(table.cells):
        raise InputError(f"{table.source}: the table has no rows below its header")
    return table


def _from_frame(frame: "pd.DataFrame", name: str) -> Table:
    if frame.empty:
        raise InputError(f"{name}: the table is empty")
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy()] = np.nan
    header = [" / ".join(map(tidy, label)) if isinstance(label, tuple) else tidy(label) for label in frame.columns]
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        cells = np.column_stack([frame.index.to_frame().to_numpy(dtype=object), cells])
        header = [*map(tidy, frame.index.names), *header]
    return Table(name, header, cells, range(1, len(cells) + 1))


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
        if top[place][0] and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in top[place]) >= len(top[place]):
            return None
    return _Header(known, sum(len(cells) == len(top[place]) for cells in top[place:]), place)


def _read(
    path: Path, find_header: Callable[[list[list[str]]], _Header | None], wanted: str, sheet: str | None = None
) -> Table:
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path}: this workbook format is not read; save it as .xlsx or CSV")
    readings = _excel_sheets(path, sheet) if path.suffix.lower() in EXCEL_SUFFIXES else _text_readings(path)
    found: dict[str, tuple[_Header, list[_Line], Iterator[_Line]]] = {}
    unreadable = None
    for source, grid in readings:
        lines = _filled_lines(source, grid)
        try:
            top = list(islice(lines, _HEADER_WITHIN))
        except InputError as error:  # perhaps only under the wrong separator
            unreadable = error
            continue
        header = find_header([line.cells for line in top])
        if header and (source not in found or header[:2] > found[source][0][:2]):
            found[source] = header, top, lines
    if not found:
        raise unreadable or InputError(f"{path}: no header row {wanted}")
    sources = [source for source in found if found[source][0].known] or list(found)
    if len(sources) > 1:
        raise InputError(f"{' and '.join(sources)} each hold such a table; keep one, or save one as CSV")
    header, top, rest = found[sources[0]]
    above = top[header.place - 1] if header.place else _Line(-1, [])
    adjacent = above.cells if above.number + 1 == top[header.place].number else []
    return _table(sources[0], top[header.place].cells, chain(top[header.place + 1 :], rest), adjacent)


def _table(source: str, header: list[str], lines: Iterable[_Line], above: list[str]) -> Table:
    rows, numbers, width = [], [], len(header)
    for number, cells in lines:
        if any(cells[width:]):
            raise InputError(
                f"{source}, row {number}: more cells than the header has; "
                "put quotes around text that holds the separator"
            )
        if cells != header:
            rows.append(cells[:width] + [""] * (width - len(cells)))
            numbers.append(number)
            _check_size(source, len(rows), len(rows) * width)
    grid = np.array(rows, dtype=object).reshape(len(rows), width)
    return Table(source, list(map(unescaped, header)), grid, numbers, (above + [""] * width)[:width])


def _check_size(source: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(f"{source}: past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it")


def _filled_lines(source: str, grid: Iterable[list[str]]) -> Iterator[_Line]:
    try:
        for number, raw in enumerate(grid, start=1):
            cells = [cell if " " not in cell and cell.isprintable() else tidy(cell) for cell in raw]
            if any(cells):
                yield _Line(number, cells)
    except csv.Error as error:
        raise InputError(f"{source}: not a readable table ({error})") from error


def _text_readings(path: Path) -> Iterator[tuple[str, Iterable[list[str]]]]:
    text = read_text(path)
    lines = text.count("\n")
    _check_size(str(path), lines, max(map(text.count, "\t;|,")))
    # Commas come last, so that a tie goes to the separator that cannot be a decimal mark.
    for separator in filter(text.__contains__, "\t;|,"):
        yield str(path), csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _excel_sheets(path: Path, only: str | None) -> Iterator[tuple[str, Iterable[list[str]]]]:
    check_readable(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB when unzipped; save as CSV")
        sheets = _workbook_cells(path, results=False)
        if any(cell.startswith("=") for rows in sheets.values() for row in rows for cell in row):
            # A formula without a stored result stays as its text, so that it never passes for an empty cell.
            for name, rows in _workbook_cells(path, results=True).items():
                pairs = zip(rows, sheets[name], strict=True)
                sheets[name] = [[a or b for a, b in zip(*pair, strict=True)] for pair in pairs]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, XML or openpyxl
        raise InputError(f"{path}: not a readable Excel workbook ({error})") from error
    if only is not None and only not in sheets:
        raise InputError(f"{path}: no sheet {only!r}; it has {listing(sheets)}")
    for name, rows in sheets.items():
        if only in (None, name):
            width = max(map(len, rows), default=0)
            yield f"{path}, sheet {name}", (row + [""] * (width - len(row)) for row in rows)


def _workbook_cells(path: Path, results: bool) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=results).worksheets:
            sheet.reset_dimensions()  # some programs store wrong ones
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows():
                rows.append(list(map(_shown, row)))
                cells += len(row)
                _check_size(str(path), len(rows), cells)
    return sheets


def _shown(cell: Any) -> str:
    if cell.value is None:
        return " " if getattr(cell, "data_type", "") == "str" else ""  # a formula whose result is empty text
    if isinstance(cell.value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * cell.value:.15g}%"  # Excel stores 45 % as 0.45
    return str(cell.value)

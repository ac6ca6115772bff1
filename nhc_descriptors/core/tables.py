"""Users' tables as they save them, and CSV that a spreadsheet cannot mistake for formulas."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import check_readable, read_text

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL_SUFFIXES)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Cell = str | float | int | bool | None


@dataclass(frozen=True)
class Row:
    """The wanted cells of one row. ``where`` names the file and line for messages."""

    where: str
    cells: dict[str, str]


def escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """None and NaN become empty cells."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow([escaped(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row])


def read_columns(path: Path, wanted: Mapping[str, Sequence[str]]) -> list[Row]:
    """Read the columns of a CSV or Excel table, each known by its headings, the preferred one first.

    The header is the first row that has them all, whatever the separator, case, or rows above it.
    """
    sheets = _excel_sheets(path) if path.suffix.lower() in EXCEL_SUFFIXES else _text_readings(path)
    found = {}
    for source, grid in sheets:
        if source not in found and (rows := _rows_below_header(source, grid, wanted)) is not None:
            found[source] = rows
    if not found:
        raise InputError(f"{path}: no header row with the columns {' and '.join(map(repr, wanted))}")
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} each hold such a table; keep one, or save one as CSV")
    return found.popitem()[1]


def _text_readings(path: Path) -> Iterator[tuple[str, Iterable[Sequence[str]]]]:
    text = read_text(path)
    for separator in ",;\t|":
        yield str(path), csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _excel_sheets(path: Path) -> Iterator[tuple[str, Iterable[Sequence[str]]]]:
    import pandas as pd

    check_readable(path)
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False)
    except Exception as error:  # a damaged workbook fails in zipfile, XML or openpyxl
        raise InputError(f"{path}: not a readable Excel workbook ({error})") from error
    for name, sheet in sheets.items():
        yield f"{path}, sheet {name}", sheet.fillna("").to_numpy().tolist()


def _rows_below_header(
    source: str, grid: Iterable[Sequence[str]], wanted: Mapping[str, Sequence[str]]
) -> list[Row] | None:
    header: list[str] = []
    places: dict[str, int] = {}
    rows = []
    try:
        for line, raw in enumerate(grid, start=1):
            cells = [" ".join(cell.replace("\0", "").split()) for cell in raw]
            if not places:
                header, places = cells, _places(f"{source}, row {line}", cells, wanted)
            elif any(cells) and cells != header:
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{source}, row {line}: more cells than the header has; "
                        "put quotes around text that holds the separator"
                    )
                cells += [""] * len(header)
                rows.append(Row(f"{source}, row {line}", {key: unescaped(cells[i]) for key, i in places.items()}))
    except csv.Error as error:
        raise InputError(f"{source}: not a readable table ({error})") from error
    return rows if places else None


def _places(where: str, cells: Sequence[str], wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
    chosen = {key: next((name for name in names if name in headings), "") for key, names in wanted.items()}
    if not all(chosen.values()):
        return {}
    for name in chosen.values():
        if headings.count(name) > 1:
            raise InputError(f"{where}: two columns are headed {name!r}; rename one")
    return {key: headings.index(name) for key, name in chosen.items()}

"""An Excel workbook's cells, as the text that they show."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import MAX_FILE_BYTES, check_readable
from nhc_descriptors.core.tables.table import check_size
from nhc_descriptors.core.text import listing


def sheets_of(path: Path, only: str | None) -> Iterator[tuple[str, Iterable[list[str]], int]]:
    """Each sheet's name for messages, its rows of text, and their number."""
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
            yield f"{path}, sheet {name}", (row + [""] * (width - len(row)) for row in rows), len(rows)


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
                check_size(str(path), len(rows), cells)
    return sheets


def _shown(cell: Any) -> str:
    if cell.value is None:
        return " " if getattr(cell, "data_type", "") == "str" else ""  # a formula whose result is empty text
    if isinstance(cell.value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * cell.value:.15g}%"  # Excel stores 45 % as 0.45
    return str(cell.value)

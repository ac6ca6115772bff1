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

_RAISED = str.maketrans("0123456789abcdefgh", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰ")


def sheets_of(path: Path, only: str | None) -> Iterator[tuple[str, Iterable[tuple[int, list[str]]], int]]:
    """Yield each sheet's name for messages, its rows of text with their numbers, and how many those are."""
    check_readable(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB when unzipped; save as CSV")
        sheets = _workbook_cells(path, results=False)
        if any(cell.startswith("=") for rows in sheets.values() for row in rows.values() for cell in row):
            # A formula without a stored result stays as its text, so that it never passes for an empty cell.
            for name, rows in _workbook_cells(path, results=True).items():
                for n, row in rows.items():
                    sheets[name][n][: len(row)] = [a or b for a, b in zip(row, sheets[name][n], strict=False)]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, XML or openpyxl
        raise InputError(f"{path}: not a readable Excel workbook ({error})") from error
    if only is not None and only not in sheets:
        raise InputError(f"{path}: no sheet {only!r}; it has {listing(sheets)}")
    for name, rows in sheets.items():
        if rows and only in (None, name):
            width = max(map(len, rows.values()))
            yield f"{path}, sheet {name}", ((n, row + [""] * (width - len(row))) for n, row in rows.items()), len(rows)


def _workbook_cells(path: Path, results: bool) -> dict[str, dict[int, list[str]]]:
    """Return the rows that show something, by sheet and number. Each cell of a merged range has the range's text."""
    from openpyxl import load_workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    sheets: dict[str, dict[int, list[str]]] = {}
    cells = 0
    with path.open("rb") as file:
        book = load_workbook(file, read_only=True, rich_text=True)
        for sheet in book.worksheets:
            # The public way to stream a sheet loses its merged ranges and superscripts, and makes up its empty rows.
            source, strings = sheet._get_source(), sheet._shared_strings
            parser = WorkSheetParser(source, strings, results, book.epoch, book._date_formats, rich_text=True)
            rows = sheets[sheet.title] = {}
            for number, row in parser.parse():
                if shown := {cell["column"]: text for cell in row if (text := _shown(ReadOnlyCell(sheet, **cell)))}:
                    check_size(str(path), len(rows) + 1, cells := cells + max(shown))
                    rows[number] = [shown.get(n, "") for n in range(1, max(shown) + 1)]
            for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
                left, top, right, bottom = merged.bounds
                first = rows.get(top, [])
                if any(first[left - 1 : left]) and sum(map(bool, first)) > 1:  # a title stays one cell
                    check_size(str(path), 0, cells := cells + right * (bottom - top + 1))
                    for kept in filter(None, map(rows.get, range(top, bottom + 1))):
                        kept += [""] * (right - len(kept))
                        kept[left - 1 : right] = [first[left - 1]] * (right - left + 1)
    return sheets


def _shown(cell: Any) -> str:
    if cell.value is None:
        return " " if getattr(cell, "data_type", "") == "str" else ""  # a formula whose result is empty text
    if isinstance(cell.value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * cell.value:.15g}%"  # Excel stores 45 % as 0.45
    if isinstance(cell.value, list) and not str(cell.value)[:1].isalpha():  # a raised footnote mark is no digit
        raised = (hasattr(run, "font") and run.font.vertAlign == "superscript" for run in cell.value)
        return "".join(str(run).translate(_RAISED if up else {}) for run, up in zip(cell.value, raised, strict=True))
    return str(cell.value)

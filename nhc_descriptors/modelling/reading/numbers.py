"""Numbers as people type them."""

import math
import re
import unicodedata
from collections import Counter

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table, plain_numbers
from nhc_descriptors.core.text import heading_key

#: Words for a gap, as `heading_key` gives them. Dashes and question marks give the empty one.
_GAPS = {"", "na", "nan", "nd", "none", "null", "missing", "nt", "nottested", "notrun", "notdetermined", "nm", "inf"}
_GAPS |= {"div0", "value", "num"}  # a spreadsheet's errors
_NOTHING = {"nr", "noreaction", "notdetected", "noproduct", "trace", "traces", "tr"}
_EVERYTHING = {"quant", "quantitative"}
_HUGE = 1e100  # like infinity, a program's mark for a failure
_TYPED = re.compile(
    r"(?P<bound>[<>≤≥]=?|~|≈|ca\.?)?(?P<number>[-+]?(?:\d[\d.,']*|[.,]\d+)(?:e[-+]?\d+)?)%?(?:(?:±|\+/-)[\d.,]+%?)?"
)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?") for mark, other in (",.", ".,")}


def _typed(text: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    # A space between digits may only group thousands.
    return _TYPED.fullmatch(re.sub(r"(?<!\d) | (?!\d)| (?=\d{3}\b)", "", plain))


def _with_decimal_commas(table: Table, column: int) -> Floats | None:
    """None unless each cell is a plain number but for its comma."""
    cells = table.columns[column]
    if cells.dtype.kind != "T" or (np.strings.find(cells, ".") >= 0).any():
        return None
    return plain_numbers(np.strings.replace(cells, ",", "."))


def is_numeric(table: Table, column: int) -> bool:
    """Whether most of what the column says is numbers. A slip among them is then an error, not a reason to drop it."""
    if isinstance(table.columns[column][0], bool | np.bool_):
        return False
    if table.numbers(column) is not None or _with_decimal_commas(table, column) is not None:
        return True
    said = Counter(text for text in table.text(column) if heading_key(text) not in _GAPS)
    return 2 * sum(count for text, count in said.items() if is_word(text)) <= said.total()


def is_number(text: str) -> bool:
    return bool(_typed(text))


def is_word(text: str) -> bool:
    """Whether it can stand for neither a number nor a gap."""
    return not (is_number(text) or heading_key(text) in _GAPS | _NOTHING | _EVERYTHING)


class NumberReader:
    """Reads some columns of a table, which share one decimal mark, and remembers what it had to interpret.

    For ``yields``, a bound stands for the middle of its range, and words such as "trace" have values.
    """

    def __init__(self, table: Table, columns: list[int], yields: bool = False, nd_is_zero: bool = False) -> None:
        self._table, self._yields, self._nd_is_zero = table, yields, nd_is_zero
        #: Each text that was not simply a number, with its value.
        self.interpreted: dict[str, float] = {}
        typed = [column for column in columns if table.numbers(column) is None]
        self._marks: set[str] = set()
        if any("," in text for column in typed for text in table.text(column)):
            self._marks = {mark for mark in ",." if any(self._proves(column, mark) for column in columns)}

    def _proves(self, column: int, mark: str) -> bool:
        """Whether the column shows that this is a decimal mark."""
        cells = self._table.columns[column]
        if cells.dtype.kind == "T" and not any((np.strings.count(cells, m) > (m != mark)).any() for m in ",."):
            return False
        numbers = (found["number"] for text in self._table.text(column) if (found := _typed(text)))
        return mark in map(_sure_decimal_mark, numbers)

    def read(self, column: int) -> Floats:
        values = None  # with both marks in use, each cell is read by itself
        if "," not in self._marks:
            values = self._table.numbers(column)
        elif "." not in self._marks:
            values = _with_decimal_commas(self._table, column)
        if values is not None:
            return np.where(np.abs(values) < _HUGE, values, np.nan)
        texts = self._table.text(column)
        known: dict[str, float] = {}
        for row, text in enumerate(texts):
            if text not in known:
                try:
                    known[text] = self._value(text)
                except ValueError as error:
                    where = f"{self._table.where(row)}, column {self._table.header[column]!r}"
                    raise InputError(f"{where}: {text!r} {error}") from None
        return np.array([known[text] for text in texts])

    def _value(self, text: str) -> float:
        word = heading_key(text)
        if found := _typed(text):
            value = self._number(found["number"].replace("'", ""))
            if (found["bound"] or " ")[0] not in "<>≤≥":
                return value
            if self._yields:
                value = value / 2 if found["bound"][0] in "<≤" else (value + (100 if value > 1 else 1)) / 2
        elif (self._yields and word in _NOTHING) or (self._nd_is_zero and word == "nd"):
            value = 0.0
        elif self._yields and word in _EVERYTHING:
            value = 100.0
        elif word in _GAPS:
            value = math.nan
        else:
            raise ValueError("is not a number; correct it, or leave the cell empty")
        if text:
            self.interpreted[text] = value
        return value

    def _number(self, digits: str) -> float:
        mark = _sure_decimal_mark(digits)
        if not mark and (present := set(digits) & set(",.")):  # as in 1,234
            if self._yields or present == (self._marks or {"."}):
                (mark,) = present
            elif self._marks == {"."}:
                mark = "."
            else:
                raise ValueError("may hold a decimal mark or a thousands separator; write all numbers as 1234.5")
        other = "." if mark == "," else ","
        try:
            value = float(
                (digits.replace(other, "") if _GROUPED[other].fullmatch(digits) else digits).replace(",", ".")
            )
        except ValueError:
            raise ValueError("is not a number; correct it, or leave the cell empty") from None
        return value if abs(value) < _HUGE else math.nan


def _sure_decimal_mark(digits: str) -> str:
    """The decimal mark that a number proves, if it does."""
    marks = [character for character in digits if character in ",."]
    if len(marks) == 1:
        return "" if _GROUPED[marks[0]].fullmatch(digits) else marks[0]
    return "" if not marks else "." if marks[0] == "," else ","

"""Numbers as people type them."""

import math
import re
import unicodedata

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table, plain_numbers
from nhc_descriptors.core.text import heading_key, tidy

#: Words for a gap, as `heading_key` gives them. Dashes and question marks give the empty one.
_GAPS = {"", "na", "nan", "nd", "none", "null", "missing", "nt", "nottested", "notrun", "notdetermined", "nm", "inf"}
_GAPS |= {"div0", "value", "num"}  # a spreadsheet's errors
_YIELDS = dict.fromkeys(("nr", "noreaction", "notdetected", "noproduct", "trace", "traces", "tr"), 0.0)
_YIELDS |= {"quant": 100.0, "quantitative": 100.0}
_HUGE = 1e100  # like infinity, a program's mark for a failure
FOOTNOTE = re.compile(r"(?<=[\w%.]) ?((?:[⁰¹²³⁴-⁹ʰ-ʸᵃ-ᶿ*†‡§],?|\[[a-z](?:, ?[a-z])*\])+)$")
_TYPED = re.compile(
    r"(?P<bound>[<>≤≥]=?|~|≈|ca\.?)?(?P<number>[-+]?(?:\d[\d.,']*|[.,]\d+)(?:e[-+]?\d+)?)%?(?:(?:±|\+/-)[\d.,]+%?)?"
)
#: By decimal mark, a number whose thousands are grouped by the other mark.
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?") for mark, other in (",.", ".,")}


def typed_number(text: str) -> re.Match[str] | None:
    plain = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", unicodedata.normalize("NFKC", FOOTNOTE.sub("", text)).casefold())
    return _TYPED.fullmatch(re.sub(r"(?<!\d) | (?!\d)| (?=\d{3}\b)", "", plain))  # a space may only group thousands


def is_word(text: str) -> bool:
    """Return whether it can stand for neither a number nor a gap."""
    return not (typed_number(text) or heading_key(FOOTNOTE.sub("", text)) in {*_GAPS, *_YIELDS})


def _with_decimal_commas(table: Table, column: int) -> Floats | None:
    cells = table.columns[column]
    has_points = cells.dtype.kind != "T" or (np.strings.find(cells, ".") >= 0).any()
    return None if has_points else plain_numbers(np.strings.replace(cells, ",", "."))


def is_numeric(table: Table, column: int) -> bool:
    """Return whether most of the column is numbers. A slip among them is then an error, not a reason to drop it."""
    if table.numbers(column) is not None or _with_decimal_commas(table, column) is not None:
        return not isinstance(table.columns[column][0], bool | np.bool_)
    said = [text for text in table.text(column) if heading_key(text) not in _GAPS]
    return 2 * sum(map(is_word, said)) <= len(said)


def has_numbers(table: Table, column: int) -> bool:
    """Return whether the column may hold results, even ones that cannot be read, such as ``22 (19)``."""
    start = "." if is_numeric(table, column) else r"[<>≤≥~]?[\d.,]*\d(?![\d.,]*-?[A-Za-z]{2}|-[A-Z])"
    return any(re.match(start, tidy(cell)) for cell in table.columns[column])


def _proven_marks(text: str) -> set[str]:
    """Return the decimal mark that a number proves. ``1,234`` proves none."""
    digits = found["number"] if (found := typed_number(text)) else ""
    possible = {mark for mark, other in (",.", ".,") if other not in digits or _GROUPED[mark].fullmatch(digits)}
    possible = {mark for mark in possible if digits.count(mark) < 2}
    return possible if len(possible) == 1 else set()


def read_numbers(
    table: Table, columns: list[int], yields: bool = False, nd_is_zero: bool = False
) -> tuple[Floats, dict[str, float]]:
    """Return the values of columns that share a decimal mark, and each text that was not simply a number.

    For ``yields``, a bound stands for the middle of its range, and words such as "trace" have values.
    """
    words = dict.fromkeys(_GAPS, math.nan) | (_YIELDS if yields else {}) | ({"nd": 0.0} if nd_is_zero else {})
    interpreted: dict[str, float] = {}
    marks = set()
    if any("," in text for n in columns if table.numbers(n) is None for text in table.text(n)):
        for mark in ",.":
            cells = (text for n in columns for text in map(str, table.columns[n].tolist()) if mark in text)
            marks |= next(filter(None, map(_proven_marks, cells)), set())

    def value(text: str) -> float:
        if not (found := typed_number(text)):
            return interpreted.setdefault(text, words[heading_key(FOOTNOTE.sub("", text))]) if text else math.nan
        digits = found["number"].replace("'", "")
        own = _proven_marks(text) or (
            set(digits) & set(",.") if yields or "," not in digits + "".join(marks) else marks
        )
        if (set(digits) & set(",.") and len(own) != 1) or ("." in digits and own == {","} != _proven_marks(text)):
            raise InputError("may hold a decimal mark or a thousands separator; write all numbers as 1234.5")
        if not yields and re.match("10[⁰¹²³⁴-⁹]", text):
            raise InputError("may be a power of ten, or 10 with a footnote; write the number out")
        is_grouped = any(_GROUPED[mark].fullmatch(digits) for mark in own)
        number = float((digits.replace("." if "," in own else ",", "") if is_grouped else digits).replace(",", "."))
        bound = (found["bound"] or " ")[0]
        if yields and bound in "<≤>≥":
            number = (number + (0 if bound in "<≤" else 100 if number > 1 else 1)) / 2
        return interpreted.setdefault(text, number) if bound in "<≤>≥" or FOOTNOTE.search(text) else number

    def column(n: int) -> Floats:
        plain = table.numbers(n) if "," not in marks else None if "." in marks else _with_decimal_commas(table, n)
        known = dict.fromkeys(texts := table.text(n) if plain is None else [], math.nan)
        for text in known:
            try:
                known[text] = value(text)
            except (InputError, KeyError, ValueError) as error:
                cause = error if isinstance(error, InputError) else "is not a number; correct it, or leave it empty"
                raise InputError(f"{table.where(texts.index(text), n)}: {text!r} {cause}") from None
        return np.array([known[text] for text in texts]) if plain is None else plain

    values = np.column_stack([column(n) for n in columns])
    values[np.abs(values) >= _HUGE] = np.nan
    return values, interpreted

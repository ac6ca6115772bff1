"""Reading a screen, long or wide, into one row for each measurement."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.core.text import heading_key, heading_words, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.arrangement import with_one_header, with_titles, without_margins
from nhc_descriptors.modelling.reading.descriptor_tables import ligand_facts
from nhc_descriptors.modelling.reading.layout import Layout, find_layout, levels
from nhc_descriptors.modelling.reading.names import loose, match
from nhc_descriptors.modelling.reading.numbers import FOOTNOTE, read_numbers

_HEADINGS = {*headings.LIGAND, *headings.CONDITION, "yield", "solvent"}
#: Calibration can put a yield a little outside 0 to 100 %. Beyond these it is a slip.
_POSSIBLE_YIELDS = (-10, 150)
_RUN = ["ligand", "condition", "replicate"]
_SCALES = {100.0: "yields in percent", 1.0: "yields as fractions of 1", None: "a response that is not a yield"}


@dataclass(frozen=True, eq=False)
class Screen:
    """A screen as read. ``notes`` say how the table was understood."""

    source: str
    #: The headings of the columns that hold the response.
    columns: list[str]
    response: str
    #: 100 for yields in percent, 1 for yields as fractions, and None for any other response.
    full_scale: float | None
    #: ``ligand``, ``condition``, ``value``, ``conversion``, ``replicate``, ``method``, ``condition_without_method``.
    measurements: pd.DataFrame
    #: Each condition's solvent, base and the like.
    factors: pd.DataFrame
    facts: dict[str, dict[str, str]]
    notes: list[str]
    #: The headings of all columns, in their order.
    header: list[str]


def read_screen(
    source: TableSource,
    *,
    ligands: Sequence[str] = (),
    response: str | Sequence[str] = (),
    conditions: str | Sequence[str] = (),
    sheet: str | None = None,
    yields: bool | None = None,
    nd_is_zero: bool = False,
) -> Screen:
    """Read a screen, long or wide, into one row for each measurement.

    Args:
        source: A CSV file, a workbook or a DataFrame.
        ligands: Known names. A name in the table that means one of them takes that spelling.
        response: The columns to model, where the table does not show it.
        conditions: The columns that make up a condition, where the table does not show it.
        sheet: The sheet of a workbook.
        yields: Whether the response is a yield, where the table does not show it.
        nd_is_zero: Whether "n.d." means zero. By default it is a gap.

    Returns:
        The screen, whose ``measurements`` are in the table's own unit. Its ``notes`` say how the table was understood.

    Example:
        >>> table = pd.DataFrame({"ligand": ["IPr", "IMes"], "yield": ["92%", "<4"]})
        >>> nhc.read_screen(table).measurements["value"].tolist()
        [92.0, 2.0]
    """
    response, conditions = ([names] if isinstance(names, str) else names for names in (response, conditions))
    table = with_titles(with_one_header(read_table(source, _HEADINGS, "the screen", sheet)), ligands)
    layout = find_layout(without_margins(table), ligands, response, conditions)
    table, columns = layout.table, [layout.table.header[n] for n in layout.values]
    stems = list(dict.fromkeys(headings.without_replicate(name)[0] for name in columns))
    yields = _holds_yields(layout, stems) if yields is None else yields
    only_name = stems[0] if len(stems) == 1 else ""
    meant = _spellings(table.text(layout.ligand), ligands)
    rows, interpreted = _measurements(layout, layout.values, only_name, yields, nd_is_zero)
    rows["ligand"] = rows["ligand"].map(meant)
    if rows["value"].isna().all():
        raise InputError(f"{table.source}: no values under {listing(columns)}")
    marked = rows.assign(mark=rows["text"].str.extract(FOOTNOTE)[0]).dropna(subset="value")
    clashing = marked.drop_duplicates([*_RUN, "mark"]).duplicated(_RUN)
    _refuse(layout, rows, clashing, "differs from a repeat by a footnote; add a column 'condition' or 'replicate'")
    full_scale = _full_scale(layout, rows, yields)
    conversions = [n for n, name in enumerate(table.header) if headings.CONVERSION.search(name) and name not in columns]
    rows["conversion"], keys = np.nan, ["row", "condition", "replicate"]
    if conversions := [n for n in conversions if yields and n not in layout.conditions]:
        other, _ = _measurements(layout, conversions, only_name, yields, nd_is_zero)
        factor = (full_scale or 1) / (_full_scale(layout, other, yields) or 1)
        rows["conversion"] = factor * rows[keys].merge(other.drop_duplicates(keys), "left", keys)["value"]
    notes = _notes(layout, conversions, interpreted, rows.dropna(subset="value"), full_scale)
    if renamed := [f"{old!r} as {new!r}" for old, new in meant.items() if old != new]:
        notes.append(f"Ligand names were read: {', '.join(renamed)}.")
    facts = ligand_facts(table, [meant[name] for name in table.text(layout.ligand)], layout.conditions)
    name, kept = only_name or ("yield" if yields else "response"), rows.drop(columns=["row", "column", "text"])
    return Screen(table.source, columns, name, full_scale, kept, _factors(layout, rows), facts, notes, table.header)


def _holds_yields(layout: Layout, stems: list[str]) -> bool:
    if all(headings.YIELD.search(stem) or headings.CONVERSION.search(stem) for stem in stems):
        return not any(re.search(r"(?i)\b(log|ln)|quantum", stem) for stem in stems)
    if (len(stems) == 1 and stems[0]) or all(map(headings.OUTCOME.search, stems)):
        return False
    # A plate names its conditions and not its response, so the numbers have to tell.
    rows, _ = _measurements(layout, layout.values, "", yields=True, nd_is_zero=False)
    possible = rows["value"].dropna().between(*_POSSIBLE_YIELDS).mean() > 0.8
    return bool(possible and (rows["value"].max() > 10 or rows["text"].str.contains("%").any()))


def _measurements(
    layout: Layout, columns: list[int], only_name: str, yields: bool, nd_is_zero: bool
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Return a row for each cell of these columns. ``only_name`` is the response, if no heading names a condition."""
    table, method = layout.table, layout.table.find(*headings.METHOD)
    values, interpreted = read_numbers(table, columns, yields, nd_is_zero)
    stems, runs = zip(*(headings.without_replicate(table.header[n]) for n in columns), strict=True)
    short = {stem: headings.without_response(stem) for stem in stems}
    parts = ["" if only_name else short[s] if [*short.values(), ""].count(short[s]) == 1 else s for s in stems]
    rows = pd.DataFrame({"ligand": table.text(layout.ligand) * len(columns)})
    for key, skipped in (("condition", None), ("condition_without_method", method)):
        cells = zip(levels(table, None), *(text for n, text in layout.conditions.items() if n != skipped), strict=True)
        labels = [[cell or "none" for cell in row[1:]] for row in cells]
        rows[key] = [" / ".join(filter(None, [*row, part])) or only_name or "all" for part in parts for row in labels]
    replicates = levels(table, table.find(*headings.REPLICATE))
    rows["replicate"] = [f"{own} {run}".strip() for run in runs for own in replicates]
    rows["value"], rows["method"] = values.T.ravel(), levels(table, method) * len(columns)
    rows["row"], rows["column"] = np.tile(range(len(table)), len(columns)), np.repeat(columns, len(table))
    rows["text"] = [text for n in columns for text in table.text(n)]
    unnamed = rows["ligand"].isin(["", table.header[layout.ligand]])  # the latter stands in another table's header
    _refuse(layout, rows, unnamed & rows["value"].notna(), "is a value without its ligand; name one in every row")
    return rows[~unnamed].reset_index(drop=True), interpreted


def _refuse(layout: Layout, rows: pd.DataFrame, faulty: "pd.Series[bool]", cause: str) -> None:
    for row, column, text in rows.loc[faulty.index[faulty][:1], ["row", "column", "text"]].to_numpy():
        raise InputError(f"{layout.table.where(row, column)}: {text} {cause}")


def _full_scale(layout: Layout, rows: pd.DataFrame, yields: bool) -> float | None:
    """Return a full yield's value, and give it to words such as "quant.". A % sign always means percent."""
    value, signed = rows["value"], rows["text"].str.contains("%")
    names = rows["column"].map(dict(enumerate(layout.table.header)))
    percent, top = signed | names.str.contains("%"), value[rows["text"].str.contains(r"\d")].max()
    plain = value.abs().where(rows["text"].str.fullmatch(r"-?[\d.,]+") & (value != 0))
    mixed = signed.groupby(names).transform("any") & (plain.groupby(names).transform("max") <= 1)
    if (yields or "ee" in heading_words(" ".join(names.unique()))) and (percent.any() or top > 1.5):
        groups = [rows["column"], rows["condition"]]
        fractions, count = (plain < 1).groupby(groups).transform("sum"), value.groupby(groups).transform("count")
        mixed |= ~percent & (plain.groupby(groups).transform("max") <= 1) & (2 * fractions > count.clip(lower=2))
        if (plain[plain > 1] % 1 == 0).all():  # beside whole percentages, 0.45 is out of place
            mixed |= ~percent & rows["text"].str.fullmatch(r"0[.,]\d[1-9]")
    _refuse(layout, rows, mixed & plain.notna(), "may be a fraction, or percent like other cells; add a % sign to all")
    if not yields:
        return None
    wild = value.notna() & ~value.between(*_POSSIBLE_YIELDS)
    _refuse(layout, rows, wild, "cannot be a yield in percent; correct it, or pass --not-yields")
    full_scale = 1.0 if 0 < top <= 1.5 and not percent.any() else 100.0
    rows["value"] = value.replace(100.0, full_scale)
    return full_scale


def _spellings(written: list[str], known: Sequence[str]) -> dict[str, str]:
    """Two names that differ by more than case and spaces stay apart, as do ``IPr`` and ``IPr·HCl``."""
    first: dict[str, str] = {}
    own = {name: first.setdefault(loose(name), name) for name in written} | match(written, known, aliases=False)
    uses = Counter((aliases := match(own.values(), known)).values())
    return {name: aliases[new] if uses[aliases.get(new, "")] == 1 else new for name, new in own.items()}


def _factors(layout: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """Take them from the columns that describe conditions, or from the parts of names such as ``EtOH_K2CO3``."""
    header = layout.table.header
    cells = {n: levels(layout.table, n) for n, name in enumerate(header) if headings.VARIABLE.search(name)}
    by_row = pd.DataFrame(layout.conditions | cells | layout.conditions).reindex(rows["row"])
    groups = by_row.groupby(rows["condition"].to_numpy())
    stated = groups.first().loc[:, groups.nunique().max() == 1].rename(columns=dict(enumerate(header)))
    parts = stated.index.to_series().str.split(r" ?[/_|+;] ?|, | - ", expand=True)
    parts = stated if parts.isna().to_numpy().any() else parts.rename(columns=lambda n: f"condition, part {n + 1}")
    grouping = (factors.loc[:, factors.nunique().between(2, len(factors) - 1)] for factors in (stated, parts))
    return max(grouping, key=lambda factors: factors.shape[1])


def _notes(
    layout: Layout, conversions: list[int], interpreted: dict[str, float], rows: pd.DataFrame, full_scale: float | None
) -> list[str]:
    table, header = layout.table, layout.table.header
    notes = [
        f"Read {len(rows)} values of {rows['ligand'].nunique()} ligands under {rows['condition'].nunique()} "
        f"condition(s) from {listing((header[n] or 'all' for n in layout.values), 3)}, as {_SCALES[full_scale]}."
    ]
    if layout.conditions:
        notes.append(f"Conditions come from {listing(header[n] for n in layout.conditions)}.")
    if filled := [header[n] for n, cells in layout.conditions.items() if cells != levels(table, n)]:
        notes.append(f"An empty cell under {listing(filled)} was read as the cell above it.")
    if repeats := rows.duplicated(["ligand", "condition"]).sum():
        notes.append(f"{repeats} value(s) repeat a ligand and condition, and count as replicates.")
    used = {table.find(*names) for names in (headings.REPLICATE, headings.METHOD, *headings.FACTS.values())}
    used |= {layout.ligand, *layout.values, *layout.conditions, *conversions}
    if idle := [name or f"column {n + 1}" for n, name in enumerate(header) if n not in used and any(table.text(n))]:
        notes.append(f"Columns left out, being neither the response nor a condition: {listing(idle, 100)}.")
    values = {text: "missing" if np.isnan(x) else f"{min(x, full_scale or x):g}" for text, x in interpreted.items()}
    if read := [f"{text!r} as {value}" for text, value in values.items()]:
        notes.append(f"Cells were read: {', '.join(read[:20])}{' and so on' if len(read) > 20 else ''}.")
    if any(heading_key(text) == "nd" and value == "missing" for text, value in values.items()):
        notes.append("If n.d. means 'not detected' here, pass --nd-is-zero.")
    return [*notes, *table.notes]

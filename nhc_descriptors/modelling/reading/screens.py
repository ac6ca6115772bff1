"""Reading a screen, long or wide, into one row for each measurement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.descriptor_tables import ligand_facts
from nhc_descriptors.modelling.reading.layout import Layout, find_layout, levels
from nhc_descriptors.modelling.reading.margins import without_margins
from nhc_descriptors.modelling.reading.names import loose, match
from nhc_descriptors.modelling.reading.numbers import NumberReader

_HEADINGS = {*headings.LIGAND, *headings.CONDITION, "yield", "solvent"}
#: Calibration can put a yield a little outside 0 to 100 %. Beyond these it is a slip.
_POSSIBLE_YIELDS = (-10, 150)


@dataclass(frozen=True, eq=False)
class Screen:
    """A screen as read. ``notes`` say how the table was understood."""

    source: str
    #: The headings of the columns that hold the response.
    columns: list[str]
    response: str
    #: 100 for yields in percent, 1 for yields as fractions, and None for any other response.
    full_scale: float | None
    #: ``ligand``, ``condition``, ``value``, ``conversion``, ``replicate`` and ``method``.
    measurements: pd.DataFrame
    #: Each condition's solvent, base and the like.
    factors: pd.DataFrame
    facts: dict[str, dict[str, str]]
    notes: list[str]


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
    """Read a CSV file, workbook or DataFrame. A name that means one of ``ligands`` takes that spelling.

    ``response`` and ``conditions`` name columns, and ``yields`` says whether the response is a yield, where the
    table does not show it. "n.d." is a gap unless ``nd_is_zero``.
    """
    response, conditions = ([names] if isinstance(names, str) else names for names in (response, conditions))
    passed_over: list[str] = []
    table = without_margins(read_table(source, _HEADINGS, "the screen", sheet), passed_over)
    layout = find_layout(table, ligands, response, conditions)
    table = layout.table
    columns = [table.header[n] for n in layout.values]
    stems = list(dict.fromkeys(headings.without_replicate(name)[0] for name in columns))
    if yields is None:
        yields = _holds_yields(layout, stems)
    name = stems[0] if len(stems) == 1 and stems[0] else "yield" if yields else "response"

    reader = NumberReader(table, layout.values, yields, nd_is_zero)
    values = {n: reader.read(n) for n in layout.values}
    conversions = [n for n, h in enumerate(table.header) if headings.is_conversion(h) and n not in values and yields]
    rows = _measurements(layout, values, conversions, name if len(stems) == 1 else "")
    full_scale = _full_scale(table, rows) if yields else None

    written = list(rows["ligand"].unique())
    meant = _spellings(written, ligands)
    rows["ligand"] = rows["ligand"].map(meant)
    notes = _notes(layout, conversions, reader.interpreted, rows, full_scale) + passed_over
    if renamed := [f"{old!r} as {new!r}" for old, new in meant.items() if old != new]:
        notes.append(f"Ligand names were read: {', '.join(renamed)}.")
    facts = {} if layout.ligand is None else ligand_facts(table, [meant.get(t, "") for t in table.text(layout.ligand)])
    measurements = rows.drop(columns=["row", "column"])
    return Screen(table.source, columns, name, full_scale, measurements, _factors(layout, rows), facts, notes)


def _holds_yields(layout: Layout, stems: list[str]) -> bool:
    if all(headings.is_yield(stem) or headings.is_conversion(stem) for stem in stems):
        return not any(re.search(r"(?i)\b(log|ln)|quantum", stem) for stem in stems)
    if len(stems) == 1 and stems[0]:
        return False
    # A plate names its conditions and not its response, so the numbers have to tell.
    reader = NumberReader(layout.table, layout.values, yields=True)
    values = np.concatenate([reader.read(n) for n in layout.values])
    values, (low, high) = values[np.isfinite(values)], _POSSIBLE_YIELDS
    return bool(len(values) and np.mean((values >= low) & (values <= high)) > 0.8 and values.max() > 10)


def _measurements(layout: Layout, values: dict[int, Floats], conversions: list[int], only_name: str) -> pd.DataFrame:
    table = layout.table

    def optional(names: Sequence[str]) -> list[str] | str:
        column = table.find(*names)
        return "" if column is None or column in (*values, *layout.conditions) else levels(table, column)

    def place(column: int) -> tuple[str, str]:
        stem, replicate = headings.without_replicate(table.header[column])
        return "" if only_name or layout.ligand is None else headings.without_response(stem) or stem, replicate

    parts = [levels(table, n) for n in layout.conditions]
    labels = [" / ".join(filter(None, row)) for row in zip(*parts, strict=True)] or [""] * len(table)
    reader = NumberReader(table, conversions, yields=True)
    paired = {place(n): n for n in conversions}
    ligands = None if layout.ligand is None else table.text(layout.ligand)
    replicates, methods = optional(headings.REPLICATE), optional(headings.METHOD)
    frames = []
    for column, found in values.items():
        part, replicate = place(column)
        fallback = "" if layout.conditions else only_name or "all"
        frame = {
            "ligand": ligands or headings.without_replicate(table.header[column])[0],
            "condition": [" / ".join(filter(None, (label, part))) or fallback for label in labels],
            "value": found,
            "conversion": reader.read(paired[part, replicate]) if (part, replicate) in paired else np.nan,
            "replicate": replicate or replicates,
            "method": methods,
            "row": range(len(found)),
            "column": column,
        }
        frames.append(pd.DataFrame(frame))
    rows = pd.concat(frames, ignore_index=True)
    for role in ("ligand", "condition"):
        if len(blank := rows[(rows[role] == "") & rows["value"].notna()]):
            raise InputError(f"{table.where(blank['row'].iloc[0])}: a value without its {role}; fill in every row")
    if rows["value"].isna().all():
        raise InputError(f"{table.source}: no values under {listing(table.header[n] for n in values)}")
    return rows[(rows["ligand"] != "") & (rows["condition"] != "")].reset_index(drop=True)


def _full_scale(table: Table, rows: pd.DataFrame) -> float:
    if len(wild := rows[~rows["value"].between(*_POSSIBLE_YIELDS) & rows["value"].notna()]):
        row, column, value = (wild[key].iloc[0] for key in ("row", "column", "value"))
        raise InputError(
            f"{table.where(row)}, column {table.header[column]!r}: {value:g} cannot be a yield in percent; "
            "correct it, or pass --not-yields"
        )
    return 1.0 if rows["value"].max() <= _POSSIBLE_YIELDS[1] / 100 else 100.0


def _spellings(written: list[str], known: Sequence[str]) -> dict[str, str]:
    first: dict[str, str] = {}
    return {name: first.setdefault(loose(name), name) for name in written} | match(written, known)


def _factors(layout: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """From the columns that describe conditions, or from the parts of names such as ``EtOH_K2CO3``."""
    table, conditions = layout.table, pd.Index(rows["condition"].unique())
    found = {}
    for n, name in enumerate(table.header):
        if n in layout.conditions or (headings.is_variable(name) and n not in layout.values and n != layout.ligand):
            by_condition = pd.Series(np.array(levels(table, n))[rows["row"]]).groupby(rows["condition"])
            if by_condition.nunique().max() == 1:
                found[name] = by_condition.first()
    options = [pd.DataFrame(found, index=conditions)]
    parts = [re.split(r" ?[/_|+;] ?|, | - ", label) for label in conditions]
    if len(set(map(len, parts))) == 1:
        options.append(pd.DataFrame(parts, index=conditions).rename(columns=lambda n: f"condition, part {n + 1}"))
    grouping = (factors.loc[:, factors.nunique().between(2, len(conditions) - 1)] for factors in options)
    return max(grouping, key=lambda factors: factors.shape[1])


def _notes(
    layout: Layout, conversions: list[int], interpreted: dict[str, float], rows: pd.DataFrame, full_scale: float | None
) -> list[str]:
    header, measured = layout.table.header, rows.dropna(subset="value")
    kind = {100.0: "yields in percent", 1.0: "yields as fractions of 1", None: "a response that is not a yield"}
    notes = [
        f"Read {len(measured)} values of {measured['ligand'].nunique()} ligands under "
        f"{measured['condition'].nunique()} condition(s) from {listing((header[n] for n in layout.values), 3)}, as "
        f"{kind[full_scale]}."
    ]
    if layout.conditions:
        notes.append(f"Conditions come from {listing(header[n] for n in layout.conditions)}.")
    if repeats := measured.duplicated(["ligand", "condition"]).sum():
        notes.append(f"{repeats} value(s) repeat a ligand and condition, and count as replicates.")
    used = {layout.ligand, *layout.values, *layout.conditions, *conversions}
    used |= {layout.table.find(*names) for names in (headings.REPLICATE, headings.METHOD, *headings.FACTS.values())}
    if idle := [name for n, name in enumerate(header) if name and n not in used]:
        notes.append(f"Neither a response nor needed to tell conditions apart: {listing(idle)}.")
    if interpreted:
        read = [f"{text!r} as {f'{value:g}' if value == value else 'missing'}" for text, value in interpreted.items()]
        notes.append(f"Cells were read: {', '.join(read[:20])}{' and so on' if len(read) > 20 else ''}.")
    if any(heading_key(text) == "nd" and value != value for text, value in interpreted.items()):
        notes.append("If n.d. means 'not detected' here, pass --nd-is-zero.")
    return notes

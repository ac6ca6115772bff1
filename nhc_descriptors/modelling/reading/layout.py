"""Working out what each column of a screen holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.names import loose, match
from nhc_descriptors.modelling.reading.numbers import is_numeric, is_word

# The share of a condition's ligands that each level of a further column must cover for it to be part of the design.
_COVER_OF_VARIABLE = 1 / 3
_COVER_OF_OTHER = 0.9
_COVER_IN_DOUBT = 0.5


@dataclass(frozen=True, eq=False)
class Layout:
    """Columns by their role. Without a ``ligand`` column, the headings of ``values`` are the ligands."""

    table: Table
    ligand: int | None
    values: list[int]
    conditions: list[int]


def levels(table: Table, column: int) -> list[str]:
    """A column's text, with one spelling for cells that differ only in case, spacing or how a number is written."""
    spelling: dict[str, str] = {}
    texts = (re.sub(r"^(-?\d+)[.,]0$", r"\1", re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", t)) for t in table.text(column))
    return [spelling.setdefault(loose(text), text) for text in texts]


def find_layout(table: Table, known: Sequence[str], response: Sequence[str], conditions: Sequence[str]) -> Layout:
    """``known`` are the ligands to look for. ``response`` and ``conditions`` name columns, if the user did."""
    ligand = _ligand_column(table, known)
    if ligand is None:
        return _ligands_across(table, known, conditions)
    table = _with_joined_headings(table, ligand)
    given = [table.require(name) for name in conditions]
    free = [n for n in range(len(table.header)) if n != ligand and n not in given]
    named = _named_columns(table, free, response) if response else _yield_columns(table, free)
    others = [n for n in free if n not in named and not headings.is_conversion(table.header[n])]
    factors = given or _condition_columns(table, table.text(ligand), others, bool(named))
    values = named or _unnamed_values(table, [n for n in free if n not in factors])
    stems = {n: headings.without_replicate(table.header[n])[0] for n in values}
    if factors and not response and len(set(stems.values())) > 1:
        values = [n for n in named if not headings.without_response(stems[n])]
        if not values:
            raise InputError(
                f"{table.source}: the response could be any of {listing(dict.fromkeys(stems.values()))}; name it with "
                "--response, or repeat --response if these columns are conditions"
            )
    return Layout(table, ligand, values, factors)


def _ligand_column(table: Table, known: Sequence[str]) -> int | None:
    def hits(names: Sequence[str]) -> int:
        return len(match(names, known, aliases=False))

    keys = list(map(heading_key, table.header))
    headed = sorted(
        (n for n, key in enumerate(keys) if key in headings.LIGAND), key=lambda n: headings.LIGAND.index(keys[n])
    )
    worded = [n for n in range(len(keys)) if n not in headed and not is_numeric(table, n)]
    found = {n: hits(table.text(n)) for n in headed + worded}
    across = hits([headings.without_replicate(name)[0] for name in table.header])
    if across > max([1, *found.values()]):
        return None
    if any(found.values()):
        return max(found, key=found.__getitem__)
    unexplained = [n for n in worded if keys[n] not in headings.CONDITION and not headings.is_variable(keys[n])]
    if headed or unexplained:
        return (headed + unexplained)[0]
    if worded and not any(map(headings.is_yield, keys)):
        return None
    raise InputError(f"{table.source}: no column of ligand names; head one 'ligand'")


def _ligands_across(table: Table, known: Sequence[str], conditions: Sequence[str]) -> Layout:
    stems = [headings.without_replicate(name)[0] for name in table.header]
    ligands = match(stems, known, aliases=False)
    given = [table.require(name) for name in conditions]
    values, factors = [], []
    for n, name in enumerate(stems):
        describes = heading_key(name) in headings.CONDITION or headings.is_variable(name) or n in given
        if name in ligands:
            values.append(n)
        elif describes or (n == 0 and not name):
            factors.append(n)
        elif not headings.is_bookkeeping(name) and not headings.is_derived(name):
            (values if is_numeric(table, n) else factors).append(n)
    if not values:
        raise InputError(f"{table.source}: no column of numbers to model")
    return Layout(table, None, values, given or factors)


def _with_joined_headings(table: Table, ligand: int) -> Table:
    """Join a header of two rows, such as solvents over bases, where merged cells leave blanks."""

    def joined(upper: list[str], lower: list[str]) -> list[str]:
        spread = accumulate(upper, lambda last, cell: cell or last, initial="")
        parts = zip(upper, list(spread)[1:], lower, strict=True)
        both = [
            f"{group} / {cell}".strip(" /") if cell and n > ligand else own or cell
            for n, (own, group, cell) in enumerate(parts)
        ]
        return [*both[:ligand], table.header[ligand], *both[ligand + 1 :]]

    filled = [name for name in table.header if name]
    repeats = len(set(filled)) < len(filled)
    if repeats and sum(map(bool, table.above[ligand + 1 :])) > 1:
        return replace(table, header=joined(table.above, table.header))
    first = table.row(0)
    rest = [cell for cell in first[ligand + 1 :] if cell]
    merged = not first[ligand] and any(cell and not name for cell, name in zip(first, table.header, strict=True))
    if len(table) > 1 and rest and (merged or (repeats and all(map(is_word, rest)))):
        return replace(table.only(slice(1, None)), header=joined(table.header, first))
    return table


def _named_columns(table: Table, free: list[int], names: Sequence[str]) -> list[int]:
    stems = {n: heading_key(headings.without_replicate(table.header[n])[0]) for n in free}
    found = ([n for n in free if stems[n] == heading_key(name)] or [table.require(name)] for name in names)
    return sorted({n for columns in found for n in columns})


def _measured(table: Table, columns: list[int]) -> list[int]:
    """Less the means and deviations that stand beside their replicates."""
    columns = [n for n in columns if not headings.is_spread(table.header[n])]
    return [n for n in columns if not headings.is_derived(table.header[n])] or columns


def _yield_columns(table: Table, free: list[int]) -> list[int]:
    columns = _measured(table, [n for n in free if headings.is_yield(table.header[n])])
    return [n for n in columns if is_numeric(table, n)] or columns


def _unnamed_values(table: Table, free: list[int]) -> list[int]:
    numeric = [n for n in free if any(table.text(n)) and is_numeric(table, n)]
    if unheaded := [n for n in numeric if n and not table.header[n]]:
        raise InputError(f"{table.source}: column {unheaded[0] + 1} has numbers but no heading; give it one")
    columns = _measured(table, [n for n in numeric if not headings.is_bookkeeping(table.header[n])])
    if not columns:
        raise InputError(f"{table.source}: no column of numbers to model; head one 'yield', or use --response")
    return [n for n in columns if not headings.is_conversion(table.header[n])] or columns


def _condition_columns(table: Table, ligands: list[str], candidates: list[int], named: bool) -> list[int]:
    """The columns that tell a ligand's rows apart by design. Rows that none tells apart are replicates.

    Unless the response is ``named``, a column of numbers may be the response itself.
    """
    stated = table.find(*headings.CONDITION)
    chosen = [] if stated is None else [stated]
    labels: list[object] = [None] * len(ligands) if stated is None else list(levels(table, stated))
    candidates = [n for n in candidates if n != stated and not headings.is_bookkeeping(table.header[n])]
    for n in sorted(candidates, key=lambda n: not headings.is_variable(table.header[n])):
        variable, worded = headings.is_variable(table.header[n]), not is_numeric(table, n)
        finer: list[object] = list(zip(labels, levels(table, n), strict=True))
        wells, finer_wells = (len(set(zip(ligands, keys, strict=True))) for keys in (labels, finer))
        per_condition = finer_wells / len(set(finer))
        cover = per_condition / (wells / len(set(labels)))
        designed = cover >= (_COVER_OF_VARIABLE if variable else _COVER_OF_OTHER) and (per_condition >= 2 or cover == 1)
        if finer_wells == wells:
            designed &= variable and (worded or named) and stated is None and cover < 1
        elif not designed and stated is None and (named or worded) and (variable or cover >= _COVER_IN_DOUBT):
            raise InputError(
                f"{table.source}: rows of one ligand differ in {table.header[n]!r}, which may be a condition or not; "
                "name each condition column with --condition"
            )
        if designed:
            chosen.append(n)
            labels = finer
    return sorted(chosen)

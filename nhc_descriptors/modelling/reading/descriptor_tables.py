"""Reading anyone's descriptor table."""

import os
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.column import Column, is_bookkeeping
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY_ARCHIVE, library_or
from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing
from nhc_descriptors.modelling.comparing import differing_columns
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.arrangement import without_margins
from nhc_descriptors.modelling.reading.names import match
from nhc_descriptors.modelling.reading.numbers import is_numeric, read_numbers, typed_number

FINGERPRINT = "meta__fingerprint"
_SHORTEST_COUNTER = 10


@dataclass(frozen=True, eq=False)
class DescriptorTable:
    """``values`` has a row for each ligand and a column for each name. ``facts`` holds SMILES, cores and wingtips."""

    source: str
    ligands: list[str]
    names: list[str]
    values: Floats
    facts: dict[str, dict[str, str]]
    fingerprint: str | None
    notes: list[str]


def descriptor_file(source: TableSource) -> TableSource:
    """A study folder, or the library, stands for its table."""
    if not isinstance(source, str | os.PathLike):
        return source
    path = library_or(source)  # Path.is_dir would fail on a long SMILES
    return path / "descriptors.csv" if os.path.isdir(path) or path == LIBRARY_ARCHIVE else path  # noqa: PTH112


def ligand_facts(table: Table, ligands: Sequence[str], skip: Container[int] = ()) -> dict[str, dict[str, str]]:
    """What a table says of each row's ligand: by kind, then by name. A row without a ligand is passed over."""
    facts: dict[str, dict[str, str]] = {}
    for kind, names in headings.FACTS.items():
        if (column := table.find(*names)) is not None and column not in skip:
            known = facts[kind] = {}
            for row, (name, text) in enumerate(zip(ligands, table.text(column), strict=True)):
                if name and text and known.setdefault(name, text) != text:
                    raise InputError(f"{table.where(row)}: {name!r} has another {kind} above; give each its own name")
    return facts


def read_descriptors(
    source: TableSource,
    only: Sequence[str] = (),
    ignore: Sequence[str] = (),
    exactly: Sequence[str] = (),
    method: str | None = None,
) -> DescriptorTable:
    """Read the columns that match ``only`` and not ``ignore`` (patterns with ``*``), or ``exactly`` a model's.

    Bookkeeping, text and yields are never descriptors. Those of a model must agree with its ``method``.
    """
    table = without_margins(read_table(descriptor_file(source), headings.LIGAND, "the descriptor table"))
    table, name_column, ligands = _ligand_names(table)
    notes, fingerprint = list(table.notes), _fingerprint(table, method, exactly)
    columns = _needed(table, exactly) if exactly else _features(table, name_column, only, ignore, notes)
    uses = Counter(table.header)
    if twins := {table.header[n] for n in columns if uses[table.header[n]] > 1}:
        raise InputError(f"{table.source}: two columns are headed {listing(sorted(twins))}; rename one")
    values, interpreted = read_numbers(table, columns)
    if bounds := [text for text, value in interpreted.items() if value == value]:
        notes.append(f"In the descriptors, bounds were read as their numbers: {listing(bounds)}.")
    names = list(exactly or (table.header[column] for column in columns))
    if (complete := table.find("meta__complete")) is not None:
        marks = zip(ligands, table.text(complete), strict=True)
        if lacking := [name for name, mark in marks if mark.casefold() == "false"]:
            notes.append(f"Some calculations are missing, so their values may change: {listing(lacking, 100)}.")
    return DescriptorTable(table.source, ligands, names, values, ligand_facts(table, ligands), fingerprint, notes)


def _ligand_names(table: Table) -> tuple[Table, int, list[str]]:
    worded = (n for n in range(len(table.header)) if not is_numeric(table, n))
    if (column := table.find(*headings.LIGAND)) is None and (column := next(worded, None)) is None:
        raise InputError(f"{table.source}: no column of ligand names; head one 'ligand'")
    names = table.text(column)
    if len(names) > 1 and not names[0] and not any(map(typed_number, table.row(0))):  # a row of units
        table, names = table.only(slice(1, None)), names[1:]
    if "" in names:
        raise InputError(f"{table.where(names.index(''))}: no ligand name")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{table.source}: more than one row for {listing(repeated)}; keep one row for each ligand")
    return table, column, names


def _fingerprint(table: Table, method: str | None, needed: Sequence[str]) -> str | None:
    found = [""] if (column := table.find(FINGERPRINT)) is None else sorted(set(table.text(column)))
    if len(found) > 1 and not method:
        raise InputError(f"{table.source}: its rows come from different methods, {listing(found)}; use one workflow")
    for own in found if method else ():
        if differing := differing_columns(needed, own, method or ""):
            has = f"the fingerprint {own!r}" if own else f"no {FINGERPRINT} column"
            raise InputError(
                f"{table.source}: has {has}, but the training or reference table has {method!r}, "
                f"so {listing(differing, 3)} would not compare; compute these ligands with its workflow and release"
            )
    return found[0] or None


def _features(table: Table, names: int, only: Sequence[str], ignore: Sequence[str], notes: list[str]) -> list[int]:
    def matching(patterns: Sequence[str]) -> set[str]:
        found = [{name for name in table.header if name == p or fnmatchcase(name, p)} for p in patterns]
        if idle := [pattern for pattern, hits in zip(patterns, found, strict=True) if not hits]:
            raise InputError(f"{table.source}: no column matches {listing(idle)}")
        return set().union(*found)

    wanted = (matching(only) if only else set(table.header)) - matching(ignore)
    columns, passed = [], []
    for n, name in enumerate(table.header):
        if n == names or name not in wanted or is_bookkeeping(name):
            continue
        is_result = headings.OUTCOME.search(name) and not Column.named(name) and heading_key(name) != "area"
        is_note = headings.is_bookkeeping(name) or heading_key(name) in (*headings.METHOD, "sd", "std", "sem", "error")
        doubtful = name not in only and (is_result or is_note or _counts_rows(table, n))
        if headings.YIELD.search(name) or headings.CONVERSION.search(name) or doubtful or not is_numeric(table, n):
            passed += [name] if name else []
        else:
            columns.append(n)
    if passed:
        notes.append(f"Not used as descriptors, being text, bookkeeping or a response: {listing(passed, 40)}.")
    if not columns:
        raise InputError(f"{table.source}: no column of numbers to use as a descriptor")
    # The table's own order must not matter. Of correlated descriptors, the one with the simplest name is kept.
    return sorted(columns, key=lambda n: (len(table.header[n]), table.header[n].casefold()))


def _counts_rows(table: Table, column: int) -> bool:
    values = table.numbers(column)
    return len(table) >= _SHORTEST_COUNTER and values is not None and values[0] in (0, 1) and all(np.diff(values) == 1)


def _needed(table: Table, names: Sequence[str]) -> list[int]:
    places = {name: n for n, name in enumerate(table.header)}
    found = match(names, list(places), aliases=False)
    if absent := [name for name in names if name not in found]:
        raise InputError(f"{table.source}: lacks descriptors that the model needs: {listing(absent)}")
    return [places[found[name]] for name in names]

"""Deciding what each column of a screen holds. Where a column could hold two things, the screen is refused."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, heading_words, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.arrangement import filled_onwards, side_by_side
from nhc_descriptors.modelling.reading.names import loose, match
from nhc_descriptors.modelling.reading.numbers import has_numbers, is_numeric


class Layout(NamedTuple):
    """Columns by their role. ``conditions`` holds the cells of each column that is part of the condition."""

    table: Table
    ligand: int
    values: list[int]
    conditions: dict[int, list[str]]


def levels(table: Table, column: int | None) -> list[str]:
    """Return a column's text, with one spelling for cells that differ only in case, spacing or a number's form."""
    first: dict[str, str] = {}
    texts = [""] * len(table) if column is None else table.text(column)
    plain = {t: re.sub(r"^(-?\d+)[.,]0$", r"\1", re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", t)) for t in dict.fromkeys(texts)}
    return list(map({old: first.setdefault(loose(new), new) for old, new in plain.items()}.__getitem__, texts))


def find_layout(table: Table, known: Sequence[str], response: Sequence[str], conditions: Sequence[str]) -> Layout:
    """``known`` are the ligands to look for. ``response`` and ``conditions`` name columns, if the user did."""
    ligand = _ligand_column(table, known)
    table = table if ligand is None else side_by_side(table, ligand)
    given = [table.require(name) for name in conditions if name != "none"]
    if ligand is None:
        return _ligands_across(table, given if conditions else None)
    header, stems = table.header, [headings.without_replicate(name)[0] for name in table.header]
    results = [n for n in _result_columns(table) if n not in (ligand, *given)]
    asked = ([n for n, stem in enumerate(stems) if stem == name] or [table.require(name)] for name in response)
    named = sorted({n for group in asked for n in group}) or [n for n in results if headings.YIELD.search(header[n])]
    numbers = [n for n in results if not named and is_numeric(table, n)]
    factors = _condition_columns(table, ligand, given if conditions else None, named + numbers)
    values = named or [n for n in results if n not in factors]
    for pattern in () if named else (headings.PROPERTY, headings.CONVERSION):
        values = [n for n in values if not pattern.search(header[n])] or values
    if unheaded := [n for n in values if not header[n]]:
        raise InputError(f"{table.source}: column {unheaded[0] + 1} has numbers but no heading; give it one")
    if not values:
        raise InputError(f"{table.source}: no column of numbers to model; head one 'yield', or use --response")
    if not response and len({stems[n] for n in values}) > 1:
        # They are one response under several conditions only if nothing suggests that they differ in kind.
        kinds = (headings.OUTCOME.search(header[n]) or headings.PROPERTY.search(header[n]) for n in values)
        is_wide = len({kind and kind[0].lower() for kind in kinds}) == 1
        is_wide &= all(header[n] == headings.BLOCK for n in factors)
        is_wide &= bool(named or conditions) or not any(_is_designed(table, ligand, n, factors) for n in values)
        doubtful = listing(header[n] for n in values)
        if not (values := values if is_wide else [n for n in named if not headings.without_response(stems[n])]):
            raise InputError(
                f"{table.source}: {doubtful} may be one response under several conditions, or different things; "
                "name the one to model with --response, or repeat --response for each condition"
            )
    return Layout(table, ligand, values, _without_gaps(table, ligand, factors))


def _ligand_column(table: Table, known: Sequence[str]) -> int | None:
    """Return None if the ligands are the headings."""
    keys = list(map(heading_key, table.header))
    worded = [n for n in range(len(keys)) if not is_numeric(table, n)]
    headed = [n for key in headings.LIGAND for n in range(len(keys)) if keys[n] == key]
    close = [n for n in worded if {"ligand", "nhc"} & heading_words(table.header[n]) and "smi" not in keys[n]]
    headed = headed + close if {"ligand", "ligandname", "nhc"} & set(keys) else close + headed
    if not known and "ligand" not in keys:
        from nhc_descriptors.ligands.catalogue import entries

        known = [entry.name for entry in entries()]
    found = {n: len(match(table.text(n), known, aliases=False)) for n in headed + worded}
    across = len(match((headings.without_replicate(name)[0] for name in table.header), known, aliases=False))
    if most := max([across if across > 1 else 0, *found.values()]):
        return next((n for n in found if found[n] == most), None)
    settings = (*headings.CONDITION, heading_key(headings.BLOCK), headings.SUBHEADING)
    others = [n for n in worded if keys[n] not in settings and not headings.VARIABLE.search(table.header[n])]
    rivals = [n for n in others if not headings.is_bookkeeping(table.header[n])]
    if not headed and (rivals[1:] or not worded or (not others and any(map(headings.YIELD.search, keys)))):
        raise InputError(f"{table.source}: no column, or more than one, could name the ligands; head that one 'ligand'")
    return next(iter(headed + others), None)


def _result_columns(table: Table) -> list[int]:
    """Return the columns of numbers other than settings, bookkeeping, and the statistics of other columns."""
    names = {n: name for n, name in enumerate(table.header) if (name or n) and name != headings.BLOCK}
    columns = [n for n in names if not (names[n] and headings.is_bookkeeping(names[n])) and has_numbers(table, n)]
    columns = [n for n in columns if not headings.SETTING.fullmatch(names[n]) or headings.YIELD.search(names[n])]
    derived = headings.statistics([names[n] for n in columns])
    return [n for n in columns if names[n] not in derived]


def _ligands_across(table: Table, given: list[int] | None) -> Layout:
    """Rewrite the table with a row for each value."""
    if not (results := [n for n in _result_columns(table) if n not in (given or ())]):
        raise InputError(f"{table.source}: no column of numbers to model")
    others = [n for n in range(len(table.header)) if n not in results]
    labels = [(table.header[n] or ("" if n else "condition"), table.text(n)) for n in others]
    names = {n: headings.without_replicate(table.header[n])[0] for n in results}
    table = table.stacked([[*labels, ("ligand", [names[n]] * len(table)), ("", table.text(n))] for n in results])
    ligand, chosen = len(others), given and list(map(others.index, given))
    stated = [n for n in range(ligand) if headings.VARIABLE.search(table.header[n]) and any(table.text(n))]
    factors = _condition_columns(table, ligand, chosen, [ligand + 1], stated)
    return Layout(table, ligand, [ligand + 1], _without_gaps(table, ligand, factors))


def _is_designed(table: Table, ligand: int, column: int, conditions: list[int]) -> bool:
    """Return whether a column tells rows apart as a condition does: by words or numbers that ligands share."""
    rows = set(zip(*(levels(table, n) for n in (ligand, column, *conditions)), strict=True))
    sharing = Counter(cell for _, cell in {row[:2] for row in rows}).values()
    is_label = headings.VARIABLE.search(table.header[column]) or not is_numeric(table, column)
    is_shared = (max if is_label else min)(sharing) >= min(2, len({row[0] for row in rows}))
    return is_shared and len(rows) > len({(row[0], *row[2:]) for row in rows})


def _condition_columns(
    table: Table, ligand: int, given: list[int] | None, values: list[int], stated: Sequence[int] = ()
) -> list[int]:
    """Return the columns that make a condition: those ``given``, or else all that tell a ligand's rows apart."""
    header, replicate, cells = table.header, table.find(*headings.REPLICATE), cache(partial(levels, table))

    def distinct(*columns: int | None) -> int:
        return len(set(zip(*map(cells, (None, *columns)), strict=True)))

    titles = [n for n, name in enumerate(header) if name == headings.BLOCK and n != ligand]
    if given is not None:
        return titles + sorted(given)
    named = [n for n, name in enumerate(header) if heading_key(name) in headings.CONDITION]
    chosen, derived = [*named, *stated], headings.statistics(header)
    facts = [table.find(*names) for names in headings.FACTS.values()]
    others = [n for n in range(len(header)) if n not in (ligand, replicate, *titles, *chosen, *facts, *values)]
    others.sort(key=lambda n: (not headings.VARIABLE.search(header[n]), headings.is_bookkeeping(header[n])))
    for n in others:
        wells, is_variable = distinct(ligand, *titles, *chosen), headings.VARIABLE.search(header[n])
        is_result = header[n] in derived or headings.OUTCOME.search(header[n])
        if not is_variable and (wells == len(table) or (is_result and has_numbers(table, n))):
            continue
        is_serial = headings.SERIAL.search(header[n]) and distinct(*titles, *chosen, n) >= len(set(table.lines))
        is_note = not is_variable and (headings.is_bookkeeping(header[n]) if header[n] else is_numeric(table, n))
        if distinct(ligand, *titles, *chosen, n) == wells:
            splits = distinct(*chosen) < distinct(*chosen, n) < len(table) and distinct(n) < distinct(ligand)
            chosen += [n] if is_variable and splits and not named else []
        elif not is_note and _is_designed(table, ligand, n, titles + chosen):
            chosen.append(n)
        elif not (is_serial or distinct(ligand, *titles, *chosen, replicate) == len(table) > distinct(replicate)):
            options = " ".join(f"--condition {header[m]!r}" for m in sorted(chosen))
            raise InputError(
                f"{table.source}: rows of one ligand differ in {header[n]!r} ({listing(dict.fromkeys(cells(n)), 3)}). "
                f"If they are replicates, pass {options or '--condition none'}; if they are different conditions, pass "
                f"{options}{' ' * bool(options)}--condition {header[n]!r}"
            )
    return titles + sorted(chosen)


def _without_gaps(table: Table, ligand: int, conditions: list[int]) -> dict[int, list[str]]:
    """Saved as CSV, a merged cell leaves gaps. They are filled if that, and only that, gives each row its own well."""
    cells = {n: levels(table, n) for n in (ligand, table.find(*headings.REPLICATE), *conditions)}
    filled, wells = dict(cells), list(zip(*cells.values(), strict=True))
    for n in conditions:
        above = filled_onwards(cells[n])
        gaps = {(well, label) for well, label, cell in zip(wells, above, cells[n], strict=True) if not cell}
        looks_merged = cells[n][0] and not any(a == b != "" for a, b in pairwise(cells[n]))
        filled[n] = above if looks_merged or len(dict(gaps)) < len(gaps) else cells[n]
    changed = [n for n in conditions if filled[n] != cells[n]]
    if changed and not len(set(zip(*filled.values(), strict=True))) == len(table) > len(set(wells)):
        raise InputError(
            f"{table.where(cells[changed[0]].index(''), changed[0])}: an empty cell may mean the same as above, or "
            "none; fill in the column, with 'none' where that is meant, or name the other columns with --condition"
        )
    return {n: filled[n] for n in conditions}

"""Turning a table as it was arranged on the page into one header over rows of data."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing, tidy
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.numbers import is_numeric, is_word

_SUMMARIES = ("total", "grandtotal", "sum", "mean", "average", "avg", "median", "min", "max", "sd", "stdev")


def filled_onwards(cells: Iterable[str]) -> list[str]:
    return list(accumulate(cells, lambda last, cell: cell or last, initial=""))[1:]


def without_margins(table: Table) -> Table:
    """Drop the rows labelled with a word such as "Average", and the lone cells below the last full row."""
    filled = table.filled()
    labels = [tidy(table.columns[first][row]) for row, first in enumerate(filled.argmax(axis=1).tolist())]
    named = [n for n, name in enumerate(table.header) if heading_key(name) in ("ligand", *headings.REPLICATE)]
    summary = np.isin([list(map(heading_key, cells)) for cells in (labels, *map(table.text, named))], _SUMMARIES).any(0)
    if summary.any() and (structures := table.find(*headings.FACTS["smiles"])) is not None:
        summary &= np.array([not is_word(text) for text in table.text(structures)])  # a ligand may be named Max
    margin = summary | (np.cumsum((filled.sum(axis=1) > 1)[::-1])[::-1] == 0)
    if margin.all():
        raise InputError(f"{table.source}: no values below its header")
    skipped = listing((labels[row] for row in np.flatnonzero(margin)), 100)
    return table.only(~margin).noting(f"Summaries and footnotes were left out: {skipped}.") if skipped else table


def with_one_header(table: Table) -> Table:
    """Join a header of several rows, such as solvents over bases. A group reaches to the next one on its right."""
    header, above = table.header, list(table.above)
    while len(table) > 1 and not (row := table.row(0))[0]:
        unheaded = any(cell and not name for cell, name in zip(row, header, strict=True))
        if not (unheaded or (len(set(header)) < len(header) and all(map(is_word, filter(None, row))))):
            break
        above, table = [*above, header], table.only(slice(1, None))
        header = [cell or name for cell, name in zip(row, header, strict=True)]
    for place, row in reversed(list(enumerate(above))):
        labels = [heading_key(name) in headings.LIGAND or headings.SETTING.fullmatch(name) for name in header]
        groups = ["" if labels[n] or not header[n] else group for n, group in enumerate(filled_onwards(row))]
        is_remark = row[0] not in ("", header[0]) and not headings.VARIABLE.search(row[0])
        stems = header if is_remark else [headings.without_replicate(name)[0] for name in header]
        pairs = set(zip(groups, stems, strict=True))
        if place >= len(table.above) or len(pairs) > len(set(stems)):  # it tells columns apart
            if any(group and ("", stem) in pairs for group, stem in pairs):
                raise InputError(f"{table.source}: write each of {listing(filter(None, row))} over its first column")
            header = [" / ".join(dict.fromkeys(filter(None, parts))) for parts in zip(groups, header, strict=True)]
            del above[place]
    return replace(table, header=header, above=above)


def with_titles(table: Table, ligands: Collection[str]) -> Table:
    """Turn the titles between the rows into a column. A lone name among ``ligands`` is a ligand without a value."""
    first, lone, above = table.text(0), table.filled().sum(axis=1) == 1, table.above or [[""]]
    ends = {row - 1 for row in np.searchsorted(table.lines, table.repeated_headers).tolist() if row}
    names = {*ligands, *np.array(first, dtype=object)[~lone]}
    texts = {row: " ".join(filter(None, table.row(row))) for row in sorted({*np.flatnonzero(lone).tolist(), *ends})}
    ends = {row for row in ends if lone[row] or first[row] == above[-1][0] != ""}  # such as "Temperature, 80"
    titles = {n: text for n, text in texts.items() if text not in names and (n in ends or (lone[n] and is_word(text)))}
    runs = list(accumulate((titles.get(row, "") for row in range(len(table))), lambda a, b: b and f"{a} {b}".strip()))
    cells = filled_onwards([runs[0] or " ".join(filter(None, above[-1])) or "top", *runs[1:]])
    blocks, data = np.array([headings.without_replicate(cell)[0] for cell in cells], object), np.array(runs) == ""
    if len(set(blocks[data])) > 1:
        is_sure = table.above and all(n in ends or n + 1 in titles or n + 1 == len(table) for n in titles)
        header = [*table.header, headings.BLOCK if is_sure else headings.SUBHEADING]
        table = replace(table, header=header, columns=[*table.columns, blocks])
    remarks = listing([*filter(None, (cell for row in above for cell in row)), *titles.values()], 100)
    return table.only(data).noting(f"These were read as titles, and not as data: {remarks}.") if remarks else table


def side_by_side(table: Table, ligand: int) -> Table:
    """Put tables that stand side by side, each with its own column of ligands, one below the other."""
    names, starts, header = table.text(ligand), [0], list(table.header)
    for n in range(ligand + 2, len(header) - 1):
        own = [] if is_numeric(table, n) else table.text(n)
        if header[n] == header[ligand] != "" or (own != names and len({*own} & {*names} - {""}) > 1):
            starts, header[n] = [*starts, max(n - ligand, starts[-1] + ligand + 1)], header[ligand]
    titles = [len(header) - 1] if header[-1] in (headings.BLOCK, headings.SUBHEADING) else []
    parts = [sorted({*range(start, end), *titles}) for start, end in pairwise([*starts, len(header)])]
    return table.stacked([[(header[n], table.text(n)) for n in part] for part in parts]) if starts[1:] else table

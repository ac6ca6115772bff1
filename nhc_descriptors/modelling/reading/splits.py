"""Which ligands train, which are tested, and which are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import heading_key, listing
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.names import match

MAX_SPLITS = 200
_ROLES = {"train": "train", "training": "train", "": "train", "test": "test", "testing": "test"}
_ROLES |= {"excluded": "excluded", "exclude": "excluded"}


@dataclass(frozen=True)
class Split:
    name: str
    test: frozenset[str] = frozenset()
    excluded: frozenset[str] = frozenset()


def read_ligand_rows(source: TableSource, known: Sequence[str], name: str) -> tuple[Table, list[str]]:
    """A table about ligands, and the known ligand of each row, or the empty text."""
    table = read_table(source, headings.LIGAND, name)
    columns = [
        table.text(n) for n in range(len(table.header)) if n == 0 or heading_key(table.header[n]) in headings.LIGAND
    ]
    written = max(columns, key=lambda names: len(match(names, known, aliases=False)))
    found = match(written, known)
    ligands = [found.get(text, "") for text in written]
    if not found:
        raise InputError(f"{table.source}: names none of the screen's ligands, such as {listing(known, 3)}")
    if twice := [ligand for ligand in found.values() if ligands.count(ligand) > 1]:
        raise InputError(f"{table.source}: more than one row for {listing(dict.fromkeys(twice))}")
    return table, ligands


def read_splits(source: TableSource, known: Sequence[str], notes: list[str]) -> list[Split]:
    """One split for each column that marks ligands as train, test or excluded. A ligand without a row trains."""
    table, ligands = read_ligand_rows(source, known, "the table of splits")
    splits = []
    for n, heading in enumerate(table.header):
        roles = [_ROLES.get(text.casefold()) for text in table.text(n)]
        if "test" in roles:
            if None in roles:
                row = roles.index(None)
                raise InputError(f"{table.where(row)}: {table.text(n)[row]!r} is not train, test or excluded")
            marked = list(zip(ligands, roles, strict=True))
            groups = (frozenset(name for name, role in marked if name and role == r) for r in ("test", "excluded"))
            splits.append(Split(heading, *groups))
    if not splits:
        raise InputError(f"{table.source}: no column marks a ligand as 'test'")
    if strangers := [str(table.lines[n]) for n, ligand in enumerate(ligands) if not ligand]:
        notes.append(f"{table.source}: no ligand of the screen is in row {', '.join(strangers)}.")
    if unlisted := [name for name in known if name not in ligands]:
        notes.append(f"Not in the table of splits, and so used for training: {listing(unlisted, len(unlisted))}.")
    return splits


def random_splits(ligands: Sequence[str], count: int, size: int | None, seed: int) -> list[Split]:
    """By default a fifth of the ligands is tested."""
    size = max(1, round(len(ligands) / 5)) if size is None else size
    if not 0 <= count <= MAX_SPLITS or not 0 < size < len(ligands):
        raise InputError(f"random splits: ask for at most {MAX_SPLITS}, each of 1 to {len(ligands) - 1} test ligands")
    rng = np.random.default_rng(seed)
    draws = (rng.choice(len(ligands), size, replace=False) for _ in range(count))
    return [Split(f"random {n}", frozenset(ligands[i] for i in draw)) for n, draw in enumerate(draws, start=1)]

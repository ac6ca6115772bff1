"""Ligands from whatever the user gives: names, SMILES, structure files and tables."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import LIBRARY, LIBRARY_ARCHIVE, PathLike, as_list, digest, is_frame, read_text
from nhc_descriptors.core.pasted_coordinates import holds_coordinates
from nhc_descriptors.core.structure_files import NON_XYZ_SUFFIXES
from nhc_descriptors.core.tables.reading import (
    OTHER_WORKBOOKS,
    TABLE_SUFFIXES,
    Row,
    TableSource,
    read_columns,
    read_table,
)
from nhc_descriptors.core.text import heading_key, split_names, tidy
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.carbene import carbene_from_smiles
from nhc_descriptors.ligands.files import NAME_HEADINGS, FileEntry, file_entries
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.notations import parse_smiles

if TYPE_CHECKING:
    import pandas as pd

type LigandSource = PathLike | pd.DataFrame | Ligand
type LigandSources = LigandSource | Iterable[LigandSource]

MAX_TABLE_LIGANDS = 100_000
_COLUMNS = {
    "name": NAME_HEADINGS,
    "smiles": ("smiles", "metasmiles", "canonicalsmiles", "isomericsmiles", "ligandsmiles", "cxsmiles", "inchi"),
}
_LIST_HEADINGS = {*_COLUMNS["name"], *_COLUMNS["smiles"], "names", "ligands", "nhc", "nhcs"}
_LARGEST_LIST = 20_000_000  # bytes; a larger file is not read just to see that it is a table
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_FILE_SUFFIXES = (".xyz", ".smi", ".cdxml", *NON_XYZ_SUFFIXES)


def resolve(sources: LigandSources) -> tuple[list[Ligand], list[Failure]]:
    """The ligands in order, each once, and the inputs that were refused. One bad input stops no other."""
    namesakes: dict[str, list[Ligand]] = {}
    refusals = []
    for item in (item for source in as_list(sources) for item in _read(source)):
        if isinstance(item, Failure):
            refusals.append(item)
        else:
            # Windows and macOS would give names that differ only in case one folder.
            namesakes.setdefault(item.name.casefold(), []).append(item)
    ligands = []
    for group in namesakes.values():
        structures = list(dict.fromkeys(ligand.smiles for ligand in group))
        if len(structures) == 1:
            ligands.append(group[0])
        else:
            cause = f"one name for {len(structures)} structures ({' and '.join(structures)}); rename one"
            refusals.append(Failure.of_input(group[0].name, cause))
    return ligands, refusals


def resolve_some(sources: LigandSources, may_be_empty: bool = False) -> tuple[list[Ligand], list[Failure]]:
    """Do as `resolve` does, but raise an error if every input is refused or, unless ``may_be_empty``, none is given."""
    ligands, refusals = resolve(sources)
    if not ligands and (refusals or not may_be_empty):
        raise input_error(refusals)
    return ligands, refusals


def input_error(refusals: Iterable[Failure]) -> InputError:
    return InputError("\n".join(f"{each.ligand}: {each.cause}" for each in refusals) or "no ligand was given")


def resolve_all(sources: LigandSources) -> list[Ligand]:
    """An error if any input is refused."""
    ligands, refusals = resolve_some(sources)
    if refusals:
        raise input_error(refusals)
    return ligands


def resolve_one(source: LigandSource) -> Ligand:
    ligands, refusals = resolve_some(source)
    if len(ligands) + len(refusals) > 1:
        raise InputError(f"{source}: holds {len(ligands) + len(refusals)} ligands, where one is needed")
    return ligands[0]


def _read(source: LigandSource) -> Iterator[Ligand | Failure]:
    if isinstance(source, Ligand):
        yield _named(source.name, source.smiles)
        return
    if is_frame(source):
        yield from _read_table(source)
        return
    if not isinstance(source, str | os.PathLike):  # such as the NaN of an empty cell
        yield Failure.of_input(repr(source), "not a name, a SMILES, a path or a Ligand")
        return
    text = os.fspath(source).strip()
    path = Path(source)
    try:
        known = [*map(catalogue.look_up, split_names(text, catalogue.look_up))] if isinstance(source, str) else []
        if known and all(known):
            yield from (entry.ligand() for entry in known if entry)
        elif text in (LIBRARY, str(LIBRARY_ARCHIVE)):
            yield from (entry.ligand() for entry in catalogue.entries())
        elif path.suffix.lower() == ".txt" and holds_coordinates(read_text(path)):
            yield from _read_structures(path)
        elif path.suffix.lower() in TABLE_SUFFIXES + OTHER_WORKBOOKS:
            yield from _read_table(path)
        # Path.is_file raises on a SMILES that is too long to be a file's name.
        elif text and os.path.isfile(path / "descriptors.csv"):  # noqa: PTH113
            yield from _read_table(path / "descriptors.csv")
        elif path.suffix.lower() in _FILE_SUFFIXES or not isinstance(source, str) or os.path.isfile(path):  # noqa: PTH113
            yield from _read_structures(path)
        else:
            yield _from_text(text)
    except InputError as error:
        yield Failure.of_input(text, str(error).removeprefix(f"{path}: "))


def _from_text(text: str) -> Ligand:
    close = catalogue.suggestions(text)
    hint = f"did you mean {' or '.join(close)}?" if close else "`nhc ligands` lists the names"
    if parse_smiles(text) is None:
        raise InputError(f"not a catalogue name, a file or valid SMILES; {hint}")
    try:
        return unnamed(carbene_from_smiles(text))
    except InputError as error:
        if not (close or text.isalpha()):  # a ring has digits, so this was meant as SMILES
            raise
        raise InputError(f"not a catalogue name or a file; {hint} (as SMILES: {error})") from error


def unnamed(smiles: str) -> Ligand:
    """Every drawing of one ligand gets one name: the catalogue's, or its formula and a hash."""
    name = catalogue.name_of(smiles) or f"{CalcMolFormula(Chem.MolFromSmiles(smiles))}-{digest(smiles, 6)}"
    return Ligand(name, smiles)


def _named(name: str, smiles: str, where: str = "") -> Ligand | Failure:
    try:
        if smiles:
            carbene = carbene_from_smiles(smiles)
            return Ligand(name, carbene) if name else unnamed(carbene)
        if entry := catalogue.look_up(name):
            return Ligand(name, entry.ligand().smiles)
        raise InputError("no SMILES, and not a catalogue name")
    except InputError as error:
        return Failure.of_input(name or smiles, f"{error} ({where})" if where else str(error))


def _read_table(source: TableSource) -> list[Ligand | Failure]:
    rows = [row for row in _rows(source) if any(row.cells.values())]
    if not rows:
        raise InputError("the table has no ligands below its header")
    _check_count(len(rows))
    return [_named(row.cells.get("name", ""), row.cells.get("smiles", ""), row.where) for row in rows]


def _rows(source: TableSource) -> list[Row]:
    """Read the names with their SMILES, or else a column of catalogue names, or one of SMILES that stands alone."""
    try:
        return read_columns(source, _COLUMNS)
    except InputError:
        if isinstance(source, Path) and source.suffix.lower() in _TEXT_SUFFIXES and (rows := _one_column(source)):
            return rows
        header: list[str] = []
        with suppress(InputError):
            header = read_table(source, {*_COLUMNS["name"], *_COLUMNS["smiles"]}, "the DataFrame").header
        # A name must not be looked up while a column under an unknown heading gives it another structure.
        may_give_structures = re.search("smi|inchi|structure", " ".join(header), re.IGNORECASE)
        if len(header) < 2 or not may_give_structures:
            for key in ("name", "smiles") if len(header) < 2 else ("name",):
                with suppress(InputError):
                    return read_columns(source, {key: _COLUMNS[key]})
        raise


def is_plain_list(path: Path) -> bool:
    """Return whether a text file holds nothing but ligands: one on each line, or as pasted coordinates."""
    if path.suffix.lower() not in _TEXT_SUFFIXES or not path.is_file() or path.stat().st_size > _LARGEST_LIST:
        return False
    return (path.suffix.lower() == ".txt" and holds_coordinates(read_text(path))) or bool(_one_column(path))


def _one_column(path: Path) -> list[Row]:
    """Read a text file with one name or SMILES on each line, with or without a heading. Any other gives no rows."""
    lines = read_text(path).split("\n")
    _check_count(len(lines) - lines.count(""))
    cells = [tidy(line.strip(" \t,;").strip('"').replace("\t", ",")) for line in lines]
    first = next((n + 1 for n, cell in enumerate(cells) if heading_key(cell) in _LIST_HEADINGS), 0)
    rows = []
    for number, cell in enumerate(cells[first:], start=first + 1):
        is_structure = not catalogue.look_up(cell) and parse_smiles(cell) is not None and not cell.isalpha()
        if re.search("[,;|]", cell) and not (is_structure or catalogue.look_up(cell)):
            return []
        rows.append(Row(f"{path}, row {number}", {"smiles" if is_structure else "name": cell}))
    return rows


def _check_count(count: int) -> None:
    if count > MAX_TABLE_LIGANDS:
        raise InputError(f"{count:,} ligands, over the limit of {MAX_TABLE_LIGANDS:,} in one file")


def _read_structures(path: Path) -> list[Ligand | Failure]:
    """A file of one ligand, in however many conformers, is named by its stem. Several go by their own titles."""
    entries = file_entries(path, _check_count)
    found = [_carbene_or_cause(entry) for entry in entries]
    if not found:
        raise InputError("holds no structures")
    if len(found) == 1 and isinstance(found[0], InputError):
        raise found[0]
    if len(set(found)) == 1 and isinstance(found[0], str) and path.suffix.lower() != ".smi":
        return [Ligand(path.stem, found[0])]
    # Programs give all records one title, such as the file's name, where the user has given none.
    is_default = len(entries) > 1 and len({entry.title for entry in entries}) == 1 and len(set(found)) > 1
    items: list[Ligand | Failure] = []
    for entry, carbene in zip(entries, found, strict=True):
        title, where = "" if is_default else entry.title, f"{path}, {entry.where}"
        if isinstance(carbene, InputError):
            items.append(
                Failure.of_input(title, f"{carbene} ({where})") if title else Failure.of_input(where, str(carbene))
            )
        else:
            items.append(Ligand(title, carbene) if title else unnamed(carbene))
    return items


def _carbene_or_cause(entry: FileEntry) -> str | InputError:
    try:
        return entry.read()
    except InputError as error:
        return error

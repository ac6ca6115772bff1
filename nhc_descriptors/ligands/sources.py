"""Ligands from whatever the user gives: names, SMILES, structure files and tables."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY, LIBRARY_ARCHIVE, PathLike, as_list, digest, is_frame
from nhc_descriptors.core.structure_files import MOLFILE_SUFFIXES, NON_XYZ_SUFFIXES, read_geometries, read_molfile
from nhc_descriptors.core.tables.reading import OTHER_WORKBOOKS, TABLE_SUFFIXES, TableSource, read_columns
from nhc_descriptors.core.text import split_names
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.carbene import carbene_from_mol, carbene_from_smiles, parse_smiles
from nhc_descriptors.ligands.from_geometry import carbene_from_geometry
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.stereo import mark_stereo_from_coordinates

if TYPE_CHECKING:
    import pandas as pd

LigandSource: TypeAlias = "PathLike | pd.DataFrame | Ligand"
LigandSources: TypeAlias = "LigandSource | Iterable[LigandSource]"

MAX_TABLE_LIGANDS = 100_000
_COLUMNS = {
    "name": ("name", "ligand", "ligandname", "id", "label"),
    "smiles": ("smiles", "metasmiles", "canonicalsmiles", "isomericsmiles", "ligandsmiles"),
}
_FILE_SUFFIXES = (".xyz", *NON_XYZ_SUFFIXES)


@dataclass(frozen=True)
class Refusal:
    """An input that gave no ligand, and why."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


def resolve(sources: LigandSources) -> tuple[list[Ligand], list[Refusal]]:
    """The ligands in order, each once, and the inputs that were refused. One bad input stops no other."""
    namesakes: dict[str, list[Ligand]] = {}
    refusals = []
    for item in (item for source in as_list(sources) for item in _read(source)):
        if isinstance(item, Refusal):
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
            refusals.append(Refusal(group[0].name, cause))
    return ligands, refusals


def resolve_some(sources: LigandSources, may_be_empty: bool = False) -> tuple[list[Ligand], list[Refusal]]:
    """As `resolve`, but an error when every input is refused or, unless ``may_be_empty``, none is given."""
    ligands, refusals = resolve(sources)
    if not ligands and (refusals or not may_be_empty):
        raise InputError("\n".join(map(str, refusals)) or "no ligand was given")
    return ligands, refusals


def resolve_all(sources: LigandSources) -> list[Ligand]:
    """An error if any input is refused."""
    ligands, refusals = resolve_some(sources)
    if refusals:
        raise InputError("\n".join(map(str, refusals)))
    return ligands


def resolve_one(source: LigandSource) -> Ligand:
    ligands, refusals = resolve_some(source)
    if len(ligands) + len(refusals) > 1:
        raise InputError(f"{source}: holds {len(ligands) + len(refusals)} ligands, where one is needed")
    return ligands[0]


def _read(source: LigandSource) -> Iterator[Ligand | Refusal]:
    if isinstance(source, Ligand):
        yield _named(source.name, source.smiles)
        return
    if is_frame(source):
        yield from _read_table(source)
        return
    if not isinstance(source, str | os.PathLike):  # such as the NaN of an empty cell
        yield Refusal(repr(source), "not a name, a SMILES, a path or a Ligand")
        return
    text = os.fspath(source).strip()
    path = Path(source)
    try:
        known = [*map(catalogue.look_up, split_names(text, catalogue.look_up))] if isinstance(source, str) else []
        if known and all(known):
            yield from (entry.ligand() for entry in known if entry)
        elif text in (LIBRARY, str(LIBRARY_ARCHIVE)):
            yield from (entry.ligand() for entry in catalogue.entries())
        elif path.suffix.lower() in TABLE_SUFFIXES + OTHER_WORKBOOKS:
            yield from _read_table(path)
        # Path.is_file raises on a SMILES that is too long to be a file's name.
        elif text and os.path.isfile(path / "descriptors.csv"):  # noqa: PTH113
            yield from _read_table(path / "descriptors.csv")
        elif path.suffix.lower() in _FILE_SUFFIXES or not isinstance(source, str) or os.path.isfile(path):  # noqa: PTH113
            yield _read_structure(path)
        else:
            yield _from_text(text)
    except InputError as error:
        yield Refusal(text, str(error).removeprefix(f"{path}: "))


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


def _named(name: str, smiles: str, where: str = "") -> Ligand | Refusal:
    try:
        if smiles:
            carbene = carbene_from_smiles(smiles)
            return Ligand(name, carbene) if name else unnamed(carbene)
        if entry := catalogue.look_up(name):
            return Ligand(name, entry.ligand().smiles)
        raise InputError("no SMILES, and not a catalogue name")
    except InputError as error:
        return Refusal(name or smiles, f"{error} ({where})" if where else str(error))


def _read_table(source: TableSource) -> list[Ligand | Refusal]:
    rows = [row for row in read_columns(source, _COLUMNS) if any(row.cells.values())]
    if not rows:
        raise InputError("the table has no ligands below its header")
    if len(rows) > MAX_TABLE_LIGANDS:
        raise InputError(f"{len(rows):,} ligands, over the limit of {MAX_TABLE_LIGANDS:,} in one table")
    return [_named(row.cells["name"], row.cells["smiles"], row.where) for row in rows]


def _read_structure(path: Path) -> Ligand:
    if path.suffix.lower() in MOLFILE_SUFFIXES:
        found = {carbene_from_mol(mol) for mol in _drawn_molecules(path)}
    else:
        found = {carbene_from_geometry(frame) for frame in read_geometries(path)}
    if len(found) != 1:
        raise InputError(f"holds {len(found)} different ligands; give one file for each, or a table")
    return Ligand(path.stem, found.pop())


def _drawn_molecules(path: Path) -> Iterator[Chem.Mol]:
    """A molfile has its own bonds, and may be flat or leave hydrogens out."""
    for mol in read_molfile(path):
        if mol.GetConformer().Is3D():
            mark_stereo_from_coordinates(mol)
        yield mol

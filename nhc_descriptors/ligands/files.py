"""The ligands in a file of drawings or coordinates, one entry for each record, line or frame."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from nhc_descriptors.core.crystals import Crystal
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import read_text
from nhc_descriptors.core.structure_files import (
    MOLFILE_SUFFIXES,
    molfile_geometry,
    molfile_labels,
    molfile_records,
    read_frames,
)
from nhc_descriptors.core.text import heading_key, tidy
from nhc_descriptors.ligands.carbene import carbene_from_mol, carbene_from_smiles
from nhc_descriptors.ligands.cdxml import cdxml_molecules
from nhc_descriptors.ligands.from_geometry import MissingHydrogenError, carbene_from_crystal, carbene_from_geometry
from nhc_descriptors.ligands.labels import expanded
from nhc_descriptors.ligands.notations import NOTATION
from nhc_descriptors.ligands.sites import is_metal
from nhc_descriptors.ligands.stereo import mark_stereo_from_coordinates

NAME_HEADINGS = ("name", "ligand", "ligandname", "id", "label")
_HYDROGEN_ON_CARBON = Chem.MolFromSmarts("[#1]~[#6]")
_REPEAT_UNITS = ("SRU", "COP", "MON", "MER", "CRO", "GRA", "MOD", "ANY")


class FileEntry(NamedTuple):
    """One structure of a file. ``read`` gives its carbene's SMILES, or raises an `InputError`."""

    title: str
    where: str
    read: Callable[[], str]


def file_entries(path: Path, check_count: Callable[[int], None]) -> list[FileEntry]:
    """List a file's structures. ``check_count`` sees their number before any of them is parsed."""
    suffix = path.suffix.lower()
    if suffix == ".smi":
        check_count((text := read_text(path)).count("\n"))
        return _smiles_entries(text)
    if suffix in MOLFILE_SUFFIXES:
        check_count(read_text(path).count("$$$$"))
        records = enumerate(molfile_records(path), start=1)
        return [FileEntry(_title(mol), f"record {n}", partial(_carbene_from_record, mol)) for n, mol in records]
    if suffix == ".cdxml":
        drawings = enumerate(cdxml_molecules(read_text(path)), start=1)
        return [FileEntry("", f"structure {n}", partial(_carbene_from_drawing, mol)) for n, mol in drawings]
    if suffix == ".cdx":
        raise InputError("ChemDraw's binary format is not read; save the drawing as CDXML or MOL")
    return [
        FileEntry(frame.name, f"structure {n}", partial(carbene_from_crystal, frame))
        if isinstance(frame, Crystal)
        else FileEntry("", f"structure {n}", partial(carbene_from_geometry, frame))
        for n, frame in enumerate(read_frames(path), start=1)
    ]


def _smiles_entries(text: str) -> list[FileEntry]:
    """Each line holds a SMILES and perhaps a name, which ends at a tab."""
    entries = []
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        smiles = NOTATION.match(line)
        if smiles and not re.match(r"#|smiles\b", line, re.IGNORECASE):
            name = tidy(line[smiles.end() :].strip().partition("\t")[0])
            entries.append(FileEntry(name, f"line {number}", partial(carbene_from_smiles, smiles[0])))
    return entries


def _title(mol: Chem.Mol | None) -> str:
    """A data field that names the record comes before its title line."""
    if mol is None:
        return ""
    fields = {heading_key(key): key for key in mol.GetPropNames()}
    keys = [*(fields[heading] for heading in NAME_HEADINGS if heading in fields), "_Name"]
    return next(filter(None, (tidy(mol.GetProp(key)) for key in keys if mol.HasProp(key))), "")


def _carbene_from_record(mol: Chem.Mol | None) -> str:
    """With its hydrogens in 3D, a record is read as an XYZ file is: programs guess a carbene's bond orders badly."""
    if mol is None:
        raise InputError("not a readable MOL record")
    labels = molfile_labels(mol)
    if mol.GetConformer().Is3D():
        is_whole = not labels and all(atom.GetAtomicNum() or not atom.GetDegree() for atom in mol.GetAtoms())
        if is_whole and mol.HasSubstructMatch(_HYDROGEN_ON_CARBON):
            bonds = np.array([(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in mol.GetBonds()])
            try:
                return carbene_from_geometry(molfile_geometry(mol), bonds)
            except MissingHydrogenError:
                pass  # the bond orders then say where the other hydrogens are
        mark_stereo_from_coordinates(mol)
    return _carbene_from_drawing(expanded(mol, labels))


def _carbene_from_drawing(mol: Chem.Mol | None) -> str:
    """Refuse what stands for several molecules, of which RDKit would take the first."""
    if mol is None:
        raise InputError("the structure cannot be read; draw its labels in full")
    groups = Chem.GetMolSubstanceGroups(mol)
    if mol.HasProp("_molLinkNodes") or any(group.GetProp("TYPE") in _REPEAT_UNITS for group in groups):
        raise InputError("the drawing has a repeating unit; draw the chain in full")
    is_open = any(atom.HasQuery() and "AtomOr" in atom.DescribeQuery() for atom in mol.GetAtoms()) or any(
        bond.HasQuery() and not (is_metal(bond.GetBeginAtom()) or is_metal(bond.GetEndAtom()))
        for bond in mol.GetBonds()
        if bond.GetBondType() == Chem.BondType.UNSPECIFIED
    )
    if is_open:
        raise InputError("the drawing is a query, with a choice of atoms or bonds; draw one molecule")
    return carbene_from_mol(mol)

"""Which names stand for one ligand, so that validation never sees a ligand on both sides."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from nhc_descriptors.core.arrays import Floats, Mask
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import listing
from nhc_descriptors.modelling.models.scaling import Scaler, squared_distances
from nhc_descriptors.modelling.reading.descriptor_tables import DescriptorTable
from nhc_descriptors.modelling.reading.names import match
from nhc_descriptors.modelling.reading.screens import Screen
from nhc_descriptors.modelling.settings import MIN_LIGANDS

#: Descriptors are equal if their z-scores differ by less than this root mean square, which allows for rounding.
_EQUAL = 1e-3
#: With fewer descriptors, different ligands can have equal values by chance.
_TELLING_DESCRIPTORS = 3


@lru_cache(maxsize=4096)
def structure_key(text: str, stereo: bool = True) -> str:
    """Return what is equal for all drawings of one ligand, as SMILES or InChI. An unreadable one gives no text."""
    from rdkit import Chem, rdBase
    from rdkit.Chem.MolStandardize.rdMolStandardize import ChargeParent

    from nhc_descriptors.ligands.carbene import carbene_from_smiles

    with rdBase.BlockLogs():
        if text.startswith("InChI="):
            text = Chem.MolToSmiles(Chem.MolFromInchi(text) or Chem.Mol())
        try:
            mol = Chem.MolFromSmiles(carbene_from_smiles(text))
        except InputError:  # a phosphine, for one
            mol = Chem.MolFromSmiles(text) if len(text.split()) == 1 else None
            mol = ChargeParent(mol) if mol else None
    return str(Chem.MolToSmiles(mol, isomericSmiles=stereo)) if mol else ""


def with_other_names(table: DescriptorTable, screen: Screen, notes: list[str]) -> DescriptorTable:
    """Give a row to each name of the screen that means a ligand of the table, by an alias or by its SMILES."""
    described = set(table.ligands)
    strangers = [name for name in screen.measurements["ligand"].unique() if name not in described]
    meant = match(strangers, table.ligands)
    drawn = {name: text for name, text in screen.facts.get("smiles", {}).items() if name in strangers}
    if drawn:
        owners = {structure_key(text): name for name, text in reversed(table.facts.get("smiles", {}).items())}
        meant = {
            name: owners[key] for name, text in drawn.items() if (key := structure_key(text)) and key in owners
        } | meant
    if not meant:
        return table
    notes.append(f"Descriptors were taken for {', '.join(f'{new!r} from {old!r}' for new, old in meant.items())}.")
    rows = [*range(len(table.ligands)), *map(table.ligands.index, meant.values())]
    facts = {
        kind: known | {new: known[old] for new, old in meant.items() if old in known}
        for kind, known in table.facts.items()
    }
    return replace(table, ligands=[*table.ligands, *meant], values=table.values[rows], facts=facts)


def check_names(ligands: Sequence[str], drawings: Mapping[str, Mapping[str, str]], notes: list[str]) -> None:
    """Refuse a name that stands for two structures. ``drawings`` holds each table's SMILES by name."""
    if not any(drawings.values()):
        return
    from nhc_descriptors.ligands import catalogue

    for name in ligands:
        given = [(source, known[name]) for source, known in drawings.items() if structure_key(known.get(name, ""))]
        entry = catalogue.look_up(name)
        # A user's own ligand may happen to have a catalogue name, but not while it is another ligand of the catalogue.
        if entry and any(catalogue.name_of(structure_key(text)) for _, text in given):
            given.append(("the catalogue", entry.smiles))
        keys = [structure_key(text) for _, text in given]
        if len({structure_key(text, stereo=False) for _, text in given}) > 1 or len({k for k in keys if "@" in k}) > 1:
            versions = (
                f"{text}{f' ({known})' if (known := catalogue.name_of(key)) else ''} in {source}"
                for (source, text), key in zip(given, keys, strict=True)
            )
            raise InputError(f"the ligand {name!r} is {', but '.join(versions)}; correct its name or its SMILES")
        if entry and keys and "^" not in name:
            for other in catalogue.entries():
                if other != entry and other.name.replace("^", "") == entry.name:
                    notes.append(f"{name!r} is {keys[0]} here. The ligand {other.smiles} is written {other.name!r}.")


def equal_rows(first: Floats, second: Floats) -> Mask:
    """Return whether each row of z-scores in ``first`` equals each in ``second``."""
    tolerance = _EQUAL if first.shape[1] >= _TELLING_DESCRIPTORS else _EQUAL**2
    return np.asarray(squared_distances(first, second) < tolerance**2 * first.shape[1])


def first_names(
    table: DescriptorTable, ligands: Sequence[str], drawings: Mapping[str, str], notes: list[str]
) -> dict[str, str]:
    """Return, for each of ``ligands``, the first one with the same structure or with equal descriptors."""
    rows = {name: n for n, name in enumerate(table.ligands)}
    x = table.values[[rows[name] for name in ligands]]
    z = Scaler.of(x)(x)
    keys = np.array([structure_key(drawings[name]) if name in drawings else "" for name in ligands], dtype=object)
    both_drawn = np.outer(keys != "", keys != "")
    same = equal_rows(z, z)
    if z.shape[1] < _TELLING_DESCRIPTORS:
        same &= ~both_drawn & (len(np.unique(z, axis=0)) >= MIN_LIGANDS)
    same |= (both_drawn & (keys[:, None] == keys)) | np.eye(len(keys), dtype=bool)
    first = np.arange(len(keys))
    while not np.array_equal(first, lowest := np.where(same, first, len(keys)).min(axis=1, initial=len(keys))):
        first = lowest
    groups = [listing(np.array(ligands)[first == n].tolist()) for n in np.flatnonzero(np.bincount(first) > 1)]
    if groups:
        notes.append(
            "These names have one structure or equal descriptors, so they count as one ligand in every fit, fold and "
            f"permutation, while each keeps its own wells: {'; '.join(groups)}."
        )
    return {name: ligands[n] for name, n in zip(ligands, first.tolist(), strict=True)}

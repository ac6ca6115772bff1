"""A molecule from one line of text: SMILES as drawing programs write it, CXSMILES or InChI."""

import re

from rdkit import Chem, rdBase

from nhc_descriptors.core.structure_files import molfile_labels
from nhc_descriptors.ligands.labels import FIRST_LABEL_ISOTOPE, expanded, labels_by_isotope

#: A SMILES or InChI, and the field between bars that CXSMILES adds.
NOTATION = re.compile(r"\S+(?:\s+\|[^|]*\|)?")
_LONE_PAIR = re.compile(r"\[(?:C(?::|\.\.)|:C)\]")


def is_inchi(text: str) -> bool:
    return text.startswith("InChI=")


def parse_smiles(text: str) -> Chem.Mol | None:
    """Return the molecule as drawn, unchecked: RDKit's checks refuse many usual drawings of carbenes."""
    # RDKit stops reading at a space or a foreign character, and would take the part before it.
    if not text.isascii() or not NOTATION.fullmatch(text := text.strip()):
        return None
    with rdBase.BlockLogs():
        if is_inchi(text):
            if mol := Chem.rdinchi.InchiToMol(text, sanitize=False, removeHs=False)[0]:
                mol.UpdatePropertyCache(strict=False)
            return mol
        mol = Chem.MolFromSmiles(text, sanitize=False)
        if mol is None:
            return _with_abbreviations(_LONE_PAIR.sub("[C]", text))
        return expanded(mol, molfile_labels(mol) if "$" in text else {})


def _with_abbreviations(text: str) -> Chem.Mol | None:
    """ChemDraw writes a label that it does not know in brackets: ``[Dipp]``."""
    labels: list[str] = []

    def as_dummy(bracket: re.Match[str]) -> str:
        if Chem.MolFromSmiles(bracket[0], sanitize=False) is not None:
            return bracket[0]
        labels.append(bracket[1])
        return f"[{FIRST_LABEL_ISOTOPE + len(labels) - 1}*]"

    mol = Chem.MolFromSmiles(re.sub(r"\[([\w()-]+)\]", as_dummy, text), sanitize=False)
    return None if mol is None else expanded(mol, molfile_labels(mol) | labels_by_isotope(mol, labels))

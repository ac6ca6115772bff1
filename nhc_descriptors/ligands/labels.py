"""Atoms that are drawn as text, such as ``Mes``. A label is expanded or refused, and never read as carbon."""

import re

from ase.data import atomic_numbers
from rdkit import Chem

from nhc_descriptors.core.bonds import IS_METAL
from nhc_descriptors.core.errors import InputError

#: The property that holds the text of a dummy atom whose label is not understood.
LABEL = "atomLabel"
#: A reader hands a label through RDKit as a dummy atom whose isotope is this plus the label's place in a list.
FIRST_LABEL_ISOTOPE = 500
#: A metal of which nothing is known is read as this one. Like any metal, it is dropped.
ANY_METAL = 46
# Each group joins by its first atom. Names that chemists use for several isomers (Xyl, Tol, Np, Pent) are left out.
_GROUPS = {
    "Me CH3 H3C": "C",
    "Et C2H5 CH2CH3 H3CH2C": "CC",
    "nPr": "CCC",
    "iPr Pri CHMe2 Me2HC CH(CH3)2": "C(C)C",
    "nBu Bun": "CCCC",
    "iBu Bui": "CC(C)C",
    "sBu Bus": "C(C)CC",
    "tBu CMe3 Me3C C(CH3)3": "C(C)(C)C",
    "nHex": "CCCCCC",
    "nOct": "CCCCCCCC",
    "Cy cHex": "C1CCCCC1",
    "Ad 1-Ad": "C12CC3CC(CC(C3)C1)C2",
    "Bn CH2Ph PhH2C": "Cc1ccccc1",
    "CHPh2 Ph2HC Ph2CH": "C(c1ccccc1)c1ccccc1",
    "Tr Trt CPh3 Ph3C": "C(c1ccccc1)(c1ccccc1)c1ccccc1",
    "Ph C6H5": "c1ccccc1",
    "p-Tol 4-Tol": "c1ccc(C)cc1",
    "o-Tol 2-Tol": "c1ccccc1C",
    "Mes mesityl": "c1c(C)cc(C)cc1C",
    "Dipp Dip": "c1c(C(C)C)cccc1C(C)C",
    "Trip Tripp Tipp": "c1c(C(C)C)cc(C(C)C)cc1C(C)C",
    "C6F5": "c1c(F)c(F)c(F)c(F)c1F",
    "CF3 F3C": "C(F)(F)F",
    "CN": "C#N",
    "Ac": "C(C)=O",
    "CO2Me COOMe MeO2C MeOOC": "C(=O)OC",
    "CO2Et COOEt EtO2C EtOOC": "C(=O)OCC",
    "Boc": "C(=O)OC(C)(C)C",
    "OH HO": "O",
    "OMe MeO OCH3 H3CO": "OC",
    "OEt EtO": "OCC",
    "NMe2 Me2N": "N(C)C",
    "NO2 O2N": "[N+](=O)[O-]",
    "TMS SiMe3 Me3Si": "[Si](C)(C)C",
    "Ts": "S(=O)(=O)c1ccc(C)cc1",
    **{halogen: halogen for halogen in ("F", "Cl", "Br", "I")},
}
# At the end of one bond, these symbols mean aryl, propyl, acetyl, tosyl, naphthyl and amyl.
_ALSO_ELEMENTS = ("Ar", "Pr", "Ac", "Ts", "Np", "Am")
_LOOKALIKE = Chem.AtomFromSmarts(f"[{','.join(f'#{atomic_numbers[symbol]}' for symbol in _ALSO_ELEMENTS)};D1]")
_CARBENE = re.compile(r"C(:|\.\.|••|··)|(:|\.\.|••|··)C")


def _key(label: str) -> str:
    return re.sub(r"[\s^_-]", "", label).casefold()


_SMILES = {_key(name): smiles for names, smiles in _GROUPS.items() for name in names.split()}


def labels_by_isotope(mol: Chem.Mol, texts: list[str]) -> dict[int, str]:
    """Return the labels that a reader has handed through RDKit, by atom."""
    places = {atom.GetIdx(): atom.GetIsotope() - FIRST_LABEL_ISOTOPE for atom in mol.GetAtoms()}
    return {atom: texts[place] for atom, place in places.items() if 0 <= place < len(texts)}


def expanded(drawn: Chem.Mol, labels: dict[int, str]) -> Chem.Mol:
    """Replace each labelled atom by its group or metal, or else by a dummy atom that keeps the label.

    An unknown label does no harm on a counter-ion or on the metal, so it is refused only once the ligand is cut out.
    """
    labels = {atom.GetIdx(): atom.GetSymbol() for atom in drawn.GetAtomsMatchingQuery(_LOOKALIKE)} | labels
    if not labels:
        return drawn
    mol = Chem.RWMol(drawn)
    for index, label in labels.items():
        bonds = [bond.GetBondType() for bond in mol.GetAtomWithIdx(index).GetBonds()]
        if _key(label) in _SMILES and bonds == [Chem.BondType.SINGLE]:
            _put_group(mol, index, Chem.MolFromSmiles(_SMILES[_key(label)], sanitize=False))
            continue
        atom = Chem.Atom(6 if _CARBENE.fullmatch(label) else ANY_METAL if _names_a_metal(label) else 0)
        atom.SetNoImplicit(True)
        atom.SetProp(LABEL, label)
        mol.ReplaceAtom(index, atom)
    return mol.GetMol()


def unknown_label(atom: Chem.Atom) -> InputError:
    if not atom.HasProp(LABEL):
        return InputError(f"it holds the atom {atom.GetSymbol()!r}, which cannot be calculated")
    return InputError(
        f"the label {atom.GetProp(LABEL)!r} is no known abbreviation of one group; draw the group in full"
    )


def _names_a_metal(label: str) -> bool:
    """Know ``M``, ``[M]``, ``MLn``, ``AuCl`` and ``Cl2Pd``."""
    symbols = set(re.findall(r"[A-Z][a-z]*", label)) - set(_ALSO_ELEMENTS)
    return "M" in symbols or any(IS_METAL[atomic_numbers.get(symbol, 0)] for symbol in symbols)


def _put_group(mol: Chem.RWMol, index: int, group: Chem.Mol) -> None:
    """The group's first atom takes the label's place, so that a stereocentre beside it keeps its order of bonds."""
    mol.ReplaceAtom(index, group.GetAtomWithIdx(0))
    places = [index, *map(mol.AddAtom, list(group.GetAtoms())[1:])]
    for bond in group.GetBonds():
        mol.AddBond(places[bond.GetBeginAtomIdx()], places[bond.GetEndAtomIdx()], bond.GetBondType())

"""The ligand record."""

from dataclasses import dataclass

from rdkit import Chem

from nhc_descriptors.core.bonds import Neighbours, reachable
from nhc_descriptors.ligands.carbene import carbene_carbon


@dataclass(frozen=True)
class Ligand:
    """An NHC under a name of the user's choice.

    Args:
        name: Its name in the tables.
        smiles: Its structure. In a study this is the free carbene's canonical SMILES, which is the ligand's identity.

    Example:
        >>> nhc.estimate(nhc.Ligand("mine", "Cn1cc[n+](C)c1.[I-]")).index.tolist()
        ['mine']
    """

    name: str
    smiles: str


def neighbours_of(mol: Chem.Mol) -> Neighbours:
    return [[other.GetIdx() for other in atom.GetNeighbors()] for atom in mol.GetAtoms()]


def core_and_wingtips(smiles: str) -> tuple[str, list[str]]:
    """The SMILES of the core and of each substituent on a nitrogen beside C2, with ``*`` at the cuts."""
    mol = Chem.MolFromSmiles(smiles)
    carbon = carbene_carbon(mol)
    cuts = [
        bond.GetIdx()
        for nitrogen in mol.GetAtomWithIdx(carbon).GetNeighbors()
        for bond in nitrogen.GetBonds()
        if nitrogen.GetAtomicNum() == 7 and not bond.IsInRing()
    ]
    if not cuts:
        return smiles, []
    pieces = Chem.FragmentOnBonds(mol, cuts, dummyLabels=[(0, 0)] * len(cuts))
    core = tuple(reachable(neighbours_of(pieces), [carbon]))
    named = {
        atoms: Chem.CanonSmiles(Chem.MolToSmiles(piece))
        for atoms, piece in zip(Chem.GetMolFrags(pieces), Chem.GetMolFrags(pieces, asMols=True), strict=True)
    }
    return named.pop(core), sorted(named.values())

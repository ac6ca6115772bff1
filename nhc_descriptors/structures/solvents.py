"""The structures of solvents, from which a .cosmo file that COSMOtherm's database lacks is computed."""

from collections.abc import Iterable

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from nhc_descriptors.core.geometry import Geometry

#: Solvents of cross-couplings that are missing from the database that comes with the program, and the paper's others.
_KNOWN = {
    "ethanol": "CCO",
    "toluene": "Cc1ccccc1",
    "2-methyltetrahydrofuran": "CC1CCCO1",
    "isopropylacetate": "CC(=O)OC(C)C",
    "n-propylacetate": "CCCOC(C)=O",
    "n-butylacetate": "CCCCOC(C)=O",
}
_ATTEMPTS, _MOST_CONFORMERS = 40, 6
_WINDOW, _SAME_ENERGY = 4.0, 0.01  # kcal/mol


def named_smiles(entries: Iterable[str]) -> dict[str, str]:
    """Return the SMILES by name, from entries such as ``cpme=COC1CCCC1``."""
    return {name.strip(): smiles.strip() for name, _, smiles in (entry.partition("=") for entry in entries)}


def solvent_smiles(name: str, entries: Iterable[str]) -> str | None:
    """Return the structure that the user's ``entries`` give this solvent, or else the one that is known here."""
    return (_KNOWN | named_smiles(entries)).get(name)


def solvent_molecule(smiles: str) -> Chem.Mol:
    """Return the molecule with its hydrogens. The ValueError for an unfit one becomes the error of its setting."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None:
            raise ValueError(f"{smiles} is not a valid SMILES")
        has_radical = any(atom.GetNumRadicalElectrons() for atom in molecule.GetAtoms())
        if len(Chem.GetMolFrags(molecule)) != 1 or Chem.GetFormalCharge(molecule) or has_radical:
            raise ValueError(f"{smiles} is not one neutral, closed-shell molecule")
        stereo = Chem.FindPotentialStereo(molecule)
        unspecified = [each.type for each in stereo if each.specified == Chem.StereoSpecified.Unspecified]
        # A lone stereocentre may stay open, since mirror images have the same screening charges.
        if unspecified and [each.type for each in stereo] != [Chem.StereoType.Atom_Tetrahedral]:
            raise ValueError(f"{smiles} stands for several diastereomers; give its stereochemistry")
        molecule = Chem.AddHs(molecule)
        if not rdForceFieldHelpers.MMFFHasAllMoleculeParams(molecule):
            raise ValueError(f"MMFF94 cannot build {smiles}; give its .cosmo file in cosmotherm.folders")
    return molecule


def solvent_conformers(smiles: str) -> list[Geometry]:
    """Return the lowest MMFF94 conformers. Those of equal energy are copies or mirror images, and count once."""
    molecule = solvent_molecule(smiles)
    rdDistGeom.EmbedMultipleConfs(molecule, _ATTEMPTS, randomSeed=1)
    if not molecule.GetNumConformers():
        return []
    energies = [energy for _, energy in rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(molecule, maxIters=2000)]
    kept: list[int] = []
    for n in np.argsort(energies).tolist():
        if not kept or energies[kept[-1]] + _SAME_ENERGY < energies[n] < energies[kept[0]] + _WINDOW:
            kept.append(n)
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()], dtype=np.int64)
    return [Geometry(numbers, molecule.GetConformer(n).GetPositions()) for n in kept[:_MOST_CONFORMERS]]

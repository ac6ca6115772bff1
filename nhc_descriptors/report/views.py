"""What a study's report and its plots show, as numbers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.core.vectors import unit
from nhc_descriptors.ligands.carbene import carbene_carbon
from nhc_descriptors.modelling.space import Space, principal_plane, space_columns
from nhc_descriptors.sterics.conventions import SAMBVCA, require_radii
from nhc_descriptors.sterics.steric_map import steric_map
from nhc_descriptors.structures.perception import Structure, perceive_each
from nhc_descriptors.structures.species import Species

#: The bounds of a steric map's colours, in Å.
MAP_LEVELS = np.linspace(-3, 3, 13)
MAP_COLOURS = "RdYlBu_r"


@dataclass(frozen=True, eq=False)
class Pose:
    """A conformer about its binding site, with x from N to N and z towards the metal. ``energy`` is in kcal/mol."""

    structure: Structure
    positions: Floats
    energy: float

    def heights(self, points: int) -> Floats:
        atoms = self.structure.ligand_atoms
        numbers = self.structure.geometry.numbers[atoms]
        return steric_map(self.positions[atoms], require_radii(numbers, SAMBVCA.radii(numbers)), points)


def poses(conformers: list[Conformer], species: Species) -> list[Pose]:
    """Conformers in one atom order share their ``structure``'s bonds."""
    found = []
    structures = perceive_each((conformer.geometry for conformer in conformers), species)
    for conformer, (first, geometry) in zip(conformers, structures, strict=True):
        structure = replace(first, geometry=geometry)
        centre, axes = structure.binding_site()
        excess = HARTREE_TO_KCAL * (conformer.energy - conformers[0].energy)
        found.append(Pose(structure, (geometry.positions - centre) @ axes.T, excess))
    return found


def ligand_plane(descriptors: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each ligand's place on the first two principal components, and these axes' titles."""
    if len(descriptors) < 3:
        raise InputError("a map of ligand space needs three ligands")
    quantities = space_columns(list(descriptors.columns))
    values = descriptors[list(quantities)].to_numpy(dtype=np.float64)
    places, shares = principal_plane(Space.of(values, list(quantities.values()))(values))
    titles = [f"Component {n} ({share:.0%})" for n, share in enumerate(shares, start=1)]
    return pd.DataFrame(places, descriptors.index, ["x", "y"]), titles


def drawing(smiles: str, width: int = 440, height: int = 300) -> str:
    """Return the structure as SVG, with the carbene's lone pair at the bottom."""
    mol = Chem.MolFromSmiles(smiles)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    rdDepictor.Compute2DCoords(mol)
    carbon, x = mol.GetAtomWithIdx(carbene_carbon(mol)), mol.GetConformer().GetPositions()
    first, second = (other.GetIdx() for other in carbon.GetNeighbors())
    mol.GetConformer().SetPositions(x @ _lone_pair_down(x[first], x[carbon.GetIdx()], x[second]))
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    drawer.drawOptions().fixedBondLength = 30
    drawer.DrawMolecule(mol)
    drawer.FinishDrawing()
    return str(drawer.GetDrawingText())


def _lone_pair_down(first: Floats, carbon: Floats, second: Floats) -> Floats:
    """A turn in the plane, which unlike a flip keeps the stereocentres."""
    x, y, _ = unit(first + second - 2 * carbon)
    return np.array([[y, x, 0], [-x, y, 0], [0, 0, 1]])

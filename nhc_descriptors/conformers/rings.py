"""Ring conformers. Each flexible ring system gets a library of its bare shapes, grafted in whole."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers
from scipy.spatial.distance import pdist

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.bonds import reachable
from nhc_descriptors.core.vectors import superposed, unsigned_torsion
from nhc_descriptors.ligands.stereo import ring_systems
from nhc_descriptors.structures.checks import handedness
from nhc_descriptors.structures.perception import Structure

_DRAW_TEMPERATURE = 2.0  # kcal/mol; warm, because substituents reorder a bare ring's conformers
_LIBRARY_WINDOW = 8.0  # kcal/mol
_PUCKER = 0.12  # Å of random displacement, which tips a nearly flat ring either way


@dataclass(frozen=True, eq=False)
class Ring:
    """A ring system. Each atom that hangs on it is ``carried`` by one of its corners (left, atom, right)."""

    atoms: Ints
    shapes: Floats
    #: The chance of drawing each shape or an earlier one.
    chances: Floats
    corners: Ints
    carried: Ints
    carriers: Ints
    effort: float

    def apply(self, positions: Floats, rng: np.random.Generator) -> None:
        shape = self.shapes[np.searchsorted(self.chances, rng.random())]
        if len(self.atoms) <= 5:
            shape = shape + _PUCKER * rng.normal(size=shape.shape)
        before = positions.copy()
        positions[self.atoms] = superposed(shape, before[self.atoms])
        turns = _frames(before, self.corners).mT @ _frames(positions, self.corners)
        centres = self.corners[self.carriers, 1]
        arms = before[self.carried] - before[centres]
        positions[self.carried] = np.vecmat(arms, turns[self.carriers]) + positions[centres]


@njit(cache=True, fastmath=True, error_model="numpy")
def _frames(positions: Floats, corners: Ints) -> Floats:
    """Axes as rows at each corner: along its base, out of its vertex, and normal to both."""
    axes = np.empty((len(corners), 3, 3))
    for n in range(len(corners)):
        for side in range(2):
            for c in range(3):
                axes[n, side, c] = positions[corners[n, 2 * side], c] - positions[corners[n, 1], c]
            _normalise(axes[n, side])
        for c in range(3):
            axes[n, 0, c], axes[n, 1, c] = axes[n, 1, c] - axes[n, 0, c], axes[n, 1, c] + axes[n, 0, c]
        for c in range(3):
            axes[n, 2, c] = axes[n, 0, c - 2] * axes[n, 1, c - 1] - axes[n, 0, c - 1] * axes[n, 1, c - 2]
        for row in range(3):
            _normalise(axes[n, row])
    return axes


@njit(cache=True, fastmath=True, error_model="numpy")
def _normalise(vector: Floats) -> None:
    length = (vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2) ** 0.5
    for c in range(3):
        vector[c] /= length


def find_rings(structure: Structure, mol: Chem.Mol) -> list[Ring]:
    """``mol`` is the ligand's thione, in the structure's atom order."""
    rings = []
    for system in ring_systems(mol):
        saturated = sum(mol.GetAtomWithIdx(atom).GetDegree() == 4 for atom in system)
        if len(system) > 3 and (saturated > 1 or (saturated and len(system) > 5) or _has_large_ring(mol, system)):
            rings += _ring(structure, mol, system)
    return rings


def _has_large_ring(mol: Chem.Mol, system: set[int]) -> bool:
    return any(len(ring) > 6 and system.issuperset(ring) for ring in mol.GetRingInfo().AtomRings())


def _ring(structure: Structure, mol: Chem.Mol, system: set[int]) -> list[Ring]:
    bare, atoms = _bare_ring(mol, system)
    shapes, energies = _library(bare)
    # The library has no stereochemistry: keep the shapes that share this ring's.
    local = {atom: n for n, atom in enumerate(atoms)}
    inside = [[local[other] for other in structure.neighbours[atom] if other in local] for atom in atoms]
    current = structure.geometry.positions[atoms]
    fusions = np.array(
        [
            [n, *around[:3]]
            for n, around in enumerate(inside)
            if len(around) > 2 and len(structure.neighbours[atoms[n]]) == 4
        ],
        dtype=np.int64,
    ).reshape(-1, 4)
    alkenes = [
        [next(k for k in inside[a] if k != b), a, b, next(k for k in inside[b] if k != a)]
        for a, around in enumerate(inside)
        for b in around
        if mol.GetBondBetweenAtoms(atoms[a], atoms[b]).GetBondType() == Chem.BondType.DOUBLE
    ]

    def configuration(points: Floats) -> list[float]:
        return [*handedness(points, fusions), *(unsigned_torsion(*points[alkene]) < 90 for alkene in alkenes)]

    wanted = configuration(current)
    alike = np.array([configuration(shape) == wanted for shape in shapes], dtype=bool)
    shapes, energies = shapes[alike], energies[alike]
    if not len(shapes):
        shapes, energies = current[None], np.zeros(1)
    if len(atoms) > 5 and all(np.abs(pdist(shape) - pdist(current)).max() < 0.3 for shape in shapes) and len(fusions):
        return []  # a cage
    corners = [[atoms[around[0]], atom, atoms[around[1]]] for atom, around in zip(atoms, inside, strict=True)]
    branches = [reachable(structure.neighbours, set(structure.neighbours[atom]) - system, system) for atom in atoms]
    # A branch that joins two ring atoms moves with the last.
    carriers = {atom: corner for corner, branch in enumerate(branches) for atom in branch}
    carried = np.array([*carriers.items()], dtype=np.int64).reshape(-1, 2).T
    chances = np.cumsum(np.exp((energies.min() - energies) / _DRAW_TEMPERATURE))
    effort = max(1.0, max(len(ring) for ring in mol.GetRingInfo().AtomRings() if system.issuperset(ring)) - 4.0)
    return [Ring(np.array(atoms), shapes, chances / chances[-1], np.array(corners), carried[0], carried[1], effort)]


def _bare_ring(mol: Chem.Mol, system: set[int]) -> tuple[str, list[int]]:
    """The ring system's SMILES, with only its doubly bonded substituents, and its atoms in that SMILES' order."""
    bare = Chem.RWMol(mol)
    Chem.Kekulize(bare, clearAromaticFlags=True)
    Chem.RemoveStereochemistry(bare)
    kept = set(system)
    for atom in map(bare.GetAtomWithIdx, system):
        atom.SetNoImplicit(False)
        kept.update(
            b.GetOtherAtomIdx(atom.GetIdx()) for b in atom.GetBonds() if b.GetBondType() == Chem.BondType.DOUBLE
        )
    for index in sorted(set(range(mol.GetNumAtoms())) - kept, reverse=True):
        bare.RemoveAtom(index)
    Chem.SanitizeMol(bare)
    smiles = Chem.MolToSmiles(bare)
    originals = sorted(kept)
    match = bare.GetSubstructMatch(Chem.MolFromSmiles(smiles))
    return smiles, [originals[n] for n in match if originals[n] in system]


@cache
def _library(smiles: str) -> tuple[Floats, Floats]:
    """A bare ring system's conformers in every labelling and both hands, and their energies in kcal/mol."""
    heavy = Chem.MolFromSmiles(smiles)
    in_ring = [atom.GetIdx() for atom in heavy.GetAtoms() if atom.IsInRing()]
    labellings = np.array(heavy.GetSubstructMatches(heavy, uniquify=False))[:, in_ring]
    settings = rdDistGeom.KDG()
    settings.randomSeed = 1
    largest = max(map(len, heavy.GetRingInfo().AtomRings()))
    with rdBase.BlockLogs():
        rdDistGeom.EmbedMultipleConfs(heavy, min(300, 20 + 5 * (largest - 5) ** 2), settings)
        mol = Chem.AddHs(heavy, addCoords=True)
        energies = np.zeros(mol.GetNumConformers())
        if len(energies) and rdForceFieldHelpers.MMFFHasAllMoleculeParams(mol):
            energies = np.array([e for _, e in rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(mol, maxIters=500)])
    shapes, shape_energies = [], []
    seen: list[Floats] = []
    for n in np.argsort(energies).tolist():
        points = mol.GetConformer(n).GetPositions()
        signature = np.sort(pdist(points[in_ring]))
        if energies[n] < energies.min() + _LIBRARY_WINDOW and all(np.abs(signature - s).max() > 0.05 for s in seen):
            seen.append(signature)
            shapes += [hand * points[labelling] for labelling in labellings for hand in (1, -1)]
            shape_energies += [energies[n]] * 2 * len(labellings)
    return np.array(shapes).reshape(-1, len(in_ring), 3), np.array(shape_energies)

"""Building a species: embed the ligand, set the template's fragment on it, relax, and check."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from nhc_descriptors.core.bonds import ring_size
from nhc_descriptors.core.errors import CalculationError, StructureError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.force_field import ForceField, Restraint
from nhc_descriptors.ligands.carbene import thione
from nhc_descriptors.structures.aarontools import mapped_positions
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import Structure, perceive
from nhc_descriptors.structures.species import FREE, Species, shipped_species

_ATTEMPTS = 12
_ENOUGH = 3
_METAL_RESTRAINT, _CARBENE_RESTRAINT = 0.15, 1.0  # hartree/bohr²
_FIVE_RING_ANGLE, _LARGER_RING_ANGLE = 102.0, 115.0  # degrees, typical of a free carbene


def build_structure(smiles: str, species: Species, seed: int, builder: str = "builtin") -> Structure:
    """A sound GFN-FF structure. The ligand's atoms come first, in the order of its SMILES, then the template's."""
    sound: list[Structure] = []
    cause = "RDKit could not embed the ligand"
    for ligand in _embeddings(smiles, seed):
        try:
            sound.append(_complete(ligand, species, builder))
        except (StructureError, CalculationError) as error:
            cause = str(error)
        if len(sound) == _ENOUGH:
            break
    if not sound:
        raise StructureError(f"could not build {species.formula} in {_ATTEMPTS} attempts: {cause}")
    field = force_field(sound[0])
    return min(sound, key=lambda structure: field.energy(structure.geometry.positions))


def force_field(structure: Structure, strengths: Mapping[str, float] = {}) -> ForceField:
    """GFN-FF, restrained where it fails: it bends square-planar palladium, and opens a free carbene's angle."""
    species, restraint = structure.species, None
    if species.metal:
        held = [species.metal, *species.donors]
        shape = np.array([*map(species.position, held)])
        restraint = Restraint(np.array([structure.roles[role] for role in held]), shape, _METAL_RESTRAINT)
    elif species.holds_ligand and not species.atoms:
        n1, c2, n3 = (structure.roles[role] for role in ("N1", "C2", "N3"))
        opening = np.radians(_FIVE_RING_ANGLE if ring_size(structure.neighbours, c2, n1) == 5 else _LARGER_RING_ANGLE)
        first, second = structure.geometry.distances()[c2, [n1, n3]]
        shape = np.array([[first, 0, 0], [0, 0, 0], [second * np.cos(opening), second * np.sin(opening), 0]])
        restraint = Restraint(np.array([n1, c2, n3]), shape, _CARBENE_RESTRAINT)
    return ForceField(structure.molecule, structure.bonds, restraint, strengths)


def _embeddings(smiles: str, seed: int) -> Iterator[Chem.Mol]:
    attempts = (
        _embedded(smiles, each) for each in np.random.default_rng(seed).integers(2**20, size=_ATTEMPTS).tolist()
    )
    return (mol for mol in attempts if mol is not None)


@lru_cache(maxsize=2 * _ATTEMPTS)  # a ligand's species all start from the same ones
def _embedded(smiles: str, seed: int) -> Chem.Mol | None:
    mol, settings = thione(smiles), rdDistGeom.ETKDGv3()
    settings.useRandomCoords = True  # the default start fails on crowded ligands
    settings.maxIterations, settings.randomSeed = 20, seed
    with rdBase.BlockLogs():
        return mol if rdDistGeom.EmbedMolecule(mol, settings) == 0 else None


def _complete(mol: Chem.Mol, species: Species, builder: str) -> Structure:
    numbers = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])
    ligand = perceive(Geometry(numbers[:-1], mol.GetConformer().GetPositions()[:-1]), [shipped_species()[FREE]])
    structure = _with_fragment(ligand, species)
    if builder == "aarontools" and species.metal:
        structure = replace(structure, geometry=structure.geometry.moved_to(mapped_positions(ligand, species)))
    structure = _relaxed(structure)
    # GFN-FF picks some parameters from the geometry, so set it up again on a sound one.
    return _relaxed(structure)


def _relaxed(structure: Structure) -> Structure:
    positions, _ = force_field(structure).relax(structure.geometry.positions)
    return checked(structure.geometry.moved_to(positions), structure)


def _with_fragment(ligand: Structure, species: Species) -> Structure:
    """The ligand with the fragment at its roomiest turn about its bond to C2."""
    fragment = species.fragment()
    turns = Rotation.from_euler("z", np.arange(0, 360, 15)[:, None], degrees=True).as_matrix()
    placed = [ligand.position("C2") + fragment.positions @ turn @ ligand.core_frame() for turn in turns]
    best = min(placed, key=lambda positions: np.sum(cdist(positions, ligand.geometry.positions) ** -6.0))
    roles = ligand.roles | {atom.role: len(ligand.geometry) + n for n, atom in enumerate(species.atoms)}
    new_bonds = np.array([sorted((roles[a], roles[b])) for a, b in species.bonds], dtype=np.int64).reshape(-1, 2)
    return Structure(
        Geometry(
            np.concatenate([ligand.geometry.numbers, fragment.numbers]), np.vstack([ligand.geometry.positions, best])
        ),
        species,
        np.vstack([ligand.bonds, new_bonds]),
        ligand.ligand_atoms,
        roles,
        ligand.wingtips,
    )

"""The units of work behind a parsed study, which workers run and the store keeps."""

from dataclasses import dataclass

import numpy as np

from nhc_descriptors.conformers.shapes import Shapes, point_group_order
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals
from nhc_descriptors.core.errors import InputError, StructureError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.descriptors.table import describe
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.turbomole.ibo import ibo_analysis
from nhc_descriptors.structures.perception import as_species, perceive
from nhc_descriptors.structures.species import FREE, Species

_MOST_ATOMS = 1000


@dataclass(frozen=True, eq=False)
class Identity:
    """What a geometry is. A reference species has no ``smiles``.

    ``parts`` holds the atoms of each smaller species that can be cut out of it.
    """

    species: str
    smiles: str
    shape: Floats
    symmetry_order: int
    parts: dict[str, list[int]]
    charge: int = 0
    multiplicity: int = 1


def identify(geometry: Geometry, among: tuple[Species, ...]) -> Identity | str:
    """Return the geometry's identity, or the reason why it is none of these species."""
    if len(geometry) > _MOST_ATOMS:
        return f"more than the limit of {_MOST_ATOMS} atoms"
    try:
        structure = perceive(geometry, among)
        species, state = structure.species, (structure.species.charge, structure.species.multiplicity)
        if not species.holds_ligand:
            return Identity(species.name, "", np.zeros(1), 1, {}, *state)
        parts = {
            part.name: structure.ligand_atoms + [structure.roles[atom.role] for atom in part.atoms]
            for part in among
            if len(part.atoms) < len(species.atoms) and (part.name == FREE or species.name in part.starts_from)
        }
        shape = Shapes(structure).of(geometry.positions).round(4)
        return Identity(species.name, structure.smiles, shape, point_group_order(structure), parts, *state)
    except (StructureError, InputError) as error:
        return str(error)


def intrinsic_orbitals(record: Record, species: Species) -> tuple[Floats, Orbitals]:
    assert record.geometry
    return ibo_analysis(record, [as_species(record.geometry, species).roles["C2"]] if species.is_free_carbene else [])


def conformer_values(
    species: Species, calculations: list[Calculation], radii: tuple[float, ...], plugins: tuple[str, ...], version: str
) -> dict[str, float]:
    """``version`` is that of the definitions, for the key."""
    return describe(as_species(calculations[0].geometry, species), calculations, radii, plugins)

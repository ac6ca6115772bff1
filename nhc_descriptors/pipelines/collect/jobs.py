"""The units of work behind a parsed study, which workers run and the store keeps."""

from dataclasses import dataclass

from nhc_descriptors.conformers.shapes import Shapes, point_group_order
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals
from nhc_descriptors.core.errors import InputError, StructureError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.descriptors.table import describe
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.turbomole.ibo import ibo_analysis
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.structures.species import LIGAND_SPECIES, all_species
from nhc_descriptors.settings.sections import StericSettings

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


def identify(geometry: Geometry) -> Identity | str:
    """Or why it is no known species."""
    if len(geometry) > _MOST_ATOMS:
        return f"more than the limit of {_MOST_ATOMS} atoms"
    try:
        structure = perceive(geometry)
        species, shape = structure.species, Shapes(structure).of(geometry.positions)
        if not species.holds_ligand:
            return Identity(species.name, "", shape, 1, {})
        parts = {
            name: structure.ligand_atoms + [structure.roles[atom.role] for atom in all_species()[name].atoms]
            for name in LIGAND_SPECIES
            if species.atoms and (name == "free" or species.name in all_species()[name].starts_from)
        }
        return Identity(species.name, structure.smiles, shape.round(4), point_group_order(structure), parts)
    except (StructureError, InputError) as error:
        return str(error)


def intrinsic_orbitals(record: Record, is_free_carbene: bool) -> tuple[Floats, Orbitals]:
    assert record.geometry
    return ibo_analysis(record, [perceive(record.geometry).roles["C2"]] if is_free_carbene else [])


def conformer_values(
    calculations: list[Calculation], settings: StericSettings, plugins: tuple[str, ...], version: str
) -> dict[str, float]:
    """``version`` is that of the definitions, for the key."""
    return describe(calculations, settings.radii, plugins)

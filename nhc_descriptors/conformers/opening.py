"""New starting points with the wingtips pushed away from the metal.

A complex often has a shallow open minimum beside the one in which a wingtip leans on the metal. The force field merges
the two, so no change of a torsion leads to the open one, though it may be the one in the crystal.
"""

from collections.abc import Sequence

from nhc_descriptors.conformers.selection import shapes_of
from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.structures.building import force_field
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.structures.species import Species

_PUSH = 2.0  # kcal/mol, on each hydrogen and carbon near the metal
_PUSHED = ("H", "Csp2", "Csp3")


def opened(conformers: Sequence[Conformer], species: Species, parents: int) -> list[Geometry]:
    """Return the first ``parents`` conformers, relaxed under a repulsion from the metal, less the duplicates."""
    if not species.metal:
        return []
    metal = species.atoms[0].element
    strengths = {f"wide {'-'.join(sorted((group, metal)))}": _PUSH for group in _PUSHED}
    known, starts = shapes_of(conformers, species), []
    for parent in conformers[:parents]:
        structure = as_species(parent.geometry, species)
        positions, _ = force_field(structure, strengths).relax(parent.geometry.positions)
        if twin(shape := Shapes(structure).of(positions), known) is None:
            known.append(shape)
            starts.append(parent.geometry.moved_to(positions))
    return starts

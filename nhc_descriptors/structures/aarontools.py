"""Setting a ligand on a species' fragment with AaronTools, which is an optional extra."""

import numpy as np
from ase.data import chemical_symbols

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.species import Species

_CARBONYL = Geometry(np.array([6, 8]), np.array([[0.0, 0.0, 0.0], [0.0, 0.0, -1.15]]))  # which holds the NHC's place


def mapped_positions(ligand: Structure, species: Species) -> Floats:
    """The ligand's atoms, then the fragment's, after AaronTools has replaced a stand-in ligand and eased clashes."""
    from AaronTools.atoms import Atom
    from AaronTools.component import Component
    from AaronTools.geometry import Geometry as Molecule

    def atoms(geometry: Geometry) -> list[Atom]:
        rows = enumerate(zip(geometry.numbers.tolist(), geometry.positions, strict=True), start=1)
        return [Atom(element=chemical_symbols[number], coords=x.copy(), name=str(n)) for n, (number, x) in rows]

    # AaronTools takes the ligand's origin for the metal's place, and would otherwise put it on back to front.
    metal = ligand.position("C2") + species.position(species.metal or "") @ ligand.core_frame()
    own = atoms(ligand.geometry.moved_to(ligand.geometry.positions - metal))
    template = species.fragment()
    around = atoms(
        Geometry(
            np.concatenate([template.numbers, _CARBONYL.numbers]), np.vstack([template.positions, _CARBONYL.positions])
        )
    )
    try:
        Molecule(around).map_ligand([Component(own, key_atoms=[own[ligand.roles["C2"]]])], [around[-2]])
    except Exception as error:  # it raises plain built-in errors
        raise CalculationError(f"AaronTools could not map the ligand ({error!r})") from error
    return np.array([atom.coords for atom in own + around[:-2]])

"""The NHC in a bare geometry: a free carbene, an azolium ion or any metal complex."""

from rdkit import Chem

from nhc_descriptors.core.bonds import Neighbours, covalent_bonds, neighbour_lists, reachable, ring_size
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.vectors import angles_around
from nhc_descriptors.ligands.bond_orders import assign_bond_orders
from nhc_descriptors.ligands.carbene import RING_SIZES, SATURATED_DEGREE, carbene_from_mol, the_one_site
from nhc_descriptors.ligands.stereo import mark_stereo_from_coordinates

_LEAST_ANGLE_SUM = {2: 145.0, 3: 342.0}  # degrees at a carbon, by its number of neighbours


def carbene_candidates(geometry: Geometry, neighbours: Neighbours) -> list[int]:
    """Ring carbons with two neighbours, metals aside, of which one is a substituted nitrogen."""
    return [
        atom
        for atom, around in enumerate(neighbours)
        if geometry.numbers[atom] == 6 and len(around) == 2 and _in_ring_beside_nitrogen(geometry, neighbours, atom)
    ]


def carbene_from_geometry(geometry: Geometry) -> str:
    """The canonical carbene SMILES, with the stereochemistry that the coordinates show."""
    neighbours = neighbour_lists(len(geometry), covalent_bonds(geometry))
    sites = carbene_candidates(geometry, neighbours)
    if len(sites) != 1 and 1 not in geometry.numbers:
        raise InputError("the structure has no hydrogen atoms; add them, or give the SMILES")
    sites += [atom for atom in range(len(geometry)) if _is_azolium_carbon(geometry, neighbours, atom)]
    return carbene_from_mol(_free_carbene(geometry, neighbours, the_one_site(sites)))


def _is_azolium_carbon(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    heavy = [other for other in neighbours[atom] if geometry.numbers[other] != 1]
    return (
        (geometry.numbers[atom], len(neighbours[atom]), len(heavy)) == (6, 3, 2)
        and all(len(neighbours[other]) >= SATURATED_DEGREE.get(geometry.numbers[other], 0) for other in heavy)
        and _in_ring_beside_nitrogen(geometry, neighbours, atom)
    )


def _in_ring_beside_nitrogen(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    return any(
        geometry.numbers[nitrogen] == 7
        and len(neighbours[nitrogen]) == 3
        and ring_size(neighbours, atom, nitrogen) in RING_SIZES
        for nitrogen in neighbours[atom]
    )


def _lacks_hydrogen(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    """A bent carbon with two neighbours, or a pyramidal one with three, would pass for a multiple bond."""
    x, around = geometry.positions, neighbours[atom]
    if geometry.numbers[atom] != 6 or len(around) not in _LEAST_ANGLE_SUM:
        return False
    return sum(angles_around(x[atom], x[around])) < _LEAST_ANGLE_SUM[len(around)]


def _free_carbene(geometry: Geometry, neighbours: Neighbours, site: int) -> Chem.Mol:
    proton = {other for other in neighbours[site] if geometry.numbers[other] == 1}
    index = {atom: n for n, atom in enumerate(reachable(neighbours, [site], proton))}
    for atom in index:
        if atom != site and _lacks_hydrogen(geometry, neighbours, atom):
            raise InputError(f"{geometry.label(atom)} lacks a hydrogen atom; add it, or give the SMILES")
    mol = Chem.RWMol()
    for atom in index:
        mol.GetAtomWithIdx(mol.AddAtom(Chem.Atom(int(geometry.numbers[atom])))).SetNoImplicit(True)
        for other in neighbours[atom]:
            if other < atom and other in index:
                mol.AddBond(index[atom], index[other], Chem.BondType.SINGLE)
    assign_bond_orders(mol, index[site])
    conformer = Chem.Conformer(len(index))
    conformer.SetPositions(geometry.positions[list(index)])
    mol.AddConformer(conformer)
    mark_stereo_from_coordinates(mol)
    return mol

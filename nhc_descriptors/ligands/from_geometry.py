"""The NHC in a bare geometry: a free carbene, an azolium ion or any metal complex."""

from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds

from nhc_descriptors.core.bonds import Neighbours, covalent_bonds, neighbour_lists, reachable, ring_size
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.ligands.carbene import RING_SIZES, carbene_from_mol


def carbene_candidates(geometry: Geometry, neighbours: Neighbours) -> list[int]:
    """Ring carbons with two neighbours, metals aside, of which one is a substituted nitrogen."""
    return [
        atom
        for atom, around in enumerate(neighbours)
        if geometry.numbers[atom] == 6 and len(around) == 2 and _in_ring_beside_nitrogen(geometry, neighbours, atom)
    ]


def carbene_from_geometry(geometry: Geometry) -> str:
    """The canonical carbene SMILES, with the stereochemistry that the coordinates show."""
    if 1 not in geometry.numbers:
        raise InputError("the structure has no hydrogen atoms; add them, or give the SMILES")
    neighbours = neighbour_lists(len(geometry), covalent_bonds(geometry))
    if sites := carbene_candidates(geometry, neighbours):
        if len(sites) > 1:
            raise InputError(f"{len(sites)} carbene sites; only ligands with one are supported")
        return carbene_from_mol(_azolium(geometry, neighbours, sites[0]))
    for atom, around in enumerate(neighbours):
        if geometry.numbers[atom] == 6 and len(around) == 3 and _in_ring_beside_nitrogen(geometry, neighbours, atom):
            return carbene_from_mol(_azolium(geometry, neighbours, atom))
    raise InputError("no carbene site: no ring carbon beside a substituted nitrogen is a carbene or an azolium C-H")


def _in_ring_beside_nitrogen(geometry: Geometry, neighbours: Neighbours, atom: int) -> bool:
    return any(
        geometry.numbers[nitrogen] == 7
        and len(neighbours[nitrogen]) == 3
        and ring_size(neighbours, atom, nitrogen) in RING_SIZES
        for nitrogen in neighbours[atom]
    )


def _azolium(geometry: Geometry, neighbours: Neighbours, site: int) -> Chem.Mol:
    """The molecule around ``site`` as a cation, with bond orders: RDKit cannot find a carbene's."""
    members = reachable(neighbours, [site])
    index = {atom: n for n, atom in enumerate(members)}
    mol = Chem.RWMol()
    for atom in members:
        mol.AddAtom(Chem.Atom(int(geometry.numbers[atom])))
        for other in neighbours[atom]:
            if other < atom:
                mol.AddBond(index[atom], index[other], Chem.BondType.SINGLE)
    positions = geometry.positions[members].tolist()
    if len(neighbours[site]) == 2:
        mol.AddBond(index[site], mol.AddAtom(Chem.Atom(1)), Chem.BondType.SINGLE)
        positions.append(2.4 * geometry.positions[site] - 0.7 * geometry.positions[neighbours[site]].sum(axis=0))
    conformer = Chem.Conformer(len(positions))
    for atom, position in enumerate(positions):
        mol.GetAtomWithIdx(atom).SetNoImplicit(True)
        conformer.SetAtomPosition(atom, position)
    mol.AddConformer(conformer)
    try:
        with rdBase.BlockLogs():
            rdDetermineBonds.DetermineBondOrders(mol, charge=1, maxIterations=100_000)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            "its atoms and bonds do not make a neutral carbene or its azolium ion; it may be charged, "
            "lack hydrogen atoms or not be in ångström"
        ) from error
    return mol.GetMol()

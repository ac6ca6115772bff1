"""A Lewis structure from bonds alone. RDKit's own search fails on nitro groups in some atom orders."""

import numpy as np
from rdkit import Chem

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.ligands.sites import fix_hydrogens

# Atomic number to (valence, formal charge), beside the neutral valences.
_CHARGED_STATES = {5: [(4, -1)], 7: [(4, 1), (2, -1)], 8: [(1, -1)], 15: [(4, 1)], 16: [(3, 1), (1, -1)]}
_BOND_TYPES = (Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)
_CARBENE, _CARBANION = (2, 0), (3, -1)


def with_bond_orders(ligand: Chem.Mol, carbene: int) -> Chem.RWMol | None:
    """Return the neutral carbene with these atoms, hydrogens and bonds, or None if there is none.

    A neutral ligand that can be drawn only with a negative charge on that carbon is refused as mesoionic.
    """
    mol = _solved(ligand, carbene, _CARBENE)
    if mol is None and _solved(ligand, carbene, _CARBANION) is not None:
        raise InputError("a mesoionic carbene that has no Lewis structure as a carbene, which is not supported")
    return mol


def likely_charge(ligand: Chem.Mol, carbene: int) -> int:
    """Return the net charge that would fill every valence, or 0 if none does."""
    mol = _solved(ligand, carbene, _CARBENE, most_charge=np.inf)
    return 0 if mol is None else int(Chem.GetFormalCharge(mol))


def _skeleton(ligand: Chem.Mol) -> Chem.RWMol:
    mol = Chem.RWMol(ligand)
    mol.UpdatePropertyCache(strict=False)
    for atom in mol.GetAtoms():
        fix_hydrogens(atom)
        atom.SetFormalCharge(0)
        atom.SetNumRadicalElectrons(0)
        atom.SetIsAromatic(False)
    for bond in mol.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    mol.UpdatePropertyCache(strict=False)
    return mol


def _solved(ligand: Chem.Mol, carbene: int, site: tuple[int, int], most_charge: float = 0) -> Chem.RWMol | None:
    """Set the bond orders and charges that fill every valence with the fewest charges, as an integer programme."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    mol = _skeleton(ligand)
    # In canonical order, every drawing of a ligand poses the same problem, and a tie falls the same way.
    rank = list(Chem.CanonicalRankAtoms(mol, includeChirality=False))
    states = [
        (atom, valence, charge)
        for atom in sorted(mol.GetAtoms(), key=lambda atom: rank[atom.GetIdx()])
        for valence, charge in ([site] if atom.GetIdx() == carbene else _states(atom.GetAtomicNum()))
        if not (charge and site == _CARBENE and mol.GetBondBetweenAtoms(carbene, atom.GetIdx()))
    ]
    bonds = sorted((sorted((rank[b.GetBeginAtomIdx()], rank[b.GetEndAtomIdx()])), b.GetIdx()) for b in mol.GetBonds())
    # The unknowns are a choice for each state, then each bond's order less one.
    one_state, valences = np.zeros((2, mol.GetNumAtoms(), len(states) + len(bonds)))
    costs, charges = np.zeros((2, len(states) + len(bonds)))
    for n, (atom, valence, charge) in enumerate(states):
        row, degree = rank[atom.GetIdx()], atom.GetTotalDegree()
        one_state[row, n], valences[row, n], charges[n] = 1, degree - valence, charge
        costs[n] = abs(charge) * (10 + degree) + 0.1 * valence  # a charge sits best on an end atom
    for n, (ends, _) in enumerate(bonds, start=len(states)):
        valences[ends, n] = 1
    constraints = [
        LinearConstraint(one_state, 1, 1),
        LinearConstraint(valences, 0, 0),
        LinearConstraint(charges, -most_charge, most_charge),
    ]
    solution = milp(
        costs, integrality=np.ones(len(costs), dtype=np.int64), bounds=Bounds(0, 2), constraints=constraints
    ).x
    if solution is None:
        return None
    chosen = np.rint(solution).astype(int).tolist()
    for (atom, _, charge), is_chosen in zip(states, chosen, strict=False):
        if is_chosen:
            atom.SetFormalCharge(charge)
    for (_, bond), extra in zip(bonds, chosen[len(states) :], strict=True):
        mol.GetBondWithIdx(bond).SetBondType(_BOND_TYPES[extra])
    return mol


def _states(number: int) -> list[tuple[int, int]]:
    neutral = [(valence, 0) for valence in Chem.GetPeriodicTable().GetValenceList(number)]
    return neutral + _CHARGED_STATES.get(number, [])

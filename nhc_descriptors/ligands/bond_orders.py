"""A Lewis structure from bonds alone. RDKit's own search fails on nitro groups in some atom orders."""

import numpy as np
from rdkit import Chem

from nhc_descriptors.core.errors import InputError

# Atomic number to (valence, formal charge), beside the neutral valences.
_CHARGED_STATES = {5: [(4, -1)], 7: [(4, 1), (2, -1)], 8: [(1, -1)], 15: [(4, 1)], 16: [(3, 1), (1, -1)]}
_BOND_TYPES = (Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)


def assign_bond_orders(mol: Chem.RWMol, carbene: int) -> None:
    """Set the bond orders and charges that fill every valence with the fewest charges, as an integer programme."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    states = [
        (atom, valence, charge)
        for atom in mol.GetAtoms()
        for valence, charge in ([(2, 0)] if atom.GetIdx() == carbene else _states(atom.GetAtomicNum()))
        if not (charge and mol.GetBondBetweenAtoms(carbene, atom.GetIdx()))
    ]
    atoms, bonds = mol.GetNumAtoms(), list(mol.GetBonds())
    # The unknowns are a choice for each state, then each bond's order less one.
    one_state, valences = np.zeros((2, atoms, len(states) + len(bonds)))
    costs, charges = np.zeros((2, len(states) + len(bonds)))
    for n, (atom, valence, charge) in enumerate(states):
        one_state[atom.GetIdx(), n], valences[atom.GetIdx(), n] = 1, atom.GetDegree() - valence
        charges[n] = charge
        costs[n] = abs(charge) * (10 + atom.GetDegree()) + 0.1 * valence  # a charge sits best on an end atom
    for n, bond in enumerate(bonds, start=len(states)):
        valences[[bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()], n] = 1
    constraints = [LinearConstraint(one_state, 1, 1), LinearConstraint(np.vstack([valences, charges]), 0, 0)]
    solution = milp(
        costs, integrality=np.ones(len(costs), dtype=np.int64), bounds=Bounds(0, 2), constraints=constraints
    ).x
    if solution is None:
        raise InputError(
            "its atoms and bonds make no neutral carbene; it may be charged, mesoionic or lack hydrogen atoms"
        )
    chosen = np.rint(solution).astype(int).tolist()
    for (atom, _, charge), is_chosen in zip(states, chosen, strict=False):
        if is_chosen:
            atom.SetFormalCharge(charge)
    for bond, extra in zip(bonds, chosen[len(states) :], strict=True):
        bond.SetBondType(_BOND_TYPES[extra])


def _states(number: int) -> list[tuple[int, int]]:
    neutral = [(valence, 0) for valence in Chem.GetPeriodicTable().GetValenceList(number)]
    return neutral + _CHARGED_STATES.get(number, [])

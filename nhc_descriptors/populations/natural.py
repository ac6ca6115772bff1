"""Natural charges, after Reed, Weinstock and Weinhold (1985)."""

from typing import Any

import numpy as np
from pyscf import gto
from scipy.linalg import eigh

from nhc_descriptors.core.arrays import Floats, Ints

_AUFBAU = (0, 0, 1, 0, 1, 0, 2, 1, 0, 2, 1, 0, 3, 2, 1)  # the subshells' angular momenta, up to radon
_LIGHTEST = 1e-4  # electrons; emptier orbitals are orthogonalised last, and without weights


def natural_charges(molecule: Any, density: Floats) -> Floats:
    """``molecule`` has spherical functions."""
    overlap = molecule.intor_symmetric("int1e_ovlp")
    occupancy, root = overlap @ density @ overlap, np.linalg.cholesky(overlap).T
    blocks, orbitals, weights = _blocks(molecule), np.eye(len(overlap)), np.zeros(len(overlap))

    def make_natural(groups: list[Ints]) -> None:
        """Within each atom's shells of one kind, the fullest first, alike for every direction."""
        matrices = [orbitals.T @ matrix @ orbitals for matrix in (occupancy, overlap)]
        for group in filter(len, groups):
            found, mixing = eigh(*(np.mean([m[np.ix_(part, part)] for part in group.T], axis=0) for m in matrices))
            for part in group.T:
                orbitals[:, part], weights[part] = orbitals[:, part] @ mixing[:, ::-1], found[::-1]

    def project_out(done: Ints, rest: Ints) -> None:
        orbitals[:, rest] -= orbitals[:, done] @ (orbitals[:, done].T @ overlap @ orbitals[:, rest])

    def orthogonalise(chosen: Ints, by: Floats | float) -> None:
        """Symmetrically, so that the heavier an orbital's weight, the less it changes."""
        left, _, right = np.linalg.svd(root @ (orbitals[:, chosen] * by), full_matrices=False)
        orbitals[:, chosen] = np.linalg.solve(root, left @ right)

    make_natural([np.vstack(block) for block in blocks])
    core, valence, rydberg = (np.concatenate([block[n].ravel() for block in blocks]) for n in range(3))
    orthogonalise(core, weights[core])
    project_out(core, np.r_[valence, rydberg])
    orthogonalise(valence, weights[valence])
    project_out(valence, rydberg)
    make_natural([block[2] for block in blocks])
    heavy, light = rydberg[weights[rydberg] > _LIGHTEST], rydberg[weights[rydberg] <= _LIGHTEST]
    orthogonalise(heavy, weights[heavy])
    project_out(heavy, light)
    orthogonalise(light, 1.0)
    populations = np.einsum("mi,mi->i", orbitals, occupancy @ orbitals)
    return molecule.atom_charges() - np.add.reduceat(populations, molecule.aoslice_by_atom()[:, 2])


def _blocks(molecule: Any) -> list[list[Ints]]:
    """For each atom and angular momentum, its core, valence and Rydberg functions, each as (shell, direction)."""
    found: dict[tuple[int, int], list[int]] = {}
    starts = molecule.ao_loc
    for shell in range(molecule.nbas):
        key = molecule.bas_atom(shell), molecule.bas_angular(shell)
        found.setdefault(key, []).extend(range(starts[shell], starts[shell + 1]))
    return [
        np.split(np.reshape(functions, (-1, 2 * angular + 1)), _filled_shells(molecule, atom, angular))
        for (atom, angular), functions in found.items()
    ]


def _filled_shells(molecule: Any, atom: int, angular: int) -> tuple[int, int]:
    """Return how many shells are core, and how many the free atom has begun to fill. Those in an ECP do not count."""
    symbol = molecule.atom_pure_symbol(atom)
    before = np.cumsum([0, *(4 * kind + 2 for kind in _AUFBAU)])
    begun = [kind for n, kind in enumerate(_AUFBAU) if before[n] < gto.charge(symbol)]
    replaced = dict(enumerate(gto.ecp.core_configuration(molecule.atom_nelec_core(atom), symbol)))
    count = begun.count(angular) - replaced.get(angular, 0)
    return count - (angular in (0, begun[-1])), count

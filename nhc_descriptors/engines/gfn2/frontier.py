"""Self-consistency among the few orbitals at the Fermi level, while all others only screen their charges.

An ion's odd electron jumps between orbitals of nearly equal energy at the slightest change of the potential, so plain
iterations slosh for dozens of steps. In these few orbitals the problem is small enough to solve by Newton's method.
"""

from typing import NamedTuple

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints, Singles
from nhc_descriptors.engines.tight_binding.convergence import fermi_filling

_REACH, _MOST_ORBITALS = 0.05, 16  # hartree from the Fermi level; in one window
_MOST_STEPS, _TOLERANCE = 60, 1e-4
_FAINTEST_RESPONSE = 1.0  # electrons per hartree


class Window(NamedTuple):
    """The orbitals near one spin's Fermi level."""

    vectors: Singles
    energies: Floats
    electrons: int
    #: For each shell, the population of the product of each two orbitals.
    populations: Floats


def window(vectors: Singles, overlap: Singles, energies: Floats, electrons: int, first_orbital: Ints) -> Window:
    apart = np.maximum(energies[electrons - 1] - energies, energies - energies[electrons]).clip(0)
    near = np.argsort(apart)[: min(_MOST_ORBITALS, np.count_nonzero(apart < _REACH))]
    chosen = slice(near.min(), near.max() + 1)
    own = vectors[:, chosen]
    halves = np.add.reduceat(own[:, :, None] * (overlap @ own)[:, None, :], first_orbital[:-1]).astype(float)
    return Window(own, energies[chosen], electrons - int(chosen.start), (halves + halves.mT) / 2)


def settled(
    windows: list[Window], missing: Floats, screened: Floats, warmth: float, first_warmth: float
) -> list[Floats]:
    """Return the change of each window's density matrix that makes it self-consistent.

    ``missing`` is what the orbitals add to the charges that they were found for, and ``screened`` is the repulsion
    between charges in the shells. The temperature falls from ``first_warmth``, so that no step has to cross an edge.
    """
    before = [np.diag(fermi_filling(each.energies, each.electrons, warmth)) for each in windows]
    flat = [each.populations.reshape(len(missing), -1) for each in windows]
    charges, heat = np.zeros(len(missing)), first_warmth
    for _ in range(_MOST_STEPS):
        potential, residual = screened @ charges, missing - charges
        changes, responses = [], []
        for each, populations, start in zip(windows, flat, before, strict=True):
            density, response = _filled(
                each, np.diag(each.energies) - (potential @ populations).reshape(start.shape), heat
            )
            changes.append(density - start)
            responses.append(response)
            residual -= populations @ changes[-1].ravel()
        if heat == warmth and np.abs(residual).max() < _TOLERANCE:
            break
        response = np.hstack(responses)
        felt = screened @ response
        step = residual - response @ np.linalg.solve(np.eye(felt.shape[1]) + response.T @ felt, residual @ felt)
        shifts = screened @ step
        spread = max(np.ptp(shifts @ np.diagonal(each.populations, axis1=1, axis2=2)) for each in windows)
        charges += step * min(1.0, 3 * heat / (spread + 1e-12))
        if spread < 3 * heat:
            heat = max(warmth, heat / 2)
    return changes


def _filled(window: Window, hamiltonian: Floats, warmth: float) -> tuple[Floats, Floats]:
    """Return the density matrix, and a matrix whose product with its transpose is the charges' response."""
    energies, mixing = np.linalg.eigh(hamiltonian)
    filling = fermi_filling(energies, window.electrons, warmth)
    turned = mixing.T @ window.populations @ mixing
    by_pair = 2 * np.subtract.outer(filling, filling) / (energies - energies[:, None] + 1e-12)
    first, second = np.nonzero(np.triu(by_pair, 1) > _FAINTEST_RESPONSE)
    slopes, own = filling * (1 - filling) / warmth + 1e-30, np.diagonal(turned, axis1=1, axis2=2)
    # The Fermi level follows, so that the electrons stay as many.
    own = (own - (own @ slopes / slopes.sum())[:, None]) * np.sqrt(slopes)
    return (mixing * filling) @ mixing.T, np.hstack([own, turned[:, first, second] * np.sqrt(by_pair[first, second])])

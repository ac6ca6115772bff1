"""Self-consistent orbitals of a closed shell, carried from one geometry to the next.

A diagonalisation costs as much as thirty matrix products. So the last orbitals are made orthonormal again, and then
turned by Newton steps that include the charges' screening. These are matrix products in single precision. The energy
is stationary in the orbitals, so that one product in double precision gives it to full accuracy.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy.linalg.blas import dtrsm, strsm
from scipy.linalg.lapack import dpotrf, spotrf, ssyevd, strtri

from nhc_descriptors.core.arrays import Floats, Ints, Singles
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.engines.tight_binding.convergence import MOST_STEPS, Mixer, fermi_filling, polarisability

#: In hartree. Below it, the method's electronic temperature of 300 K would fill the empty orbitals in part.
_SMALLEST_GAP = 0.022
_WIDE_GAP = 0.04  # above it, the gap is not watched at each step
_WARMTH = 0.006  # hartree; it keeps the first iterations of a cold start from jumping between states
_MOST_TURNS, _USUAL_TURNS = 12, 6
_SINGLE = np.float32


class NoClosedShellError(CalculationError):
    """The gap is too small, or the iterations did not settle."""


@dataclass(frozen=True, eq=False)
class Solved:
    """The electronic energy, the plain and the energy-weighted density, and the shells' charges and potentials."""

    energy: float
    density: Floats
    weighted: Floats
    charges: Floats
    potentials: Floats


class Orbitals:
    """``neutral`` holds the electrons of each neutral shell, and ``third_order`` each atom's factor on its charge³."""

    def __init__(self, first_shell: Ints, first_orbital: Ints, neutral: Floats, third_order: Floats, occupied: int):
        self._layout = first_shell, first_orbital, neutral, third_order
        self._sizes, self._occupied = np.diff(first_orbital), occupied
        self._vectors: Floats | None = None
        self._charges, self._is_stale = np.zeros(len(neutral)), False

    def solve(self, overlap: Floats, hamiltonian: Floats, coulomb: Floats, tolerance: float) -> Solved:
        """Iterate until the energy is expected to fall by less than ``tolerance``."""
        self._overlap, self._hamiltonian, self._coulomb = overlap.astype(_SINGLE), hamiltonian.astype(_SINGLE), coulomb
        found = None
        if self._vectors is not None:
            self._carry_over(self._vectors)
            if self._is_stale:
                self._diagonalise()
                self._check_gap()
            found = self._turn(tolerance)
        if found is None:
            self._start_afresh()
            found = self._turn(tolerance)
        if found is None:
            raise NoClosedShellError("the orbitals did not converge")
        filled, fock = found
        exact = filled.astype(float)
        metric_root, _ = dpotrf(exact.T @ (overlap @ exact), lower=True)
        exact = dtrsm(1.0, metric_root, exact.T, lower=True, overwrite_b=True).T
        density = exact @ exact.T
        density *= 2
        self._charges, potentials, energy = _electrostatics(*self._layout, coulomb, density, overlap)
        weighted = filled @ (2 * fock) @ filled.T
        return Solved(energy + float(np.vdot(density, hamiltonian)), density, weighted, self._charges, potentials)

    def _carry_over(self, vectors: Floats) -> None:
        """Make the orbitals orthonormal in the new overlap. The occupied ones come first, and keep their space."""
        projected = self._overlap @ vectors
        root, failed = spotrf(np.asarray(vectors.T @ projected, _SINGLE), lower=True, overwrite_a=True)
        if failed:
            raise NoClosedShellError("the atoms are so close that their orbitals are not independent")
        #: The orbitals, and below them their products with the overlap.
        self._basis = strsm(1.0, root, np.vstack([vectors, projected]).T, lower=True, overwrite_b=True).T

    def _diagonalise(self) -> None:
        vectors = self._basis[: len(self._overlap)]
        potentials = _potentials(*self._layout[::3], self._coulomb, self._charges)[0]
        fock = vectors.T @ (_fock(self._layout[1], self._hamiltonian, self._overlap, potentials) @ vectors)
        self._energies, mixing, failed = ssyevd(fock, overwrite_a=True)
        if failed:
            raise NoClosedShellError("the Hamiltonian could not be diagonalised")
        self._basis = self._basis @ mixing

    def _check_gap(self) -> None:
        self._gap = self._energies[self._occupied] - self._energies[self._occupied - 1]
        if not self._gap > _SMALLEST_GAP:
            raise NoClosedShellError("the gap is too small")

    def _start_afresh(self) -> None:
        """Newton steps in the charges, with a diagonalisation each, until the turns can take over."""
        size, mixer = len(self._overlap), Mixer(MOST_STEPS)
        self._carry_over(np.eye(size, dtype=_SINGLE))
        for step in range(MOST_STEPS):
            self._diagonalise()
            filled = self._basis[:size] * (2 * fermi_filling(self._energies, self._occupied, _WARMTH)).astype(_SINGLE)
            missing = _electrostatics(*self._layout, self._coulomb, filled, self._basis[size:])[0] - self._charges
            is_close = np.abs(missing).max() < 0.1
            if step == 0 or is_close:
                response = polarisability(self._basis, self._energies, self._occupied, self._layout[1])
                screening = np.linalg.inv(np.eye(len(missing)) + response @ self._coulomb)
            if is_close:
                self._screened = (self._coulomb @ screening).astype(_SINGLE)
                return self._check_gap()
            self._charges = mixer.next(self._charges, screening @ missing)
        raise NoClosedShellError("the charges did not converge")

    def _turn(self, tolerance: float) -> tuple[Singles, Singles] | None:
        """Mix empty orbitals into the occupied ones. Return these, and their Fock matrix between inverse overlaps."""
        size, count, starts = len(self._overlap), self._occupied, self._layout[1]
        occupied, empty = np.ascontiguousarray(self._basis[:, :count]), np.ascontiguousarray(self._basis[:, count:])
        swapped, mixer = np.roll(occupied, size, axis=0), Mixer(_MOST_TURNS)
        mixing: Any = np.zeros((size - count, count), _SINGLE)
        filled, dual = occupied, occupied[:size]
        for turn in range(_MOST_TURNS):
            potentials = _electrostatics(*self._layout, self._coulomb, dual, filled[size:], 2.0)[1]
            fock = _fock(starts, self._hamiltonian, self._overlap, potentials)
            pushed = fock @ dual
            inner = dual.T @ pushed
            if turn == 0:
                gaps = np.einsum("ma,ma->a", empty[:size], fock @ empty[:size])[:, None] - inner.diagonal()
                softness = 1 / np.maximum(gaps, _SINGLE(_WIDE_GAP))
            residual = empty[:size].T @ (pushed - filled[size:] @ inner)
            step = residual * softness
            if 2 * np.vdot(step, residual) < tolerance:
                self._vectors = np.hstack([filled[:size], empty[:size] - occupied[:size] @ mixing.T])
                self._is_stale = turn >= _USUAL_TURNS or self._gap < _WIDE_GAP
                return filled[:size], inner
            shifted = np.einsum("mi,mi->m", empty @ step, swapped)
            felt = np.repeat(
                self._screened @ np.add.reduceat(shifted[:size] + shifted[size:], starts[:-1]), self._sizes
            )
            step = (empty.T @ (np.tile(felt, 2)[:, None] * swapped) - residual) * softness
            mixing = mixer.next(mixing, step)
            filled = empty @ mixing
            filled += occupied
            metric = mixing.T @ mixing
            metric.flat[:: count + 1] += 1
            root, failed = spotrf(metric.T, lower=True, overwrite_a=True)
            if failed:
                return None
            inverse = strtri(root, lower=True, overwrite_c=True)[0]
            dual = filled[:size] @ (inverse.T @ inverse)
        return None


@njit(cache=True, fastmath=True)
def _potentials(first_shell: Ints, third_order: Floats, coulomb: Floats, charges: Floats) -> tuple[Floats, float]:
    """The potential in each shell, and the charges' energy."""
    potentials = coulomb @ charges
    energy = 0.5 * potentials @ charges
    for atom in range(len(third_order)):
        charge = charges[first_shell[atom] : first_shell[atom + 1]].sum()
        energy += third_order[atom] * charge**3 / 3
        for shell in range(first_shell[atom], first_shell[atom + 1]):
            potentials[shell] += third_order[atom] * charge**2
    return potentials, float(energy)


@njit(cache=True, fastmath=True)
def _electrostatics(
    first_shell: Ints,
    first_orbital: Ints,
    neutral: Floats,
    third_order: Floats,
    coulomb: Floats,
    left: Floats,
    right: Floats,
    electrons: float = 1.0,
) -> tuple[Floats, Floats, float]:
    """The shells' charges, their potentials and their energy. Row by row, ``left`` times ``right`` is a population."""
    charges = neutral.copy()
    for shell in range(len(charges)):
        for m in range(first_orbital[shell], first_orbital[shell + 1]):
            population = 0.0
            for n in range(left.shape[1]):
                population += left[m, n] * right[m, n]
            charges[shell] -= electrons * population
    potentials, energy = _potentials(first_shell, third_order, coulomb, charges)
    return charges, potentials, energy


@njit(cache=True, fastmath=True)
def _fock(first_orbital: Ints, hamiltonian: Floats, overlap: Floats, potentials: Floats) -> Floats:
    halves, found = np.empty(len(overlap), np.float32), np.empty_like(hamiltonian)
    for shell in range(len(potentials)):
        halves[first_orbital[shell] : first_orbital[shell + 1]] = potentials[shell] / 2
    for m in range(len(halves)):
        for n in range(len(halves)):
            found[m, n] = hamiltonian[m, n] - overlap[m, n] * (halves[m] + halves[n])
    return found

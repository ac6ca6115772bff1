"""Knizia's intrinsic atomic orbitals, whose charges are those of the intrinsic bond orbitals (IBO)."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Orbitals
from nhc_descriptors.core.errors import CalculationError


@dataclass(frozen=True, eq=False)
class Spin:
    """Orbitals as columns, the ``occupied`` ones first, each of them holding ``electrons``."""

    coefficients: Floats
    energies: Floats
    occupied: int
    electrons: int

    @property
    def filled(self) -> Floats:
        return self.coefficients[:, : self.occupied]


@dataclass(frozen=True, eq=False)
class Wavefunction:
    """A PySCF molecule with all its nuclear charge, each atom's electrons that an ECP replaces, and the orbitals."""

    molecule: Any
    cores: Floats
    spins: list[Spin]

    @cached_property
    def overlap(self) -> Floats:
        return self.molecule.intor_symmetric("int1e_ovlp")

    @property
    def nuclear_charges(self) -> Floats:
        return self.molecule.atom_charges() - self.cores

    def orthonormality_error(self) -> float:
        products = [spin.coefficients.T @ self.overlap @ spin.coefficients for spin in self.spins]
        return max(float(np.abs(product - np.eye(len(product))).max(initial=0.0)) for product in products)

    def moment(self, order: int) -> Floats:
        """The dipole (1) or the plain second moment (2), about the origin."""
        x, charges = self.molecule.atom_coords(), self.nuclear_charges
        density = sum(spin.electrons * spin.filled @ spin.filled.T for spin in self.spins)
        integrals = self.molecule.intor_symmetric("int1e_r" if order == 1 else "int1e_rr")
        electronic = np.array([np.einsum("ij,ij", part, density) for part in integrals])
        return charges @ x - electronic if order == 1 else (charges * x.T) @ x - electronic.reshape(3, 3)


def intrinsic_analysis(wavefunction: Wavefunction, probe_atoms: Collection[int] = ()) -> tuple[Floats, Orbitals]:
    """The atoms' charges, and the first spin's orbitals with their amplitudes on the ``probe_atoms``."""
    from pyscf import gto

    minimal = _minimal_basis(wavefunction)
    cross = gto.intor_cross("int1e_ovlp", wavefunction.molecule, minimal)
    projected = cho_solve(cho_factor(wavefunction.overlap), cross)
    minimal_overlap = cho_factor(minimal.intor_symmetric("int1e_ovlp"))
    slices = minimal.aoslice_by_atom()[:, 2:]
    owners = np.repeat(np.arange(minimal.natm), slices[:, 1] - slices[:, 0])
    charges, amplitudes = wavefunction.nuclear_charges, {}
    for spin in reversed(wavefunction.spins):
        iaos = _orthonormal_iaos(spin.filled, wavefunction.overlap, cross, projected, minimal_overlap)
        weights = (wavefunction.overlap @ iaos).T @ spin.coefficients
        charges = charges - spin.electrons * np.bincount(owners, np.sum(weights[:, : spin.occupied] ** 2, axis=1))
        # A second-row atom's functions end with 2s, 2px, 2py and 2pz.
        amplitudes = {atom: weights[slices[atom, 1] - 4 : slices[atom, 1]].T for atom in probe_atoms}
    first = wavefunction.spins[0]
    return charges, Orbitals(first.energies, first.occupied, amplitudes)


def _minimal_basis(wavefunction: Wavefunction) -> Any:
    """PySCF's MINAO has all electrons up to krypton. Beyond, it is made for the usual small-core ECPs."""
    from pyscf import gto

    molecule = wavefunction.molecule
    for atom, (number, core) in enumerate(zip(molecule.atom_charges(), wavefunction.cores, strict=True)):
        expected = 0 if number <= 36 else 28 if 39 <= number <= 54 else 60 if 72 <= number <= 86 else None
        if core != expected:
            element = molecule.atom_pure_symbol(atom)
            raise CalculationError(f"no minimal basis is known for {element} with an ECP for {core:g} electrons")
    symbols = [molecule.atom_pure_symbol(atom) for atom in range(molecule.natm)]
    atoms = list(zip(symbols, molecule.atom_coords(), strict=True))
    return gto.M(atom=atoms, basis="minao", unit="bohr", spin=None, verbose=0, parse_arg=False)


def _orthonormal_iaos(
    filled: Floats, overlap: Floats, cross: Floats, projected: Floats, minimal_overlap: Any
) -> Floats:
    """Knizia's formula, bracketed so that no product of two full matrices is needed."""
    on_minimal = filled.T @ cross
    depolarised = _orthonormalised(projected @ cho_solve(minimal_overlap, on_minimal.T), overlap)
    inside = depolarised @ (depolarised.T @ cross)
    iaos = projected - inside + filled @ (2 * (overlap @ filled).T @ inside - on_minimal)
    return _orthonormalised(iaos, overlap)


def _orthonormalised(vectors: Floats, overlap: Floats) -> Floats:
    weights, axes = np.linalg.eigh(vectors.T @ overlap @ vectors)
    return vectors @ ((axes / np.sqrt(weights)) @ axes.T)

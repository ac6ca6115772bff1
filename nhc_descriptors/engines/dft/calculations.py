"""Single points as the records that descriptors use, and the energy surface for optimisations."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, listed_bond_orders
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import at_centre_of_mass, dipole_at_centre_of_mass
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft.kohn_sham import KohnSham, Solution
from nhc_descriptors.engines.engine import Surface
from nhc_descriptors.populations.iao import Wavefunction, intrinsic_analysis
from nhc_descriptors.populations.natural import natural_charges

_SOURCE = f"pyscf {version('pyscf')}"


def single_points(
    molecule: Molecule, levels: Sequence[Level], probe_atoms: Sequence[int] = (), basis: Any = None
) -> list[Calculation]:
    """The ``levels`` share one basis set, for which ``basis`` can stand in, in any form that PySCF reads."""
    if not molecule.electrons:  # a bare proton has no energy in the gas phase, and a cavity would be arbitrary
        return [Calculation(molecule, level, _SOURCE, None if level.solvent else 0.0) for level in levels]
    system = KohnSham(molecule, basis or levels[0].basis)
    solved: dict[Level, Solution] = {}
    guess = None
    for level in sorted(levels, key=lambda level: (level.method, level.dielectric or 1)):  # BP86, the cheapest, first
        solved[level] = system.solve(level, guess)
        guess = solved[level]
    energies = system.final_energies([(level, solved[level]) for level in levels])
    records = [
        Calculation(molecule, level, _SOURCE, energy, level.in_gas if level.solvent else None)
        for level, energy in zip(levels, energies, strict=True)
    ]
    return [
        _with_properties(record, system, system.with_empty_orbitals(level, solved[level]), probe_atoms)
        for record, level in zip(records, levels, strict=True)
    ]


def gas_surface(molecule: Molecule, level: Level) -> Surface:
    """Each SCF starts from the last one's orbitals."""
    guess = None

    def surface(x: Floats, norm: float) -> tuple[float, Floats]:
        nonlocal guess
        system = KohnSham(molecule.moved_to(x.reshape(-1, 3) * BOHR), level.basis)
        guess = system.solve(level, guess)
        energy, gradient = system.energy_and_gradient(level, guess)
        return energy, gradient.ravel()

    return surface


def _with_properties(
    record: Calculation, system: KohnSham, solution: Solution, probe_atoms: Sequence[int]
) -> Calculation:
    cores = system.all_electron.atom_charges() - system.molecule.atom_charges()
    wavefunction = Wavefunction(system.all_electron, cores, solution.spins)
    intrinsic, orbitals = intrinsic_analysis(wavefunction, probe_atoms)
    dipole, molecule = wavefunction.moment(1), record.geometry
    # Mayer's index adds up over the spins.
    by_spin = [filled @ filled.T @ wavefunction.overlap for filled in solution.filled]
    shared = len(by_spin) * np.sum([each * each.T for each in by_spin], axis=0)
    firsts = system.molecule.aoslice_by_atom()[:, 2]
    return replace(
        record,
        orbitals=orbitals,
        dipole=dipole_at_centre_of_mass(dipole, molecule),
        quadrupole=at_centre_of_mass(wavefunction.moment(2), dipole, molecule.charge, molecule),
        charges={"npa": natural_charges(system.molecule, solution.density), "ibo": intrinsic},
        bond_orders=listed_bond_orders(np.add.reduceat(np.add.reduceat(shared, firsts), firsts, axis=1)),
    )

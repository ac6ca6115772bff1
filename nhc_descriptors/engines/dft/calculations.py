"""Single points and optimisations, as the records that descriptors use."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from typing import Any

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.calculation import Calculation, listed_bond_orders
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import at_centre_of_mass
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft.kohn_sham import KohnSham, Solution
from nhc_descriptors.populations.natural import natural_charges
from nhc_descriptors.engines.force_field import ForceField
from nhc_descriptors.populations.iao import Wavefunction, intrinsic_analysis
from nhc_descriptors.engines.levels import DftLevel
from nhc_descriptors.optimisation.descent import descend

_SOURCE = f"pyscf {version('pyscf')}"
_MAX_STEPS = 200
_CONVERGED_GAIN = 2e-6  # hartree


def single_points(
    geometry: Geometry, levels: Sequence[DftLevel], probe_atoms: Sequence[int] = (), basis: Any = None
) -> list[Calculation]:
    """The ``levels`` share one basis set, for which ``basis`` can stand in, in any form that PySCF reads."""
    system = KohnSham(geometry, basis or levels[0].basis)
    solved: dict[DftLevel, Solution] = {}
    guess = None
    for level in sorted(levels, key=lambda level: (level.functional, level.dielectric)):  # BP86, the cheapest, first
        solved[level] = system.solve(level, guess)
        guess = solved[level]
    energies = system.final_energies([(level, solved[level]) for level in levels])
    records = [
        Calculation(geometry, level.name, _SOURCE, energy, level.in_gas.name if level.dielectric > 1 else None)
        for level, energy in zip(levels, energies, strict=True)
    ]
    return [
        _with_properties(record, system, system.with_empty_orbitals(level, solved[level]), probe_atoms)
        for record, level in zip(records, levels, strict=True)
    ]


def optimised(start: Geometry, bonds: Ints, level: DftLevel) -> tuple[Geometry, float]:
    """The nearest gas-phase minimum and its energy, preconditioned by the GFN-FF Hessian."""
    guess = None

    def surface(x: Floats) -> tuple[float, Floats]:
        nonlocal guess
        system = KohnSham(start.moved_to(x.reshape(-1, 3) * BOHR), level.basis)
        guess = system.solve(level, guess)
        energy, gradient = system.energy_and_gradient(level, guess)
        return energy, gradient.ravel()

    internals = ForceField(start, bonds).fitted_internals(start.positions)
    for point in islice(descend(surface, start.positions.ravel() / BOHR, internals), _MAX_STEPS):
        if point.has_converged(_CONVERGED_GAIN):
            return start.moved_to(point.positions), point.energy
    raise CalculationError(f"the optimisation at {level.name} did not converge in {_MAX_STEPS} steps")


def _with_properties(
    record: Calculation, system: KohnSham, solution: Solution, probe_atoms: Sequence[int]
) -> Calculation:
    cores = system.all_electron.atom_charges() - system.molecule.atom_charges()
    wavefunction = Wavefunction(system.all_electron, cores, solution.spins)
    intrinsic, orbitals = intrinsic_analysis(wavefunction, probe_atoms)
    dipole, shared = wavefunction.moment(1), solution.density @ wavefunction.overlap
    firsts = system.molecule.aoslice_by_atom()[:, 2]
    return replace(
        record,
        orbitals=orbitals,
        dipole=dipole,
        quadrupole=at_centre_of_mass(wavefunction.moment(2), dipole, 0, record.geometry),
        charges={"npa": natural_charges(system.molecule, solution.density), "ibo": intrinsic},
        bond_orders=listed_bond_orders(np.add.reduceat(np.add.reduceat(shared * shared.T, firsts), firsts, axis=1)),
    )

"""GFN2-xTB's energies and properties of one molecule."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals, listed_bond_orders
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import traceless
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.gfn2.alpb import continuum
from nhc_descriptors.engines.gfn2.by_tblite import solved_by_tblite
from nhc_descriptors.engines.gfn2.kernel import Kernel, NotConvergedError, Solution

# xtb subtracts this from every ionisation energy and electron affinity.
_ION_SHIFT = 4.8455 / HARTREE_TO_EV
_SOURCE = "nhc_descriptors"
#: The kernel's tolerances. They leave 0.001 D in a dipole, 0.001 e in an ion's charges, and 0.005 kcal/mol.
_FOR_PROPERTIES, _FOR_CHARGES, _FOR_ENERGY = 7e-5, 2e-3, 8e-3


class SinglePoints:
    """Our own kernel solves each. tblite does so in ddCOSMO, and where ours does not converge."""

    def __init__(self, molecule: Molecule) -> None:
        self._molecule, self._kernel = molecule, Kernel(molecule.numbers, molecule.positions / BOHR)
        self._continuum = cache(lambda liquid: continuum(liquid, molecule.numbers, molecule.positions / BOHR))

    def energy(self, level: Level) -> Calculation:
        return self._record(level, self._solve(level, 0, _FOR_ENERGY))

    def properties(self, level: Level, probe_atoms: tuple[int, ...] = (), has_sites: bool = True) -> Calculation:
        """Everything that descriptors use. Orbital amplitudes are kept for the ``probe_atoms``.

        Charges and bond orders are left out unless it ``has_sites``.
        """
        own = self._solve(level, 0, _FOR_PROPERTIES)
        cation, anion = (self._solve(level, added, _FOR_CHARGES if has_sites else _FOR_ENERGY) for added in (1, -1))
        arms, dipoles = (self._molecule.positions - self._molecule.centre_of_mass()) / BOHR, own.multipoles[:, :3]
        moment = (own.charges * arms.T) @ arms + arms.T @ dipoles + dipoles.T @ arms
        found = replace(
            self._record(level, own),
            orbitals=_orbitals(own, probe_atoms, self._molecule.unpaired),
            dipole=own.charges @ arms + dipoles.sum(axis=0),
            quadrupole=traceless(moment + own.multipoles.sum(axis=0)[[[3, 6, 7], [6, 4, 8], [7, 8, 5]]] / 1.5),
            ionisation_energy=cation.energy - own.energy - _ION_SHIFT,
            electron_affinity=own.energy - anion.energy - _ION_SHIFT,
        )
        if not has_sites:
            return found
        return replace(
            found,
            charges={"mulliken": own.charges},
            cation_charges={"mulliken": cation.charges},
            anion_charges={"mulliken": anion.charges},
            bond_orders=listed_bond_orders(_bond_orders(own)),
        )

    def _solve(self, level: Level, added_charge: int, tolerance: float) -> Solution:
        """The energy is without a solvent's nonpolar part."""
        molecule, liquid = self._molecule, self._continuum(level.liquid) if level.liquid else None
        if added_charge:  # the ion has one unpaired electron less than the molecule, or else one
            molecule = Molecule.of(molecule, molecule.charge + added_charge, abs(molecule.unpaired - 1) + 1)
        if liquid or not level.dielectric:
            with suppress(NotConvergedError):
                return self._kernel.solve(molecule.charge, molecule.unpaired, liquid and liquid.coupling, tolerance)
        found = solved_by_tblite(molecule, level)
        return replace(found, energy=found.energy - liquid.nonpolar) if liquid else found

    def _record(self, level: Level, solution: Solution) -> Calculation:
        nonpolar = self._continuum(level.liquid).nonpolar if level.liquid and not level.dielectric else 0.0
        gas_level = level.in_gas if level.solvent else None
        return Calculation(self._molecule, level, _SOURCE, solution.energy + nonpolar, gas_level)


def _orbitals(solution: Solution, probe_atoms: tuple[int, ...], unpaired: int) -> Orbitals:
    amplitudes = {}
    if probe_atoms:
        weights, vectors = np.linalg.eigh(solution.overlap)
        for atom in probe_atoms:
            own = vectors[solution.owners == atom][:4]
            amplitudes[atom] = ((own * np.sqrt(weights)) @ vectors.T @ solution.vectors).T
    return Orbitals(solution.orbital_energies, round((solution.occupations.sum() + unpaired) / 2), amplitudes)


def _bond_orders(solution: Solution) -> Floats:
    """Mayer's, which xtb calls Wiberg's."""
    shared = (solution.vectors * solution.occupations) @ solution.vectors.T @ solution.overlap
    starts = np.unique(solution.owners, return_index=True)[1]
    return np.add.reduceat(np.add.reduceat(shared * shared.T, starts), starts, axis=1)

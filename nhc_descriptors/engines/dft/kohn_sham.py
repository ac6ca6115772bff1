"""Closed-shell Kohn-Sham calculations on one geometry. All levels share its integrals, and start from one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ase.data import chemical_symbols
from pyscf import dft, gto, lib, scf
from pyscf.dispersion.dftd3 import DFTD3Dispersion

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft.electrostatics import FITTING_BASIS, Cosmo, Coulomb
from nhc_descriptors.engines.dft.exchange_correlation import LIBXC_NAMES, Grid
from nhc_descriptors.engines.iao import Spin
from nhc_descriptors.engines.levels import DftLevel

# As with TURBOMOLE's m grids, the orbitals come from a coarse grid, and their energy from a fine one.
_COARSE, _FINE = 1, 3
_CONVERGED_ENERGY, _CONVERGED_GRADIENT = 1e-7, 2e-4
_DAMPING = {"d3": "d3zero", "d3bj": "d3bj"}


@dataclass(frozen=True, eq=False)
class Solution:
    """``energy`` is the total but for exchange and correlation, and ``exchange_correlation`` that on the SCF's grid."""

    spin: Spin
    energy: float
    exchange_correlation: float

    @property
    def weighted(self) -> Floats:
        return np.sqrt(2) * self.spin.filled

    @property
    def density(self) -> Floats:
        return self.weighted @ self.weighted.T


def pyscf_molecule(geometry: Geometry, basis: Any, with_cores: bool = False) -> Any:
    """Beyond krypton, the def2 ECPs replace the cores, unless these are asked for."""
    symbols = [chemical_symbols[number] for number in geometry.numbers.tolist()]
    ecp = {} if with_cores else {symbol: "def2-svp" for symbol in symbols if gto.charge(symbol) > 36}
    atoms = list(zip(symbols, geometry.positions / BOHR, strict=True))
    return gto.M(atom=atoms, unit="bohr", basis=basis, ecp=ecp, verbose=0, parse_arg=False)


class KohnSham:
    def __init__(self, geometry: Geometry, basis: Any, grid_level: int = _COARSE) -> None:
        self.molecule = pyscf_molecule(geometry, basis)
        self.all_electron = pyscf_molecule(geometry, basis, with_cores=True)
        self._coulomb, self._grid = Coulomb(self.molecule), Grid(self.molecule, grid_level)
        self._core = scf.hf.get_hcore(self.molecule)

    @cached_property
    def _cosmo(self) -> Cosmo:
        return Cosmo(self._coulomb)

    def solve(self, level: DftLevel, guess: Floats | None = None) -> Solution:
        """``guess`` holds occupied orbitals, which may be those of a nearby geometry."""
        start = None
        if guess is not None:
            overlap = self.molecule.intor_symmetric("int1e_ovlp")
            filled = np.linalg.solve(np.linalg.cholesky(guess.T @ overlap @ guess), guess.T).T
            start = scf.hf.make_rdm1(filled, np.full(filled.shape[1], 2.0))
        for cautious in (False, True):
            solver = _Solver(self, level)
            solver.set(conv_tol=_CONVERGED_ENERGY, conv_tol_grad=_CONVERGED_GRADIENT, conv_check=cautious, max_cycle=40)
            if cautious:  # against charge sloshing. The last, unshifted step gives the orbital energies
                solver.set(level_shift=0.2, max_cycle=150)
            solver.kernel(start)
            if solver.converged:
                spin = Spin(solver.mo_coeff, solver.mo_energy, self.molecule.nelectron // 2, 2)
                energy = solver.e_tot - solver.exchange_correlation + self._dispersion(level)["energy"]
                return Solution(spin, float(energy), solver.exchange_correlation)
        raise CalculationError(f"the SCF at {level.name} did not converge")

    def final_energies(self, solved: Sequence[tuple[DftLevel, Solution]]) -> list[float]:
        densities = [(_parts(level)[0], solution.weighted) for level, solution in solved]
        on_fine_grid = Grid(self.molecule, _FINE).energies(densities).tolist()
        return [solution.energy + part for (_, solution), part in zip(solved, on_fine_grid, strict=True)]

    def gradient(self, level: DftLevel, solution: Solution) -> Floats:
        """In the gas phase, and of the energy on the SCF's grid."""
        spin = solution.spin
        stock = dft.RKS(self.molecule, xc=LIBXC_NAMES[_parts(level)[0]]).density_fit(auxbasis=FITTING_BASIS)
        occupations = 2.0 * (np.arange(len(spin.energies)) < spin.occupied)
        stock.set(grids=self._grid.points, mo_coeff=spin.coefficients, mo_energy=spin.energies, mo_occ=occupations)
        return stock.Gradients().set(grid_response=True).kernel() + self._dispersion(level)["gradient"]

    def field(self, level: DftLevel, density: Any) -> tuple[Floats, float, float]:
        """The electrons' and the solvent's matrix, the electrostatic energy, and that of exchange and correlation."""
        coefficients, electrostatic = self._coulomb.fit(density)
        if level.dielectric > 1:
            screening, dielectric_energy = self._cosmo.response(coefficients, level.dielectric)
            coefficients, electrostatic = coefficients + screening, electrostatic + dielectric_energy
        held = density.mo_occ > 0
        matrix, energy = self._grid.potential(_parts(level)[0], density.mo_coeff[:, held] * density.mo_occ[held] ** 0.5)
        return matrix + self._coulomb.matrix(coefficients), electrostatic, energy

    def _dispersion(self, level: DftLevel) -> dict[str, Any]:
        functional, dispersion = _parts(level)
        if not dispersion:
            return {"energy": 0.0, "gradient": 0.0}
        return dict(DFTD3Dispersion(self.all_electron, functional, _DAMPING[dispersion]).get_dispersion(grad=True))


class _Solver(scf.hf.RHF):
    """PySCF's SCF iterations on our field."""

    _keys = frozenset({"exchange_correlation"})

    def __init__(self, system: KohnSham, level: DftLevel) -> None:
        super().__init__(system.molecule)
        self._system, self._level, self.chkfile, self.exchange_correlation = system, level, None, 0.0

    def get_hcore(self, mol: Any = None) -> Floats:
        return self._system._core

    def get_veff(self, mol: Any, dm: Any, *earlier: Any, **options: Any) -> Any:
        matrix, electrostatic, self.exchange_correlation = self._system.field(self._level, dm)
        return lib.tag_array(matrix, energy=electrostatic + self.exchange_correlation)

    def energy_elec(self, dm: Any, h1e: Floats, vhf: Any) -> tuple[float, float]:
        return float(np.vdot(h1e, dm)) + vhf.energy, vhf.energy


def _parts(level: DftLevel) -> tuple[str, str]:
    functional, _, dispersion = level.functional.partition("-")
    return functional, dispersion

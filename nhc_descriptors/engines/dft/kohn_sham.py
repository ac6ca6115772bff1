"""Kohn-Sham calculations on one geometry. All levels share its integrals, and start from one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ase.data import chemical_symbols
from pyscf import gto, scf
from pyscf.dispersion.dftd3 import DFTD3Dispersion
from pyscf.grad.rhf import grad_nuc

from nhc_descriptors.core.arrays import Floats, Reals
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft.core_potentials import core_gradient, core_matrix
from nhc_descriptors.engines.dft.electrostatics import Cosmo, Coulomb, by_atom
from nhc_descriptors.engines.dft.exchange_correlation import Filled, Grid
from nhc_descriptors.populations.iao import Spin

# Each is PySCF's level of a grid, and the faintest basis function that counts on it. As with TURBOMOLE's m grids, the
# orbitals come from a coarse grid, and their energy from a fine one. The rough grid only steers the iterations.
_ROUGH, _COARSE, _FINE = (0, 1e-3), (1, 1e-5), (3, 1e-6)
_CONVERGED_GRADIENT = 4e-4
_FIRST_CORRECTION, _GAIN_PER_CORRECTION = 0.05, 20.0
_WHOLE_MATRIX_ABOVE = 3.0
_HISTORY = 12
_DAMPING = {"d3": "d3zero", "d3bj": "d3bj"}


@dataclass(frozen=True, eq=False)
class Solution:
    """The orbitals of each spin, or of a closed shell, and their energy without exchange and correlation."""

    spins: list[Spin]
    energy: float

    @property
    def filled(self) -> Filled:
        return [np.sqrt(spin.electrons) * spin.filled for spin in self.spins]

    @property
    def density(self) -> Floats:
        return np.sum([filled @ filled.T for filled in self.filled], axis=0)


def pyscf_molecule(molecule: Molecule, basis: Any, with_cores: bool = False) -> Any:
    """Beyond krypton, the def2 ECPs replace the cores, unless these are asked for."""
    symbols = [chemical_symbols[number] for number in molecule.numbers.tolist()]
    ecp = {} if with_cores else {symbol: "def2-svp" for symbol in symbols if gto.charge(symbol) > 36}
    atoms = list(zip(symbols, molecule.positions / BOHR, strict=True))
    return gto.M(
        atom=atoms,
        unit="bohr",
        basis=basis,
        ecp=ecp,
        charge=molecule.charge,
        spin=molecule.unpaired,
        verbose=0,
        parse_arg=False,
    )


class KohnSham:
    def __init__(self, molecule: Molecule, basis: Any) -> None:
        self.molecule, self.all_electron = (pyscf_molecule(molecule, basis, cores) for cores in (False, True))
        self._coulomb = Coulomb(self.molecule)
        self._core = sum(map(self.molecule.intor_symmetric, ("int1e_kin", "int1e_nuc")), core_matrix(self.molecule))
        self._rough, self._coarse = Grid(self.molecule, *_ROUGH), Grid(self.molecule, *_COARSE)
        self._overlap = self.molecule.intor_symmetric("int1e_ovlp")
        self._orthonormal = np.linalg.inv(np.linalg.cholesky(self._overlap)).T
        self._occupied = self.molecule.nelec[: 2 if molecule.unpaired else 1]

    @cached_property
    def _cosmo(self) -> Cosmo:
        return Cosmo(self._coulomb)

    def solve(self, level: Level, guess: Solution | None = None) -> Solution:
        """The ``guess`` may be for a nearby geometry."""
        if guess:
            electrons = guess.spins[0].electrons
            metrics = [filled.T @ self._overlap @ filled / electrons for filled in guess.filled]
            start = [np.linalg.solve(np.linalg.cholesky(m), f.T).T for m, f in zip(metrics, guess.filled, strict=True)]
        else:
            atoms = scf.hf.init_guess_by_minao(self.molecule)
            start = [atoms.mo_coeff * np.sqrt(atoms.mo_occ / len(self._occupied))] * len(self._occupied)
        # The second try raises the empty orbitals, against charge sloshing.
        found = self._iterate(level, start, guess is None, 0.0, 60) or self._iterate(
            level, start, guess is None, 0.2, 200
        )
        if found is None:
            raise CalculationError(f"the SCF at {level.name} did not converge")
        return found

    def final_energies(self, solved: Sequence[tuple[Level, Solution]]) -> list[float]:
        densities = [(level.method, solution.filled) for level, solution in solved]
        on_fine_grid = Grid(self.molecule, *_FINE).energies(densities).tolist()
        return [solution.energy + part for (_, solution), part in zip(solved, on_fine_grid, strict=True)]

    def energy_and_gradient(self, level: Level, solution: Solution) -> tuple[float, Floats]:
        """Both are for the gas phase and the fine grid."""
        molecule, density = self.molecule, solution.density
        gradient, energy = Grid(molecule, *_FINE).gradient(level.method, solution.filled)
        gradient += self._coulomb.gradient(density) + grad_nuc(molecule) + self._dispersion(level)["gradient"]
        weighted = sum(s.electrons * s.filled * s.energies[: s.occupied] @ s.filled.T for s in solution.spins)
        pulls = molecule.intor("int1e_ipovlp") * weighted - molecule.intor("int1e_ipkin") * density
        gradient += 2 * by_atom(molecule, pulls.sum(axis=2)) + core_gradient(molecule, density)
        return solution.energy + energy, gradient - gradient.mean(axis=0)

    def _iterate(self, level: Level, filled: Filled, is_crude: bool, shift: float, most: int) -> Solution | None:
        """Run Pulay's iterations on the rough grid, whose difference from the coarse one is renewed now and then.

        Only the first iterations build the potential's whole matrix. The rest renew its action on the occupied
        orbitals, which alone decides where they converge.
        """
        functional, basis, electrons = level.method, self._orthonormal, 2 // len(filled)
        fields: list[Floats] = []
        densities: list[Floats] = []
        errors: list[Floats] = []
        rough, correction, due = np.zeros(1), np.zeros(1), _FIRST_CORRECTION if is_crude else np.inf
        to_basis = basis.T @ self._overlap / np.sqrt(electrons)

        def renewed(grid: Grid, matrices: Floats, orbitals: Filled) -> Floats:
            actions = [basis.T @ each / np.sqrt(electrons) for each in grid.action(functional, filled)]
            return np.array([_with_action(*each) for each in zip(matrices, orbitals, actions, strict=True)])

        for _ in range(most):
            matrix, energy = self._electrostatics(level, np.sum([each @ each.T for each in filled], axis=0))
            inside = [to_basis @ each for each in filled]
            if errors and _size(errors[-1]) < _WHOLE_MATRIX_ABOVE:
                rough = renewed(self._rough, rough, inside)
            else:
                rough = basis.T @ self._rough.potential(functional, filled) @ basis
            fields.append(basis.T @ matrix @ basis + rough)
            densities.append(np.array([each @ each.T for each in inside]))
            errors.append(_commutator(fields[-1] + correction, densities[-1]))
            if not is_crude and _size(errors[-1]) < due:
                correction = renewed(self._coarse, rough + correction, inside) - rough
                errors = [_commutator(field + correction, each) for field, each in zip(fields, densities, strict=True)]
                if _size(errors[-1]) < _CONVERGED_GRADIENT:
                    return self._solution(level, self._spins(fields[-1] + correction), filled, energy)
                due = max(_size(errors[-1]) / _GAIN_PER_CORRECTION, _CONVERGED_GRADIENT / 2)
            shares = _least_combination(errors)
            field = sum(share * each for share, each in zip(shares, fields, strict=True)) + correction
            filled = Solution(self._spins(field - shift * densities[-1] * (not is_crude)), 0.0).filled
            for history in (fields, densities, errors):
                del history[: len(history) if is_crude else -_HISTORY]  # the atoms' density is no state of the molecule
            is_crude = False
        return None

    def with_empty_orbitals(self, level: Level, solution: Solution) -> Solution:
        """Return the solution with exact empty orbitals. Those that ``solve`` gives are only approximate."""
        potential = self._coarse.potential(level.method, solution.filled)
        matrix = self._electrostatics(level, solution.density)[0] + potential
        spins = self._spins(self._orthonormal.T @ matrix @ self._orthonormal)
        return Solution(_turned_into(spins, solution.filled, self._overlap), solution.energy)

    def _spins(self, fields: Floats) -> list[Spin]:
        return [
            Spin(self._orthonormal @ vectors, energies, occupied, 2 // len(fields))
            for (energies, vectors), occupied in zip(map(np.linalg.eigh, fields), self._occupied, strict=True)
        ]

    def _solution(self, level: Level, spins: list[Spin], filled: Filled, energy: float) -> Solution:
        total = energy + self.molecule.energy_nuc() + self._dispersion(level)["energy"]
        return Solution(_turned_into(spins, filled, self._overlap), float(total))

    def _electrostatics(self, level: Level, density: Floats) -> tuple[Floats, float]:
        """The matrix and the electrons' energy, with the solvent's, but without exchange and correlation."""
        coefficients, energy = self._coulomb.fit(density)
        if level.dielectric:
            screening, dielectric_energy = self._cosmo.response(coefficients, level.dielectric)
            coefficients, energy = coefficients + screening, energy + dielectric_energy
        return self._core + self._coulomb.matrix(coefficients), energy + float(np.vdot(self._core, density))

    def _dispersion(self, level: Level) -> dict[str, Any]:
        if not level.dispersion:
            return {"energy": 0.0, "gradient": 0.0}
        model = DFTD3Dispersion(self.all_electron, level.method, _DAMPING[level.dispersion])
        return dict(model.get_dispersion(grad=True))


def _turned_into(spins: list[Spin], filled: Filled, overlap: Floats) -> list[Spin]:
    """Turn the occupied orbitals into the space of ``filled``, which is the one that the energy belongs to."""
    for spin, exact in zip(spins, filled, strict=True):
        left, _, right = np.linalg.svd(exact.T @ overlap @ spin.filled)
        spin.coefficients[:, : spin.occupied] = exact @ left @ right / np.sqrt(spin.electrons)
    return spins


def _with_action(matrix: Floats, orbitals: Reals, action: Floats) -> Floats:
    """Change a symmetric matrix just enough for its product with the orthonormal orbitals to be ``action``."""
    missing = action - matrix @ orbitals
    half = (missing - orbitals @ (orbitals.T @ missing) / 2) @ orbitals.T
    return matrix + half + half.T


def _commutator(field: Floats, density: Floats) -> Floats:
    product = field.astype(np.float32) @ density.astype(np.float32)
    return np.ravel(product - product.transpose(0, 2, 1)).astype(float)


def _size(error: Floats) -> float:
    return float(np.linalg.norm(error))


def _least_combination(errors: list[Floats]) -> Floats:
    """The shares, which add up to one, that give the smallest error."""
    stacked = np.array(errors, dtype=float)
    products = stacked @ stacked.T
    shares = np.linalg.solve(products + 1e-9 * np.diag(products.diagonal()), np.ones(len(errors)))
    return np.asarray(shares / shares.sum(), float)

"""The fitted density's Coulomb field (RI-J), and COSMO's response to it."""

import tempfile
from typing import Any

import numpy as np
from pyscf import df, gto
from pyscf.solvent import pcm
from scipy.linalg import cho_factor, cho_solve

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft.coulomb_integrals import (
    fill_integrals,
    overlapping_shells,
    repulsion_gradient,
    sources_of,
)
from nhc_descriptors.engines.dft.shells import Shells, harmonics, shells_of
from nhc_descriptors.execution.programs import scratch_folder

FITTING_BASIS = "def2-universal-jfit"
_MOST_BYTES_IN_MEMORY = 1.5e9
_NUCLEAR_EXPONENT = 1e14
_POINTS_PER_ATOM = 110
#: In Å, by atomic number, as in TURBOMOLE's radii.cosmo.
_COSMO_RADII = {
    1: 1.30, 5: 2.0475, 6: 2.00, 7: 1.83, 8: 1.72, 9: 1.72, 14: 2.20, 15: 2.106, 16: 2.16, 17: 2.05, 34: 2.20,
    35: 2.16, 53: 2.32,
}  # fmt: skip
_OTHER_RADIUS = 2.223


class Coulomb:
    """The three-centre integrals are computed once. Many are kept in a scratch file that the system caches."""

    def __init__(self, molecule: Any) -> None:
        self.molecule, self.fitting = molecule, df.addons.make_auxmol(molecule, FITTING_BASIS)
        self.metric = cho_factor(self.fitting.intor("int2c2e", hermi=1))
        self._shells, self._fitting_shells = shells_of(molecule), shells_of(self.fitting)
        self._shell_pairs = overlapping_shells(self._shells)
        starts, sizes = self._shells.first_function, np.diff(self._shells.first_function)
        counts = sizes[self._shell_pairs].prod(axis=1)
        first, second = np.repeat(self._shell_pairs, counts, axis=0).T
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        self._pairs = starts[first] + within // sizes[second], starts[second] + within % sizes[second]
        self._copies = np.where(first == second, 1, 2)
        self._integrals = _zeros((len(first), self.fitting.nao))
        fill_integrals(self._shells, self._shell_pairs, sources_of(self._fitting_shells), self._integrals)

    def fit(self, density: Floats) -> tuple[Floats, float]:
        """The fitting functions' coefficients, and the electrons' repulsion."""
        projected = (density[self._pairs] * self._copies) @ self._integrals
        coefficients = cho_solve(self.metric, projected, check_finite=False)
        return coefficients, 0.5 * float(coefficients @ projected)

    def matrix(self, coefficients: Floats) -> Floats:
        found = np.zeros((self.molecule.nao, self.molecule.nao))
        found[self._pairs] = found[self._pairs[::-1]] = self._integrals @ coefficients
        return found

    def gradient(self, density: Floats) -> Floats:
        """The gradient of the electrons' repulsion and of their attraction to the nuclei."""
        coefficients, shells, count = self.fit(density)[0], self._fitting_shells, self.molecule.natm
        # The nuclei join the fitting functions, as Gaussians that are too narrow to tell from points.
        height = (_NUCLEAR_EXPONENT / np.pi) ** 1.5 / harmonics()[0, 0]
        with_nuclei = Shells(
            np.r_[shells.atom, np.arange(count)],
            np.r_[shells.angular, [0] * count],
            np.r_[shells.first_primitive, shells.first_primitive[-1] + 1 + np.arange(count)],
            np.r_[shells.first_function, shells.first_function[-1] + 1 + np.arange(count)],
            np.r_[shells.exponents, [_NUCLEAR_EXPONENT] * count],
            np.r_[shells.coefficients, [height] * count],
            shells.centres,
        )
        charges = np.r_[coefficients, -self.molecule.atom_charges()]
        found = repulsion_gradient(self._shells, self._shell_pairs, density, sources_of(with_nuclei), charges)
        return found + by_atom(self.fitting, self.fitting.intor("int2c2e_ip1") @ coefficients * coefficients)


def by_atom(molecule: Any, by_function: Floats) -> Floats:
    """Sum a vector for each basis function, given as columns, into a row for each atom."""
    return np.add.reduceat(by_function.T, molecule.aoslice_by_atom()[:, 2])


def _zeros(shape: tuple[int, int]) -> Floats:
    if 8 * shape[0] * shape[1] < _MOST_BYTES_IN_MEMORY:
        return np.zeros(shape)
    with tempfile.TemporaryFile(dir=scratch_folder()) as file:
        # Written out, so that a full disk gives an error here, and not a crash in the mapped memory.
        for _ in range(shape[0]):
            file.write(bytes(8 * shape[1]))
        file.flush()
        return np.asarray(np.memmap(file, np.float64, "r+", shape=shape))


class Cosmo:
    """PySCF's smooth cavity, polarised by the fitted density, so that a step needs no further integrals."""

    def __init__(self, coulomb: Coulomb) -> None:
        molecule, self._metric = coulomb.molecule, coulomb.metric
        radii = np.array([_COSMO_RADII.get(number, _OTHER_RADIUS) for number in range(119)]) / BOHR
        surface = pcm.gen_surface(molecule, ng=_POINTS_PER_ATOM, rad=radii)
        segments = gto.fakemol_for_charges(surface["grid_coords"], expnt=surface["charge_exp"] ** 2)
        nuclei = gto.fakemol_for_charges(molecule.atom_coords())
        self._repulsion = cho_factor(pcm.get_D_S(surface, with_S=True, with_D=False)[1])
        self._nuclear = molecule.atom_charges() @ gto.intor_cross("int2c2e", nuclei, segments)
        self._coupling = gto.intor_cross("int2c2e", coulomb.fitting, segments)

    def response(self, coefficients: Floats, dielectric: float) -> tuple[Floats, float]:
        """The screening charges' field, as coefficients to add to the density's, and the dielectric energy."""
        potential = self._nuclear - coefficients @ self._coupling
        charges = -(1 - 1.5 / (dielectric + 0.5)) * cho_solve(self._repulsion, potential)
        return -cho_solve(self._metric, self._coupling @ charges), 0.5 * float(charges @ potential)

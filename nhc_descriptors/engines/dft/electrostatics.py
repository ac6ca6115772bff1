"""The fitted density's Coulomb field (RI-J), and COSMO's response to it."""

import tempfile
from typing import Any

import numpy as np
from pyscf import df, gto
from pyscf.solvent import pcm
from scipy.linalg import cho_factor, cho_solve

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.programs import scratch_folder

FITTING_BASIS = "def2-universal-jfit"
_FAINTEST_PAIR = 20.0  # two shells are dropped when their overlap is under exp(-20)
_BLOCK_BYTES = 2e8
_POINTS_PER_ATOM = 110
#: In Å, by atomic number, as in TURBOMOLE's radii.cosmo.
_COSMO_RADII = {
    1: 1.30, 5: 2.0475, 6: 2.00, 7: 1.83, 8: 1.72, 9: 1.72, 14: 2.20, 15: 2.106, 16: 2.16, 17: 2.05, 34: 2.20,
    35: 2.16, 53: 2.32,
}  # fmt: skip
_OTHER_RADIUS = 2.223


class Coulomb:
    """The three-centre integrals are computed once, and kept in a scratch file that the system caches."""

    def __init__(self, molecule: Any) -> None:
        self.molecule, self.fitting = molecule, df.addons.make_auxmol(molecule, FITTING_BASIS)
        self.metric = cho_factor(self.fitting.intor("int2c2e"))
        shells = np.repeat(np.arange(molecule.nbas), np.diff(molecule.ao_loc))
        rows, columns = np.tril_indices(molecule.nao)
        kept = np.flatnonzero(molecule.get_overlap_cond()[shells[rows], shells[columns]] < _FAINTEST_PAIR)
        self._pairs = rows[kept], columns[kept]
        step = max(1, int(_BLOCK_BYTES / (8 * len(rows) * self.fitting.nao / self.fitting.nbas)))
        with tempfile.TemporaryFile(dir=scratch_folder()) as file:
            for first in range(0, self.fitting.nbas, step):
                block = (0, molecule.nbas, 0, molecule.nbas, first, min(first + step, self.fitting.nbas))
                integrals = df.incore.aux_e2(molecule, self.fitting, aosym="s2ij", shls_slice=block)
                file.write(integrals.T.take(kept, axis=1).data)
            file.flush()
            self._integrals = np.memmap(file, np.float64, "r", shape=(self.fitting.nao, len(kept)))

    def fit(self, density: Floats) -> tuple[Floats, float]:
        """The fitting functions' coefficients, and the electrons' repulsion."""
        rows, columns = self._pairs
        projected = self._integrals @ (density[rows, columns] * np.where(rows == columns, 1, 2))
        coefficients = cho_solve(self.metric, projected)
        return coefficients, 0.5 * float(coefficients @ projected)

    def matrix(self, coefficients: Floats) -> Floats:
        found = np.zeros((self.molecule.nao, self.molecule.nao))
        found[self._pairs] = found[self._pairs[::-1]] = coefficients @ self._integrals
        return found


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

"""GFN2-xTB's self-consistent field, for one geometry in several media and with several charges.

All share the integrals and the electrons' response. With that, each iteration is a Newton step, and few are needed.
The orbitals are in single precision. The energy is stationary in them, and is taken in double precision.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri, ssyevd
from scipy.special import entr

from nhc_descriptors.core.arrays import Floats, Ints, Singles
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.units import GAS_CONSTANT, HARTREE_TO_KCAL
from nhc_descriptors.engines.gfn2.frontier import settled, window
from nhc_descriptors.engines.gfn2.model import Model
from nhc_descriptors.engines.tight_binding.convergence import MOST_STEPS, Mixer, fermi_filling, polarisability

_WARMTH = 300 * GAS_CONSTANT / HARTREE_TO_KCAL  # the method's electronic temperature
_WIDE_GAP = 0.04  # hartree
_MEMORY, _PATIENCE = 30, 14  # iterations
_SINGLE = np.float32


class NotConvergedError(CalculationError):
    """The iterations did not settle."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A converged state. An atom's orbitals start with s, px, py and pz, unless it is a metal."""

    energy: float
    charges: Floats
    #: For each atom, the dipole and then the traceless quadrupole's xx, yy, zz, xy, xz and yz.
    multipoles: Floats
    orbital_energies: Floats
    occupations: Floats
    vectors: Singles
    overlap: Floats
    #: The atom of each basis function.
    owners: Ints


class Kernel:
    """It is built from atomic numbers, and positions in bohr. Each solution starts from the most alike before it."""

    def __init__(self, numbers: Ints, x: Floats) -> None:
        self._model = Model(numbers, x)
        root, failed = dpotrf(self._model.overlap, lower=True)
        if failed:
            raise CalculationError("the atoms are so close that their orbitals are not independent")
        self._overlap = self._model.overlap.astype(_SINGLE)
        self._orthogonaliser = dtrtri(root, lower=True)[0].astype(_SINGLE)
        self._response: Floats | None = None
        self._mixer = Mixer(_MEMORY)
        #: By charge and unpaired electrons, the last moments and the repulsion that they were found for.
        self._known: dict[tuple[int, int], tuple[Floats, Floats]] = {}

    def solve(self, charge: int, unpaired: int, coupling: Floats | None, tolerance: float) -> Solution:
        """``coupling`` is a solvent's between the atoms. No charge is expected to be off by ``tolerance`` or more."""
        model, shells = self._model, len(self._model.neutral)
        self._mixer.break_off()
        spins = [(round(model.neutral.sum()) - charge + sign * unpaired) // 2 for sign in (1, -1)]
        if not len(self._overlap) >= spins[0] >= spins[1] >= 0:
            raise CalculationError(
                f"GFN2-xTB's basis cannot hold a charge of {charge} with {unpaired} unpaired electrons"
            )
        coulomb = model.coulomb if coupling is None else model.coulomb + model.by_shells(coupling)
        is_cold = self._response is None
        if self._response is None:
            moments = np.zeros(shells + 9 * (len(model.first_shell) - 1))
        else:
            screening = np.linalg.inv(np.eye(shells) + self._response @ coulomb)
            moments, earlier = self._known.get((charge, unpaired)) or next(iter(self._known.values()))
            moments = moments.copy()
            moments[:shells] -= screening @ (self._response @ ((coulomb - earlier) @ moments[:shells]))
        for iteration in range(MOST_STEPS):
            energy, potential = model.potential(moments, coulomb)
            fock = model.fock(potential)
            energies, vectors = self._diagonalised(fock)
            if is_cold and iteration in (0, 2):
                basis = np.vstack([vectors, self._overlap @ vectors])
                self._response = polarisability(basis, energies.astype(_SINGLE), spins[1], model.first_orbital).astype(
                    float
                )
                screening = np.linalg.inv(np.eye(shells) + self._response @ coulomb)
            fillings = np.array([fermi_filling(energies, count, _WARMTH) for count in spins])
            occupations = fillings.sum(axis=0)
            used = np.count_nonzero(occupations > 1e-9)
            filled = vectors[:, :used] * np.sqrt(occupations[:used]).astype(_SINGLE)
            density = filled @ filled.T
            raw = step = model.moments(density) - moments
            windows = [
                window(vectors, self._overlap, energies, count, model.first_orbital)
                for count in spins
                if 0 < count < len(energies) and energies[count] - energies[count - 1] < _WIDE_GAP
            ]
            if windows:
                heat = _WARMTH * max(1, 8 >> iteration)
                screened = (coulomb + np.diag(model.hardening(moments))) @ screening
                changes = settled(windows, raw[:shells], screened, _WARMTH, heat)
                for each, change in zip(windows, changes, strict=True):
                    density += each.vectors @ change.astype(_SINGLE) @ each.vectors.T
                step = model.moments(density) - moments
            step = np.concatenate([screening @ step[:shells], step[shells:]])
            if np.abs(step).max() < tolerance:
                break
            if iteration % _PATIENCE == _PATIENCE - 1:  # what it has learnt far from here misleads
                self._mixer = Mixer(_MEMORY)
            moments = self._mixer.next(moments, step)
        else:
            raise NotConvergedError("the charges did not converge")
        exact = vectors[:, :used].T.astype(float)
        levels = np.vecdot(exact, exact @ fock) / np.vecdot(exact, exact @ model.overlap)
        # Harris and Foulkes' energy, and what the last step would still gain.
        energy += levels @ occupations[:used] + potential[:shells] @ model.neutral - potential @ moments
        energy += (model.potential(moments + step, coulomb)[1] - potential) @ raw / 2
        energy += model.constant - _WARMTH * (entr(fillings) + entr(1 - fillings)).sum()
        self._known[charge, unpaired] = moments + step, coulomb
        by_atom = model.by_atom(moments + step)
        return Solution(float(energy), *by_atom, energies, occupations, vectors, model.overlap, model.atom_of)

    def _diagonalised(self, fock: Floats) -> tuple[Floats, Singles]:
        turned = self._orthogonaliser @ fock.astype(_SINGLE) @ self._orthogonaliser.T
        energies, mixing, failed = ssyevd(turned.T, overwrite_a=True, lower=True)
        if failed:
            raise NotConvergedError("the Hamiltonian could not be diagonalised")
        return energies.astype(float), self._orthogonaliser.T @ mixing

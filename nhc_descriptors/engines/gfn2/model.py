"""GFN2-xTB's terms at one geometry (Bannwarth, Ehlert and Grimme, J. Chem. Theory Comput. 2019, 15, 1652).

The electrons enter the energy through one vector of moments: each shell's charge, and then each atom's dipole and
traceless quadrupole. A potential is the derivative by these.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.gfn2.dispersion import Dispersion
from nhc_descriptors.engines.gfn2.integrals import AXES, multipole_integrals
from nhc_descriptors.engines.tight_binding.basis import constants, gathered, published, shells_of

_HARTREE_TO_EV = 27.21138505  # the value that the method was fitted with
_MOST_GAUSSIANS = 6
_TIMES_IN_TENSOR = np.array([1, 1, 1, 2, 2, 2])


class Model:
    """It is built from atomic numbers, and positions in bohr."""

    def __init__(self, numbers: Ints, x: Floats) -> None:
        self._numbers = numbers
        shells = [shells_of("gfn2", number) for number in numbers.tolist()]
        self._angular = np.array([shell.angular for own in shells for shell in own])
        self.first_shell = np.cumsum([0, *map(len, shells)])
        self.first_orbital = np.cumsum([0, *(2 * self._angular + 1)])
        self.atom_of_shell = np.repeat(np.arange(len(x)), np.diff(self.first_shell))
        self._shell_of = np.repeat(np.arange(len(self._angular)), 2 * self._angular + 1)
        self.atom_of = self.atom_of_shell[self._shell_of]
        self.neutral = self._own("refocc")
        gaussians = np.zeros((len(self._angular), 2, _MOST_GAUSSIANS))
        for row, shell in zip(gaussians, (shell for own in shells for shell in own), strict=True):
            row[:, : len(shell.exponents)] = shell.exponents, shell.coefficients
        self.overlap, self._integrals = multipole_integrals(
            x[self.atom_of_shell], self._angular, self.first_orbital, gaussians
        )

        distances, bonding = cdist(x, x), 4 / 3 * self._sums_of("covalent_radii")
        apart = distances + np.diag(np.full(len(x), np.inf))
        neighbours = (expit(10 * (bonding / apart - 1)) * expit(20 * ((bonding + 2) / apart - 1))).sum(axis=1)
        self._core = self._core_hamiltonian(distances, neighbours)
        self._dispersion = Dispersion(numbers, apart, bonding)
        #: The energy that does not depend on the electrons.
        self.constant = self._repulsion(apart) + self._dispersion.constant
        hardness = self._own("gam")[self.atom_of_shell] * self._own("lgam")
        #: The repulsion between unit charges in each two shells, in the gas phase.
        self.coulomb = 1 / np.hypot(self.by_shells(distances), 2 / np.add.outer(hardness, hardness))
        by_angular = np.array([published("gfn2")["thirdorder"]["shell"][letter] for letter in "spd"])
        self._third_order = self._own("gam3")[self.atom_of_shell] * by_angular[self._angular]
        self._couple_multipoles(x, apart, neighbours)

    def by_shells(self, by_atoms: Floats) -> Floats:
        return by_atoms[self.atom_of_shell][:, self.atom_of_shell]

    def by_atom(self, moments: Floats) -> tuple[Floats, Floats]:
        """Return each atom's charge, and its nine higher moments as a row."""
        count = len(self.neutral)
        return np.add.reduceat(moments[:count], self.first_shell[:-1]), moments[count:].reshape(-1, 9)

    def potential(self, moments: Floats, coulomb: Floats) -> tuple[float, Floats]:
        """Return the moments' energy and their potential. ``coulomb`` may include a solvent's reaction field."""
        own, (charges, higher) = moments[: len(self.neutral)], self.by_atom(moments)
        on_higher = (charges @ self._charge_multipole).reshape(-1, 9) + self._on_site * higher
        on_higher[:, :3] += (self._dipole_dipole @ higher[:, :3].ravel()).reshape(-1, 3)
        on_shells = coulomb @ own + (self._charge_multipole @ higher.ravel())[self.atom_of_shell]
        found = np.concatenate([on_shells, on_higher.ravel()])
        energy, on_atoms = self._dispersion.potential(charges)
        energy += 0.5 * found @ moments + self._third_order @ own**3 / 3
        found[: len(own)] += on_atoms[self.atom_of_shell] + self._third_order * own**2
        return float(energy), found

    def hardening(self, moments: Floats) -> Floats:
        """Return what each shell's charge adds to its repulsion with itself."""
        return 2 * self._third_order * moments[: len(self.neutral)]

    def fock(self, potential: Floats) -> Floats:
        on_higher = potential[len(self.neutral) :].reshape(-1, 9).astype(np.float32)
        half = self.overlap * potential[self._shell_of, None]
        half += np.vecmat(on_higher[self.atom_of], self._integrals)
        half *= 0.5
        return self._core - half - half.T

    def moments(self, density: Floats) -> Floats:
        populations = np.add.reduceat(np.vecdot(density, self.overlap), self.first_orbital[:-1])
        higher = np.add.reduceat(np.matvec(self._integrals, density), self.first_orbital[self.first_shell[:-1]])
        return np.concatenate([self.neutral - populations, -higher.ravel()])

    def _own(self, name: str) -> Floats:
        return gathered("gfn2", self._numbers, name)

    def _sums_of(self, name: str) -> Floats:
        radii = np.array(constants("xtb")[name])[self._numbers - 1] / BOHR
        return radii[:, None] + radii

    def _core_hamiltonian(self, distances: Floats, neighbours: Floats) -> Floats:
        general, pulls, slater = published("gfn2")["hamiltonian"]["xtb"], self._own("en"), self._own("slater")
        levels = (self._own("levels") - self._own("kcn") * neighbours[self.atom_of_shell]) / _HARTREE_TO_EV
        own = general["shell"]
        by_angular = np.array(
            [[own.get(a + b, own.get(b + a, (own[a + a] + own[b + b]) / 2)) for a in "spd"] for b in "spd"]
        )
        stretch = 1 + self._own("shpoly") * self.by_shells(np.sqrt(distances / self._sums_of("atomic_radii")))
        likeness = 2 * np.sqrt(np.outer(slater, slater)) / np.add.outer(slater, slater)
        factors = by_angular[self._angular][:, self._angular] * stretch * stretch.T * likeness ** general["wexp"]
        factors *= self.by_shells(1 + general["enscale"] * np.subtract.outer(pulls, pulls) ** 2)
        factors[self.atom_of_shell[:, None] == self.atom_of_shell] = 1.0
        factors *= np.add.outer(levels, levels) / 2
        return self.overlap * factors[self._shell_of][:, self._shell_of]

    def _repulsion(self, apart: Floats) -> float:
        general, charges, steepness = published("gfn2")["repulsion"]["effective"], self._own("zeff"), self._own("arep")
        powers = np.where(np.maximum.outer(self._numbers, self._numbers) > 2, general["kexp"], general["klight"])
        exponents = np.minimum(np.sqrt(np.outer(steepness, steepness)) * apart**powers, 100)
        return float(charges @ (np.exp(-exponents) / apart) @ charges / 2)

    def _couple_multipoles(self, x: Floats, apart: Floats, neighbours: Floats) -> None:
        general, least = published("gfn2")["multipole"]["damped"], self._own("mprad")
        crowding = expit(general["kexp"] * (neighbours - self._own("mpvcn") - general["shift"]))
        radii = least + (general["rmax"] - least) * crowding
        nearness, arms = np.add.outer(radii, radii) / 2 / apart, x[:, None] - x
        third, fifth = (1 / apart**3 / (1 + 6 * nearness ** general[key]) for key in ("dmp3", "dmp5"))
        products = arms[..., :, None] * arms[..., None, :] * (fifth / apart**2)[..., None, None]
        parts = [arms * third[..., None], products[..., *AXES] * _TIMES_IN_TENSOR]
        self._charge_multipole = np.concatenate(parts, axis=2).reshape(len(x), -1)
        blocks = fifth[..., None, None] * np.eye(3) - 3 * products
        self._dipole_dipole = blocks.transpose(0, 2, 1, 3).reshape(3 * len(x), -1)
        self._on_site = (
            2 * np.c_[np.outer(self._own("dkernel"), np.ones(3)), np.outer(self._own("qkernel"), _TIMES_IN_TENSOR)]
        )

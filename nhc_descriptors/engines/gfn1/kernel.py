"""The whole GFN1-xTB energy of one molecule, as a function of its geometry."""

import numpy as np
from ase.data import covalent_radii
from dftd3.interface import DispersionModel, RationalDampingParam

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.gfn1.integrals import electronic_gradient, matrices, pair_gradient, pair_terms
from nhc_descriptors.engines.gfn1.orbitals import NoClosedShellError, Orbitals
from nhc_descriptors.engines.gfn1.parameters import parameters_of
from nhc_descriptors.engines.tight_binding.basis import constants, gathered, published

_ACCEPTORS, _HALOGEN_REACH = (7, 8, 15, 16), 20.0  # atomic numbers; bohr


class Kernel:
    """It raises `NoClosedShellError` for an open shell or a small gap, which need fractional occupations."""

    def __init__(self, numbers: Ints, charge: int = 0) -> None:
        self._numbers, self._parameters = numbers, parameters_of(numbers)
        neutral, third_order, self._halogen = (gathered("gfn1", numbers, key) for key in ("refocc", "gam3", "xbond"))
        pairs, odd = divmod(round(neutral.sum()) - charge, 2)
        if odd or not 0 < pairs < self._parameters.first_orbital[-1]:
            raise NoClosedShellError("the electrons are odd in number, or leave no orbital empty")
        self._orbitals = Orbitals(
            self._parameters.first_shell, self._parameters.first_orbital, neutral, third_order, pairs
        )
        self._damping = RationalDampingParam(**published("gfn1")["dispersion"]["d3"])
        self._dispersion: DispersionModel | None = None

    def evaluate(self, x: Floats, tolerance: float = 1e-9) -> tuple[float, Floats]:
        """The energy, to within ``tolerance``, and its gradient, for positions in bohr as rows."""
        p = self._parameters
        repulsion, levels, pushes, counting = pair_terms(p, x)
        overlap, hamiltonian, coulomb = matrices(p, x, levels)
        solved = self._orbitals.solve(overlap, hamiltonian, coulomb, tolerance)
        gradient, by_level = electronic_gradient(
            p, x, levels, solved.potentials, overlap, solved.density, solved.weighted
        )
        gradient += pair_gradient(p, x, pushes, counting, by_level, coulomb, solved.charges)
        self._dispersion = self._dispersion or DispersionModel(self._numbers, x)
        self._dispersion.update(x)
        dispersion = self._dispersion.get_dispersion(self._damping, grad=True)
        energy = solved.energy + repulsion + float(dispersion["energy"]) + self._halogen_bonds(x, gradient)
        return energy, gradient + dispersion["gradient"]

    def _halogen_bonds(self, x: Floats, gradient: Floats) -> float:
        """The energy of the method's term for Br, I and At. Its gradient is added to ``gradient``."""
        total, shape, radii = 0.0, published("gfn1")["halogen"]["classical"], constants("xtb")["atomic_radii"]
        for halogen in np.flatnonzero(self._halogen):
            arms = x - x[halogen]
            lengths = np.linalg.norm(arms, axis=1)
            # tblite takes the nearest atom, so its energy jumps where a hydrogen comes closer than an iodide's metal.
            holder = np.argsort(lengths / (covalent_radii[self._numbers] + covalent_radii[self._numbers[halogen]]))[1]
            for acceptor in np.flatnonzero(np.isin(self._numbers, _ACCEPTORS) & (lengths < _HALOGEN_REACH)):
                ends = [acceptor, holder]
                units, r = arms[ends] / lengths[ends, None], lengths[acceptor]
                reach = shape["rscale"] * sum(radii[self._numbers[a] - 1] for a in (halogen, acceptor)) / BOHR
                sixth, cosine = (reach / r) ** 6, units[0] @ units[1]
                radial = self._halogen[halogen] * (sixth**2 - shape["damping"] * sixth) / (1 + sixth**2)
                by_sixth = (self._halogen[halogen] * (2 * sixth - shape["damping"]) - 2 * sixth * radial) / (
                    1 + sixth**2
                )
                straightness = (1 - cosine) / 2
                pulls = -3 * straightness**5 * radial * (units[::-1] - cosine * units) / lengths[ends, None]
                pulls[0] -= 6 * straightness**6 * by_sixth * sixth / r * units[0]
                np.add.at(gradient, [*ends, halogen], [*pulls, -pulls.sum(axis=0)])
                total += straightness**6 * radial
        return float(total)

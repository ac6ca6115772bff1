"""A functional on a grid. Each block of points meets only the basis functions that reach it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pyscf import dft
from pyscf.dft.gen_grid import BLKSIZE

from nhc_descriptors.core.arrays import Floats

#: libxc's names. TURBOMOLE builds BP86 on VWN, where most programs take Perdew and Zunger's correlation.
LIBXC_NAMES = {"bp86": "b88,p86vwn", "pbe": "pbe", "tpss": "tpss"}
_BLOCK = 16 * BLKSIZE
_FAINTEST = 1e-6  # of a function's value times the root of the point's weight


class Grid:
    """``filled`` always holds the occupied orbitals as columns, each times the root of its occupation."""

    def __init__(self, molecule: Any, level: int) -> None:
        self._molecule, self._integrator = molecule, dft.numint.NumInt()
        self.points = dft.Grids(molecule).set(level=level).build(with_non0tab=True)

    def energies(self, densities: Sequence[tuple[str, Floats]]) -> Floats:
        """Of several pairs of a functional and ``filled``, in one pass."""
        found = np.zeros(len(densities))
        for near, values, weights in self._blocks():
            found += [self._local(name, filled[near], values, weights)[0] for name, filled in densities]
        return found

    def potential(self, functional: str, filled: Floats) -> tuple[Floats, float]:
        """The matrix and the energy."""
        matrix, total = np.zeros((len(filled), len(filled))), 0.0
        for near, values, weights in self._blocks():
            energy, slopes = self._local(functional, filled[near], values, weights)
            # The energy is stationary in this matrix, so single precision, at twice the speed, is ample.
            single, slopes = values.astype(np.float32), slopes.astype(np.float32)
            slopes[0] /= 2
            half = single[0] @ np.einsum("kig,kg->ig", single, slopes[:4]).T
            for gradient in single[1:] if len(slopes) > 4 else ():
                half += gradient @ (gradient * (slopes[4] / 4)).T
            matrix[np.ix_(near, near)] += half
            total += energy
        return matrix + matrix.T, total

    def _blocks(self) -> Iterator[tuple[Any, Floats, Floats]]:
        """The functions that count, their values and gradients as (4, function, point), and the weights."""
        for values, _, weights, _ in self._integrator.block_loop(self._molecule, self.points, deriv=1, blksize=_BLOCK):
            values = values.transpose(0, 2, 1)
            near = np.flatnonzero((np.abs(values[0]) * np.sqrt(np.abs(weights))).max(axis=1) > _FAINTEST)
            if len(near):
                yield near, values.take(near, axis=1), weights

    def _local(self, functional: str, filled: Floats, values: Floats, weights: Floats) -> tuple[float, Any]:
        """A block's energy, and its derivatives by the density, its gradient and the kinetic energy density."""
        name = LIBXC_NAMES[functional]
        orbitals = filled.T @ values
        density = np.einsum("ig,kig->kg", orbitals[0], orbitals) * [[1], [2], [2], [2]]
        if dft.libxc.is_meta_gga(name):
            density = np.vstack([density, np.einsum("kig,kig->g", orbitals[1:], orbitals[1:]) / 2])
        per_electron, slopes = self._integrator.eval_xc_eff(name, density, deriv=1)[:2]
        return float(per_electron @ (density[0] * weights)), slopes * weights

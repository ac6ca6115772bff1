"""A functional on a grid. Each block of points meets only the basis functions that reach it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import njit
from pyscf import dft

from nhc_descriptors.core.arrays import Floats, Ints, Reals
from nhc_descriptors.engines.dft.grid_values import basis_values, blocks_of_points, shells_reaching
from nhc_descriptors.engines.dft.shells import shells_of

#: libxc's names. TURBOMOLE builds BP86 on VWN, where most programs take Perdew and Zunger's correlation.
LIBXC_NAMES = {"bp86": "b88,p86vwn", "pbe": "pbe", "tpss": "tpss"}
_THINNEST = 1e-8  # electrons per bohr³
_compiled = njit(cache=True, fastmath=True)

#: For each spin, or for both of a closed shell, the occupied orbitals as columns times the root of their occupation.
Filled = Sequence[Reals]


class Grid:
    """A function is left out where its value, times the root of the point's weight, is under ``faintest``."""

    def __init__(self, molecule: Any, level: int, faintest: float) -> None:
        self._shells, self._integrator = shells_of(molecule), dft.numint.NumInt()
        self._atoms, self._blocks = np.repeat(self._shells.atom, np.diff(self._shells.first_function)), []
        for points, weights in blocks_of_points(molecule, level):
            near = shells_reaching(self._shells, points, weights, faintest)
            if len(near):
                self._blocks.append((points, weights, near, self._shells.functions(near)))

    def energies(self, densities: Sequence[tuple[str, Filled]]) -> Floats:
        """The energies of several pairs of a functional and its orbitals, in one pass."""
        found, singles = np.zeros(len(densities)), [(name, _single(filled)) for name, filled in densities]
        for near, values, weights in self._values():
            found += [self._local(name, filled, near, values, weights)[0] for name, filled in singles]
        return found

    def potential(self, functional: str, filled: Filled) -> Floats:
        """Return the potential's matrix for each spin."""
        matrices, filled = np.zeros((len(filled), len(self._atoms), len(self._atoms))), _single(filled)
        for near, values, weights in self._values():
            for matrix, own in zip(matrices, self._local(functional, filled, near, values, weights)[1], strict=True):
                weighted = _half_of_potential(values, own).reshape(len(near), -1)
                _add_block(matrix, near, values.reshape(len(near), -1)[:, : weighted.shape[1]] @ weighted.T)
        return matrices + matrices.transpose(0, 2, 1)

    def action(self, functional: str, filled: Filled) -> list[Floats]:
        """Return each spin's matrix times its orbitals. That takes a fraction of the time of the whole matrix."""
        products, filled = [np.zeros(spin.shape) for spin in filled], _single(filled)
        for near, values, weights in self._values():
            _, slopes, orbitals = self._local(functional, filled, near, values, weights)
            for product, own, each in zip(products, slopes, orbitals, strict=True):
                response = _response(each, own).reshape(len(each), 4 * len(weights))
                product[near] += values.reshape(len(near), -1) @ response.T
        return products

    def gradient(self, functional: str, filled: Filled) -> tuple[Floats, float]:
        """The gradient by the atoms' positions, with the points held still, and the energy."""
        by_function, total, filled = np.zeros((len(self._atoms), 3)), 0.0, _single(filled)
        for near, values, weights in self._values(with_curvature=True):
            energy, slopes, orbitals = self._local(functional, filled, near, values, weights)
            total += energy
            for coefficients, own, each in zip(filled, slopes, orbitals, strict=True):
                response = coefficients[near] @ _response(each, own).reshape(len(each), 4 * len(weights))
                by_function[near] -= 2 * _pull(values, response.reshape(len(near), 4, -1))
        return np.stack([np.bincount(self._atoms, along) for along in by_function.T], axis=1), total

    def _values(self, with_curvature: bool = False) -> Iterator[tuple[Ints, Reals, Reals]]:
        for points, weights, shells, functions in self._blocks:
            yield functions, basis_values(self._shells, shells, points, with_curvature), weights

    def _local(
        self, functional: str, filled: Filled, near: Ints, values: Reals, weights: Reals
    ) -> tuple[float, Reals, list[Reals]]:
        """A block's energy, its derivatives by each spin's density terms, and the orbitals with their slopes."""
        name, flat = LIBXC_NAMES[functional], values.reshape(len(near), -1)[:, : 4 * len(weights)]
        orbitals: list[Reals] = [(spin[near].T @ flat).reshape(-1, 4, len(weights)) for spin in filled]
        is_meta = functional == "tpss"
        density = np.array([_density(each)[: 4 + is_meta] for each in orbitals], dtype=float)
        total = density[:, 0].sum(axis=0)
        dense, slopes = total > _THINNEST, np.zeros(density.shape, np.float32)
        if not dense.any():
            return 0.0, slopes, orbitals
        terms = np.ascontiguousarray((density if len(filled) > 1 else density[0])[..., dense])
        per_electron, found = self._integrator.eval_xc_eff(name, terms, 1, xctype="MGGA" if is_meta else "GGA")[:2]
        slopes[..., dense] = found * weights[dense]
        return float(per_electron @ (total * weights)[dense]), slopes, orbitals


def _single(filled: Filled) -> Filled:
    return [np.ascontiguousarray(spin, np.float32) for spin in filled]


@_compiled
def _density(orbitals: Reals) -> Reals:
    """The density, its gradient, and the kinetic energy density, as rows."""
    found = np.zeros((5, orbitals.shape[2]), np.float32)
    for n in range(len(orbitals)):
        for g in range(orbitals.shape[2]):
            found[0, g] += orbitals[n, 0, g] * orbitals[n, 0, g]
        for axis in range(1, 4):
            for g in range(orbitals.shape[2]):
                found[axis, g] += np.float32(2) * orbitals[n, 0, g] * orbitals[n, axis, g]
                found[4, g] += np.float32(0.5) * orbitals[n, axis, g] * orbitals[n, axis, g]
    return found


@_compiled
def _half_of_potential(values: Reals, slopes: Reals) -> Reals:
    """What the functions are multiplied with, to give the matrix when its transpose is added."""
    found = np.empty((len(values), 4 if len(slopes) > 4 else 1, values.shape[2]), np.float32)
    for n in range(len(values)):
        for g in range(values.shape[2]):
            along = slopes[1, g] * values[n, 1, g] + slopes[2, g] * values[n, 2, g] + slopes[3, g] * values[n, 3, g]
            found[n, 0, g] = np.float32(0.5) * slopes[0, g] * values[n, 0, g] + along
        for axis in range(1, found.shape[1]):
            for g in range(values.shape[2]):
                found[n, axis, g] = np.float32(0.25) * slopes[4, g] * values[n, axis, g]
    return found


@_compiled
def _add_block(matrix: Reals, near: Ints, block: Reals) -> None:
    for m in range(len(near)):
        for n in range(len(near)):
            matrix[near[m], near[n]] += block[m, n]


@_compiled
def _response(orbitals: Reals, slopes: Reals) -> Reals:
    """Half the energy's derivatives by each orbital's value and slopes."""
    found = np.empty_like(orbitals)
    kinetic = np.float32(0.5) * slopes[4] if len(slopes) > 4 else np.zeros_like(slopes[0])
    for n in range(len(orbitals)):
        for g in range(orbitals.shape[2]):
            found[n, 0, g] = slopes[0, g] * orbitals[n, 0, g]
        for axis in range(1, 4):
            for g in range(orbitals.shape[2]):
                found[n, 0, g] += slopes[axis, g] * orbitals[n, axis, g]
            for g in range(orbitals.shape[2]):
                found[n, axis, g] = slopes[axis, g] * orbitals[n, 0, g] + kinetic[g] * orbitals[n, axis, g]
    return found


@_compiled
def _pull(values: Reals, response: Reals) -> Reals:
    """For each function and axis, the sum of the response times the derivatives of the function's slope."""
    found = np.empty((len(values), 3))
    for n in range(len(values)):
        for axis, (x, y, z) in enumerate(((4, 5, 6), (5, 7, 8), (6, 8, 9))):
            total = np.float32(0)
            for g in range(values.shape[2]):
                total += response[n, 0, g] * values[n, 1 + axis, g] + response[n, 1, g] * values[n, x, g]
                total += response[n, 2, g] * values[n, y, g] + response[n, 3, g] * values[n, z, g]
            found[n, axis] = total
    return found

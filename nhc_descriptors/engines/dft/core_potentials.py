"""Effective core potentials, integrated on spheres about their atoms. They reach only a few bohr, so this is quick."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.integrate import lebedev_rule

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.engines.dft.grid_values import basis_values, shells_reaching
from nhc_descriptors.engines.dft.shells import POWERS, harmonics, shells_of

_SPHERES, _ANGULAR_ORDER = 64, 29
_FAINTEST_EXPONENT, _FAINTEST_FUNCTION = 21.0, 1e-7


def core_matrix(molecule: Any) -> Floats:
    matrix = np.zeros((molecule.nao, molecule.nao))
    for _, near, values, weights in _spheres(molecule):
        matrix[np.ix_(near, near)] += (values[:, 0] * weights) @ values[:, 0].T
    return matrix


def core_gradient(molecule: Any, density: Floats) -> Floats:
    gradient, shells = np.zeros((molecule.natm, 3)), shells_of(molecule)
    owners = np.repeat(shells.atom, np.diff(shells.first_function))
    for atom, near, values, weights in _spheres(molecule):
        pulls = 2 * np.einsum("mag,mg->ma", values[:, 1:], density[np.ix_(near, near)] @ (values[:, 0] * weights))
        np.subtract.at(gradient, owners[near], pulls)
        gradient[atom] += pulls.sum(axis=0)
    return gradient


def _spheres(molecule: Any) -> Iterator[tuple[int, Ints, Floats, Floats]]:
    """For each sphere: its atom, the functions on it, their values and slopes, and the potential's weights.

    The values are taken at each point, for the local potential, and then projected on each harmonic.
    """
    shells, (directions, areas) = shells_of(molecule), lebedev_rule(_ANGULAR_ORDER)
    on_sphere = harmonics() @ np.prod(directions ** POWERS[: harmonics().shape[1], :, None], axis=1)
    nodes, widths = np.polynomial.legendre.leggauss(_SPHERES)
    for atom in filter(molecule.atom_nelec_core, range(molecule.natm)):
        terms = [
            (angular, power - 2, *term[:2])
            for angular, by_power in molecule._ecp[molecule.atom_symbol(atom)][1]
            for power, each in enumerate(by_power)
            for term in each
        ]
        angular, powers, exponents, heights = np.array(terms).T
        reach, degrees = np.sqrt(_FAINTEST_EXPONENT / exponents.min()), np.arange(int(angular.max()) + 1)
        projector = (on_sphere[: len(degrees) ** 2] * areas).T
        for node, width in zip((nodes + 1) / 2, widths, strict=True):
            radius = reach * node**2
            parts = reach * node * width * radius ** (2 + powers) * heights * np.exp(-exponents * radius**2)
            local, *by_degree = np.bincount(angular.astype(int) + 1, parts)
            weights = np.r_[local * areas, np.repeat(by_degree, 2 * degrees + 1)]
            points = np.ascontiguousarray(shells.centres[atom, :, None] + radius * directions)
            near = shells_reaching(shells, points, weights, _FAINTEST_FUNCTION)
            if len(near):
                values = basis_values(shells, near, points).astype(float)
                projected = (values.reshape(-1, len(areas)) @ projector).reshape(len(values), 4, -1)
                yield atom, shells.functions(near), np.concatenate([values, projected], axis=2), weights

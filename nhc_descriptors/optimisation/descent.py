"""L-BFGS in internal coordinates, preconditioned by their force constants. It serves any energy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.optimisation.internals import Internals, Tangent

#: Flat positions in bohr to the energy and its flat gradient.
Surface = Callable[[Floats], tuple[float, Floats]]

_MEMORY = 30
_LONGEST_STEP = 0.6  # bohr or radians, in any one coordinate
_SHORTEST_STEP, _WILD_STEP = 1e-3, 1.5
_CONVERGED_GRADIENT = 1e-3  # hartree/bohr, as in xtb
_ENERGY_NOISE = 2e-4  # hartree


@dataclass(frozen=True, eq=False)
class Point:
    """Where a descent stands. ``gain`` is the energy that it still expects to lose."""

    x: Floats
    energy: float
    gradient_norm: float
    gain: float

    @property
    def positions(self) -> Floats:
        """The positions in Å, as rows."""
        return self.x.reshape(-1, 3) * BOHR

    def has_converged(self, gain: float) -> bool:
        return self.gain < gain and self.gradient_norm < _CONVERGED_GRADIENT


def descend(surface: Surface, x: Floats, internals: Internals) -> Iterator[Point]:
    """Yield the best point so far after each gradient, without end: the caller says when it has converged."""
    steps, changes = np.zeros((2, _MEMORY, len(internals.terms)))
    stored, longest = 0, _LONGEST_STEP
    energy, gradient = surface(x)
    tangent = internals.at(x)
    slope = tangent.internal_gradient(gradient)
    while True:
        reduced, shares = _unwind(slope, steps, changes, stored)
        guess = tangent.internal_step(tangent.model_step(tangent.cartesian_gradient(reduced)))
        step = -_rewind(guess, shares, steps, changes, stored)
        yield Point(tangent.x, energy, float(np.sqrt(gradient @ gradient)), -0.5 * float(step @ slope))

        length = np.abs(step[internals.shaping]).max()
        trial, taken = _moved(tangent, step if length < longest else step * (longest / length))
        trial_energy, trial_gradient = surface(trial.x)
        trial_slope = trial.internal_gradient(trial_gradient)
        change = trial_slope - slope
        curvature = taken @ change
        if curvature > 1e-14:
            steps[stored % _MEMORY], changes[stored % _MEMORY] = taken, change
            steps[stored % _MEMORY] /= np.sqrt(curvature)
            changes[stored % _MEMORY] /= np.sqrt(curvature)
            stored += 1
        # A loose SCF blurs small energy changes; the slopes at the two ends still tell downhill from up.
        downhill = taken @ (slope + trial_slope) < 0
        if trial_energy < energy + (_ENERGY_NOISE if downhill else 0.0):
            tangent, energy, gradient, slope = trial, trial_energy, trial_gradient, trial_slope
            longest = min(_LONGEST_STEP, 2 * longest)
        else:
            was_cut, longest = length > longest, 0.4 * min(longest, length)
            if was_cut and longest < _SHORTEST_STEP:  # the memory misleads, so start afresh
                stored, longest = 0, _LONGEST_STEP / 5
                energy, gradient = surface(tangent.x)
                slope = tangent.internal_gradient(gradient)


def _moved(tangent: Tangent, step: Floats) -> tuple[Tangent, Floats]:
    """Return where a step leads, and the step as taken. One that would tear the molecule apart is shortened."""
    internals = tangent.internals
    trial = internals.at(tangent.follow(step))
    taken = internals.difference(trial.values, tangent.values)
    return _moved(tangent, step / 2) if np.abs(taken[internals.shaping]).max() > _WILD_STEP else (trial, taken)


@njit(cache=True, fastmath=True)
def _unwind(slope: Floats, steps: Floats, changes: Floats, stored: int) -> tuple[Floats, Floats]:
    """First half of the L-BFGS recursion. Each stored pair is scaled so that its product is 1."""
    reduced, shares = slope.copy(), np.zeros(len(steps))
    for age in range(min(stored, len(steps))):
        n = (stored - 1 - age) % len(steps)
        share = 0.0
        for i in range(len(slope)):
            share += steps[n, i] * reduced[i]
        for i in range(len(slope)):
            reduced[i] -= share * changes[n, i]
        shares[n] = share
    return reduced, shares


@njit(cache=True, fastmath=True)
def _rewind(guess: Floats, shares: Floats, steps: Floats, changes: Floats, stored: int) -> Floats:
    for count in range(max(0, stored - len(steps)), stored):
        n = count % len(steps)
        share = shares[n]
        for i in range(len(guess)):
            share -= changes[n, i] * guess[i]
        for i in range(len(guess)):
            guess[i] += share * steps[n, i]
    return guess

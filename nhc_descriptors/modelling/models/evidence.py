"""How strongly the responses speak for each descriptor, alone or in a pair.

Each figure is a log Bayes factor against pure noise, with every condition's mean and scale integrated out.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.modelling.models.scaling import varying

#: Shares of the variance that are signal.
SINGLE_SIGNALS = (0.4, 0.8, 0.97)
PAIR_SIGNALS = (0.8, 0.97)
_LEADERS = 16
_NEGLIGIBLE = 1e-12


class Responses(NamedTuple):
    """The responses that vary, as centred columns of length one, and what each is ``worth``.

    Conditions that go together repeat one another's evidence, so each counts for less than one.
    """

    unit: Floats
    worth: float

    @classmethod
    def of(cls, y: Floats) -> Self:
        filled = np.where(np.isnan(y), np.nanmean(y, axis=0), y)
        centred = (filled - filled.mean(axis=0))[:, varying(filled)]
        unit = centred / np.linalg.norm(centred, axis=0)
        return cls(unit, unit.shape[1] / max(float(((unit @ unit.T) ** 2).sum()), 1.0))


class Weighing(NamedTuple):
    """Posterior weights by shape and descriptor, and the evidence for all these candidates together."""

    weights: Floats
    evidence: float


@cache
def _contrasts(count: int) -> Floats:
    """Orthonormal columns that each add up to zero."""
    return np.linalg.qr(np.ones((count, 1)), mode="complete").Q[:, 1:]


def spectrum(kernel: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of a kernel, less the direction of the mean."""
    contrasts = _contrasts(len(kernel))
    values, vectors = np.linalg.eigh(contrasts.T @ kernel @ contrasts)
    return np.maximum(values, 0), contrasts @ vectors


def normalised(logs: Floats) -> tuple[Floats, float]:
    """Weights that add up to one, and the logarithm of the mean of the exponentials."""
    weights = np.exp(logs - logs.max())
    shares = weights / weights.sum()
    return np.where(shares > _NEGLIGIBLE, shares, 0), float(logs.max() + np.log(weights.mean()))


class Singles:
    """The processes that give half of their signal to a base kernel, and half to one descriptor's shape."""

    def __init__(self, base: Floats, shapes: list[Floats]) -> None:
        values, self._vectors = spectrum(base)
        self._whitened = []
        for shape in shapes:
            rotated = self._vectors.T @ shape
            for signal in SINGLE_SIGNALS:
                spread = np.sqrt(signal / 2 * values + 1 - signal)[:, None]
                curves, volume = _orthogonalised(rotated * (np.sqrt(signal / 2) / spread))
                self._whitened.append((spread, curves, volume + np.log(spread).sum()))

    def log_factors(self, responses: Responses, orders: Sequence[Ints]) -> Floats:
        """By order of the responses, shape, signal and descriptor. All orders share one pass over the curves."""
        rotated, factors = self._vectors.T @ np.hstack([responses.unit[order] for order in orders]), []
        conditions = responses.unit.shape[1]
        for spread, curves, volume in self._whitened:
            white = rotated / spread
            along = white.T @ curves
            unexplained = (white**2).sum(axis=0)[:, None] - np.einsum("bcp,bcp->cp", along, along)
            logs = np.log(unexplained).reshape(len(orders), conditions, len(volume)).sum(axis=1)
            factors.append(-len(white) / 2 * logs - conditions * volume)
        return responses.worth * np.stack(factors, axis=1).reshape(len(orders), -1, len(SINGLE_SIGNALS), len(volume))

    def weigh_each(self, responses: Responses, orders: Sequence[Ints]) -> list[Weighing]:
        found = map(normalised, self.log_factors(responses, orders))
        return [Weighing(chances.sum(axis=1), evidence) for chances, evidence in found]

    def weigh(self, responses: Responses) -> Weighing:
        return self.weigh_each(responses, [np.arange(len(responses.unit))])[0]


def _orthogonalised(curves: Floats) -> tuple[Floats, Floats]:
    """For each descriptor's curves B, with L the Cholesky factor of I + B'B: B / L', in place, and log det L."""
    volume = np.zeros(curves.shape[2])
    for n, curve in enumerate(curves):
        links = np.einsum("bip,ip->bp", curves[:n], curve)
        pivot = np.sqrt(1 + np.einsum("ip,ip->p", curve, curve) - (links**2).sum(axis=0))
        curve -= np.einsum("bp,bip->ip", links, curves[:n])
        curve /= pivot
        volume += np.log(pivot)
    return curves, volume


class Pairs:
    """The processes that share their signal between two descriptors' lines, neither of which need stand out alone."""

    def __init__(self, lines: Floats) -> None:
        self._unit = (lines - lines.mean(axis=0)) / np.sqrt(len(lines) - 1)

    def log_factors(self, responses: Responses, firsts: list[int]) -> Floats:
        """By first descriptor, signal and second descriptor."""
        links, free = responses.unit.T @ self._unit, len(self._unit) - 1
        factors = np.empty((len(firsts), len(PAIR_SIGNALS), links.shape[1]))
        for n, (first, r) in enumerate(zip(firsts, self._unit[:, firsts].T @ self._unit, strict=True)):
            for m, signal in enumerate(PAIR_SIGNALS):
                ridge, own = 2 * (1 - signal) / (signal * free), links[:, [first]]
                second = 1 + ridge - r**2 / (1 + ridge)
                unexplained = 1 - own**2 / (1 + ridge) - (links - own / (1 + ridge) * r) ** 2 / second
                volume = np.log((1 + ridge) * second / ridge**2)
                factors[n, m] = -(free * np.log(unexplained).sum(axis=0) + len(links) * volume) / 2
        return responses.worth * factors

    def weigh(self, responses: Responses, alone: Weighing) -> Weighing:
        """Over the pairs with a descriptor that leads ``alone``. All others count as having no evidence."""
        size = self._unit.shape[1]
        if size == 1:
            return alone
        firsts = np.argsort(-alone.weights.sum(axis=0), kind="stable")[:_LEADERS].tolist()
        factors = self.log_factors(responses, firsts)
        for n, first in enumerate(firsts):
            factors[n:, :, first] = -np.inf  # each pair once
        chances, mean = normalised(factors)
        weights = np.zeros_like(alone.weights)
        weights[0] = chances.sum(axis=(0, 1)) / 2
        weights[0, firsts] += chances.sum(axis=(1, 2)) / 2
        return Weighing(weights, mean + np.log(2 * len(firsts) / (size - 1)))

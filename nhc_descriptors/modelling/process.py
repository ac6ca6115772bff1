"""The recommended model: a Gaussian process whose descriptor weights all conditions share.

Nothing is picked. Descriptors, noise levels and the baseline itself are averaged by their marginal likelihood, with
each condition's mean and scale integrated out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.modelling.baselines import blended_baseline
from nhc_descriptors.modelling.kernels import Kernels
from nhc_descriptors.modelling.scaling import varying

#: Shares of the variance that are signal: while descriptors are weighed, and in the final average.
_WEIGHING_SIGNALS = (0.4, 0.8, 0.97)
_SIGNALS = (0.25, 0.5, 0.75, 0.9, 0.97, 0.995)
#: Shares of the signal that go to the overall kernel: while a second descriptor is weighed, and in the final average.
_SECOND_OVERALL = 0.3
_OVERALLS = (0.02, 0.25, 0.5, 0.75)
_NEGLIGIBLE = 1e-12
_CHUNK = 256


@dataclass(frozen=True, eq=False)
class ProcessFit:
    """A prediction is ``offset`` plus each kernel times its duals (training ligands by conditions)."""

    #: The posterior probability that descriptors matter at all. The baseline has the rest.
    belief: float
    weights: Floats
    overall_share: float
    overall_duals: Floats
    weighted_duals: Floats
    offset: Floats

    def predict(self, z: Floats, kernels: Kernels) -> Floats:
        parts = [
            kernels.overall(part) @ self.overall_duals + kernels.weighted(part, self.weights) @ self.weighted_duals
            for part in np.split(z, range(_CHUNK, len(z), _CHUNK))
        ]
        return self.offset + np.concatenate(parts)

    def reliance(self, descriptors: int) -> Floats:
        """Each descriptor's share in the model, as one row that serves all conditions."""
        return self.overall_share / descriptors + (1 - self.overall_share) * self.weights.sum(axis=0, keepdims=True)


@cache
def _contrasts(count: int) -> Floats:
    """Orthonormal columns that each add up to zero."""
    return np.linalg.qr(np.ones((count, 1)), mode="complete").Q[:, 1:]


def _spectrum(kernel: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of a kernel, less the direction of the mean."""
    contrasts = _contrasts(len(kernel))
    values, vectors = np.linalg.eigh(contrasts.T @ kernel @ contrasts)
    return np.maximum(values, 0), contrasts @ vectors


def _normalised(logs: Floats) -> tuple[Floats, float]:
    """Weights that add up to one, and the logarithm of the mean of the exponentials."""
    weights = np.exp(logs - logs.max())
    return weights / weights.sum(), float(logs.max() + np.log(weights.mean()))


def _unit_responses(y: Floats) -> tuple[Floats, float]:
    """The responses that vary, as centred columns of length one, and what each counts for.

    Conditions that go together repeat one another's evidence, so each counts for less than one.
    """
    centred = np.nan_to_num(y - np.nanmean(y, axis=0))
    centred = centred[:, varying(np.where(np.isnan(y), np.nanmean(y, axis=0), y))]
    unit = centred / np.linalg.norm(centred, axis=0)
    return unit, unit.shape[1] / max(float(((unit @ unit.T) ** 2).sum()), 1.0)


class _Candidates:
    """The processes that give half of their signal to a base kernel, and half to one descriptor's shape."""

    def __init__(self, base: Floats, shapes: list[Floats]) -> None:
        values, self._vectors = _spectrum(base)
        self._whitened = []
        for shape in shapes:
            rotated = self._vectors.T @ shape
            for signal in _WEIGHING_SIGNALS:
                spread = np.sqrt(signal / 2 * values + 1 - signal)[:, None]
                curves, volume = _orthogonalised(rotated * (np.sqrt(signal / 2) / spread))
                self._whitened.append((spread, curves, volume + np.log(spread).sum()))

    def log_factors(self, unit: Floats, worth: float) -> Floats:
        """How much likelier the responses are than under noise alone, by shape, signal and descriptor."""
        rotated, factors = self._vectors.T @ unit, []
        for spread, curves, volume in self._whitened:
            white = rotated / spread
            along = white.T @ curves
            unexplained = (white**2).sum(axis=0)[:, None] - np.einsum("bcp,bcp->cp", along, along)
            factors.append(-len(white) / 2 * np.log(unexplained).sum(axis=0) - unit.shape[1] * volume)
        return worth * np.array(factors).reshape(-1, len(_WEIGHING_SIGNALS), len(factors[0]))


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


class Process:
    """Some ligands' descriptors, ready to be fitted to responses."""

    def __init__(self, z: Floats) -> None:
        self._z = z
        self.kernels = Kernels(z)
        self._overall = self.kernels.overall(z)

    def fit(self, y: Floats) -> tuple[ProcessFit, Floats]:
        """The model, and its leave-one-out predictions at the fitted weights."""
        unit, worth = _unit_responses(y)
        first, evidence = self._weigh(self._overall, unit, worth)
        # Weighing again beside the first winners finds the partner of a pair.
        base = _SECOND_OVERALL * self._overall + (1 - _SECOND_OVERALL) * self.kernels.weighted(self._z, first)
        weights = (first + self._weigh(base, unit, worth)[0]) / 2
        belief = float(np.exp(-np.logaddexp(0, -evidence)))

        weighted = self.kernels.weighted(self._z, weights)
        logs, duals, residuals = _solve(self._overall, weighted, y)
        chances, _ = _normalised(worth * logs)
        overall, signal = np.array(list(product(_OVERALLS, _SIGNALS))).T
        overall_duals = np.tensordot(belief * chances * signal * overall, duals, 1)
        weighted_duals = np.tensordot(belief * chances * signal * (1 - overall), duals, 1)
        fitted = self._overall @ overall_duals + weighted @ weighted_duals
        baseline, baseline_out = blended_baseline(y)
        offset = np.nanmean(belief * y - fitted, axis=0) + (1 - belief) * baseline
        left_out = belief * (y - np.tensordot(chances, residuals, 1)) + (1 - belief) * baseline_out
        return ProcessFit(belief, weights, float(chances @ overall), overall_duals, weighted_duals, offset), left_out

    def scorer(self, y: Floats) -> Callable[[Sequence[Ints]], Floats]:
        """A function that gives, for each order of the responses, minus the log evidence that descriptors matter."""
        unit, worth = _unit_responses(y)
        candidates = _Candidates(self._overall, self.kernels.shapes)
        return lambda orders: -np.array([_normalised(candidates.log_factors(unit[o], worth))[1] for o in orders])

    def _weigh(self, base: Floats, unit: Floats, worth: float) -> tuple[Floats, float]:
        chances, evidence = _normalised(_Candidates(base, self.kernels.shapes).log_factors(unit, worth))
        return np.where(chances > _NEGLIGIBLE, chances, 0).sum(axis=1), evidence


def _solve(overall: Floats, weighted: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Each mixture's log likelihood, duals and leave-one-out residuals. A condition uses only its measured ligands."""
    logs = np.zeros((len(_OVERALLS), len(_SIGNALS)))
    duals, residuals = np.zeros((2, *logs.shape, *y.shape))
    signals = np.array(_SIGNALS)[:, None]
    patterns, pattern_of = np.unique(np.isfinite(y), axis=1, return_inverse=True)
    for n, seen in enumerate(patterns.T):
        rows, columns = np.ix_(seen, pattern_of.ravel() == n)
        part = y[rows, columns]
        for m, share in enumerate(_OVERALLS):
            values, vectors = _spectrum((share * overall + (1 - share) * weighted)[rows, rows.T])
            variances = signals * values + 1 - signals
            rotated = vectors.T @ (part - part.mean(axis=0))
            solved = vectors @ (rotated / variances[:, :, None])
            duals[m][:, rows, columns] = solved
            residuals[m][:, rows, columns] = solved / (1 / variances @ (vectors**2).T)[:, :, None]
            misfit = np.log(1 / variances @ rotated[:, varying(part)] ** 2)
            logs[m] -= (len(values) * misfit + np.log(variances).sum(axis=1, keepdims=True)).sum(axis=1) / 2
    return logs.ravel(), duals.reshape(-1, *y.shape), residuals.reshape(-1, *y.shape)

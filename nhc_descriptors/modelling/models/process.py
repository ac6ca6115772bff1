"""The recommended model: a Gaussian process whose descriptor weights all conditions share.

Nothing is picked. Descriptors, pairs, noise levels and the baseline itself are averaged by their marginal likelihood.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.modelling.models.baselines import blended_baseline
from nhc_descriptors.modelling.models.evidence import Pairs, Responses, Singles, Weighing, normalised, spectrum
from nhc_descriptors.modelling.models.kernels import Kernels
from nhc_descriptors.modelling.models.scaling import varying

#: Shares of the variance that are signal.
_SIGNALS = (0.25, 0.5, 0.75, 0.9, 0.97, 0.995)
#: Shares of the signal that go to the overall kernel: while a second descriptor is weighed, and in the final average.
_SECOND_OVERALL = 0.3
_OVERALLS = (0.02, 0.25, 0.5, 0.75)
_CHUNK = 32  # ligands, whose curves then stay in the cache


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


class Process:
    """Some ligands' descriptors, ready to be fitted to responses."""

    def __init__(self, z: Floats) -> None:
        self._z = z
        self.kernels = Kernels(z)
        self._overall = self.kernels.overall(z)
        self._pairs = Pairs(self.kernels.shapes[0][0])

    def fit(self, y: Floats) -> tuple[ProcessFit, Floats]:
        """The model, and its leave-one-out predictions at the fitted weights."""
        responses = Responses.of(y)
        alone = Singles(self._overall, self.kernels.shapes).weigh(responses)
        paired = self._pairs.weigh(responses, alone)
        # Weighing again beside the first winners finds what they leave unexplained.
        base = _SECOND_OVERALL * self._overall + (1 - _SECOND_OVERALL) * self.kernels.weighted(self._z, alone.weights)
        second = Singles(base, self.kernels.shapes).weigh(responses)
        shares, evidence = normalised(np.array([alone.evidence, paired.evidence]))
        weights = shares[0] * (alone.weights + second.weights) / 2 + shares[1] * paired.weights
        belief = float(np.exp(-np.logaddexp(0, -evidence)))

        weighted = self.kernels.weighted(self._z, weights)
        logs, duals, residuals = _solve(self._overall, weighted, y)
        chances, _ = normalised(responses.worth * logs)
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
        responses, singles = Responses.of(y), Singles(self._overall, self.kernels.shapes)

        def score(order: Ints, alone: Weighing) -> float:
            shuffled = responses._replace(unit=responses.unit[order])
            return -float(np.logaddexp(alone.evidence, self._pairs.weigh(shuffled, alone).evidence))

        return lambda orders: np.array([*map(score, orders, singles.weigh_each(responses, orders), strict=True)])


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
            values, vectors = spectrum((share * overall + (1 - share) * weighted)[rows, rows.T])
            variances = signals * values + 1 - signals
            rotated = vectors.T @ (part - part.mean(axis=0))
            solved = vectors @ (rotated / variances[:, :, None])
            duals[m][:, rows, columns] = solved
            residuals[m][:, rows, columns] = solved / (1 / variances @ (vectors**2).T)[:, :, None]
            misfit = np.log(1 / variances @ rotated[:, varying(part)] ** 2)
            logs[m] -= (len(values) * misfit + np.log(variances).sum(axis=1, keepdims=True)).sum(axis=1) / 2
    return logs.ravel(), duals.reshape(-1, *y.shape), residuals.reshape(-1, *y.shape)

"""Ridge regression with its alpha tuned by leave-one-out, in closed form."""

from dataclasses import dataclass

import numpy as np

from nhc_descriptors.core.arrays import Floats

ALPHAS = np.logspace(-3, 3, 25)


@dataclass(frozen=True, eq=False)
class Ridge:
    """``left_out`` holds each response's leave-one-out prediction, and a gap where the response has one."""

    alpha: float
    intercept: float
    coefficients: Floats
    left_out: Floats


class RidgePath:
    """Ridge on one table of features, at every alpha."""

    def __init__(self, x: Floats) -> None:
        self._centre = x.mean(axis=0)
        self._u, self._s, self._vt = np.linalg.svd(x - self._centre, full_matrices=False)
        self._kept = self._s**2 / (self._s**2 + ALPHAS[:, None])
        self._leverages = 1 / len(x) + self._kept @ (self._u**2).T

    def errors(self, y: Floats) -> Floats:
        """Leave-one-out errors by alpha, ligand and column of ``y``."""
        y = y - y.mean(axis=0)
        return (y - self._u @ (self._kept[:, :, None] * (self._u.T @ y))) / (1 - self._leverages[:, :, None])

    def coefficients(self, y: Floats, alpha: float) -> tuple[float, Floats]:
        slopes = self._vt.T @ (self._s / (self._s**2 + alpha) * (self._u.T @ (y - y.mean())))
        return float(y.mean() - self._centre @ slopes), slopes


def tuned_ridge(x: Floats, y: Floats) -> Ridge:
    """The alpha with the least squared leave-one-out error, as scikit-learn's ``RidgeCV`` chooses it."""
    seen = np.isfinite(y)
    path = RidgePath(x[seen])
    errors = path.errors(y[seen, None])[:, :, 0]
    best = np.argmin((errors**2).sum(axis=1))
    left_out = y.copy()
    left_out[seen] -= errors[best]
    return Ridge(float(ALPHAS[best]), *path.coefficients(y[seen], ALPHAS[best]), left_out)

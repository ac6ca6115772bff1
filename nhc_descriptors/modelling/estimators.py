"""The pruner and the models as scikit-learn estimators. ``y`` may have a column for each condition, and gaps."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nhc_descriptors.core.arrays import Floats, Mask
from nhc_descriptors.modelling.models.pairs import PairSearch
from nhc_descriptors.modelling.models.process import Process
from nhc_descriptors.modelling.models.pruning import representatives
from nhc_descriptors.modelling.models.scaling import Scaler
from nhc_descriptors.modelling.settings import Settings
from nhc_descriptors.modelling.validation import bounds_of

_WITH_GAPS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
_FEWEST = 4


class _AllowsGaps:
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class CorrelationPruner(_AllowsGaps, SelectorMixin, BaseEstimator):
    """A scikit-learn selector that drops constant, often empty and correlated columns.

    After a fit, ``stands_for_`` gives each column's representative, or -1 for one that cannot be used.

    Args:
        threshold: A column is dropped if its |r| with an earlier kept one is above this.

    Example:
        >>> x = np.random.default_rng(0).normal(size=(20, 5))
        >>> nhc.CorrelationPruner().fit_transform(np.c_[x, 2 * x]).shape
        (20, 5)
    """

    def __init__(self, threshold: float = 0.9) -> None:
        self.threshold = threshold

    def fit(self, X: Any, y: Any = None) -> Self:
        x = validate_data(self, X, ensure_min_samples=2, **_WITH_GAPS)
        scaler = Scaler.of(x)
        self.stands_for_ = np.full(x.shape[1], -1)
        self.stands_for_[scaler.columns] = scaler.columns[representatives(scaler(x), self.threshold)]
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.asarray(self.stands_for_ == np.arange(len(self.stands_for_)))


class _Regressor(_AllowsGaps, MultiOutputMixin, RegressorMixin, BaseEstimator):
    full_scale: float | None

    def fit(self, X: Any, y: Any) -> Self:
        checks = _WITH_GAPS | {"ensure_min_samples": _FEWEST}, _WITH_GAPS | {"ensure_2d": False}
        x, y = validate_data(self, X, y, validate_separately=checks)
        if len(x) != len(y) or np.isfinite(y).sum(axis=0).min() < _FEWEST:
            raise ValueError(f"y needs a row for each row of X, and at least {_FEWEST} values in each column")
        self.scaler_ = Scaler.of(x)
        if not len(self.scaler_.columns):
            raise ValueError("no column of X varies and has values for four in five samples")
        self.bounds_, self._response_shape = bounds_of(y, self.full_scale), y.shape[1:]
        self._fit(self.scaler_(x), y.reshape(len(y), -1))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        z = self.scaler_(validate_data(self, X, reset=False, **_WITH_GAPS))
        return self._predict(z).clip(*self.bounds_).reshape(len(z), *self._response_shape)


class PairRegressor(_Regressor):
    """The paper's model as a scikit-learn regressor: a ridge regression on the best pair of terms.

    After a fit, ``terms_`` lists each condition's terms as pairs of a column and a power.

    Args:
        selection: ``specific`` for a pair for each condition, or ``agnostic`` for one pair for all.
        prune: Of columns whose |r| is above this, only the first is kept.
        squares: Whether the columns' squares are terms too.
        gaussian: Whether the response is transformed towards a normal distribution first.
        alpha: The ridge's strength during the search.
        full_scale: 100 keeps predicted yields from 0 to 100.

    Example:
        >>> x = np.random.default_rng(0).normal(size=(20, 5))
        >>> sorted(nhc.PairRegressor(gaussian=False).fit(x, x[:, 1] - x[:, 3]).terms_[0])
        [(1, 1), (3, 1)]
    """

    def __init__(
        self,
        selection: str = "specific",
        prune: float = 0.9,
        squares: bool = True,
        gaussian: bool = True,
        alpha: float = 1.0,
        full_scale: float | None = None,
    ) -> None:
        self.selection = selection
        self.prune = prune
        self.squares = squares
        self.gaussian = gaussian
        self.alpha = alpha
        self.full_scale = full_scale

    def _fit(self, z: Floats, y: Floats) -> None:
        if self.selection not in ("specific", "agnostic"):
            raise ValueError(f"selection must be 'specific' or 'agnostic', not {self.selection!r}")
        settings = Settings(prune=self.prune, squares=self.squares, transform=self.gaussian, alpha=self.alpha)
        self.fit_, _ = PairSearch(z, settings).fit(y)[self.selection]
        columns = self.scaler_.columns.tolist()
        self.terms_ = [[(columns[t.column], t.power) for t in equation.terms] for equation in self.fit_.equations]

    def _predict(self, z: Floats) -> Floats:
        return self.fit_.predict(z)


class RecommendedRegressor(_Regressor):
    """The recommended model, a Gaussian process, as a scikit-learn regressor.

    After a fit, ``feature_importances_`` holds the columns' weights, which add up to one.

    Args:
        full_scale: 100 keeps predicted yields from 0 to 100.

    Example:
        >>> x = np.random.default_rng(0).normal(size=(20, 5))
        >>> nhc.RecommendedRegressor().fit(x, x[:, 2]).feature_importances_.argmax().item()
        2
    """

    def __init__(self, full_scale: float | None = None) -> None:
        self.full_scale = full_scale

    def _fit(self, z: Floats, y: Floats) -> None:
        process = Process(z)
        self.kernels_, (self.fit_, _) = process.kernels, process.fit(y)
        self.feature_importances_ = np.zeros(self.n_features_in_)
        self.feature_importances_[self.scaler_.columns] = self.fit_.weights.sum(axis=0)

    def _predict(self, z: Floats) -> Floats:
        return self.fit_.predict(z, self.kernels_)

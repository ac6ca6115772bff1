"""Fitting every model, to all training ligands and again without each, and to shuffled responses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.modelling.dataset import Dataset
from nhc_descriptors.modelling.models.baselines import baselines
from nhc_descriptors.modelling.models.encodings import random_numbers
from nhc_descriptors.modelling.models.equations import PairFit
from nhc_descriptors.modelling.models.pairs import PairSearch
from nhc_descriptors.modelling.models.process import Process, ProcessFit
from nhc_descriptors.modelling.models.pruning import representatives
from nhc_descriptors.modelling.models.ridge import RidgePath, tuned_ridge
from nhc_descriptors.modelling.models.scaling import Scaler
from nhc_descriptors.modelling.models.transform import transformed
from nhc_descriptors.modelling.settings import Settings

_BATCH_VALUES = 2_000_000  # shuffles times conditions times descriptors that share one pass of the search
_LARGEST_BATCH = 25


@dataclass(frozen=True, eq=False)
class Fold:
    """Everything that was fitted to some ligands. The fits count descriptors as ``scaler.columns`` lists them."""

    scaler: Scaler
    stands_for: Ints
    searched: int
    pairs: dict[str, PairFit]
    process: ProcessFit
    bounds: tuple[float, float]
    #: By model: the predictions for the ligands asked for, and the training ligands' leave-one-out predictions.
    predicted: dict[str, Floats]
    left_out: dict[str, Floats]


def bounds_of(y: Floats, full_scale: float | None) -> tuple[float, float]:
    """Where predictions are cut off: at no and full yield, or else a whole range beyond the values seen."""
    low, high = float(np.nanmin(y)), float(np.nanmax(y))
    return (min(low, 0.0), max(high, full_scale)) if full_scale else (2 * low - high, 2 * high - low)


def scaled(x: Floats) -> tuple[Scaler, Floats]:
    scaler = Scaler.of(x)
    if not len(scaler.columns):
        raise InputError("no descriptor varies among the training ligands and has values for four in five of them")
    return scaler, scaler(x)


class Validation:
    """The fits of one split. ``encodings`` are other features of its ligands, to compare the descriptors with."""

    def __init__(self, data: Dataset, encodings: Mapping[str, Floats], settings: Settings) -> None:
        self.data, self._encodings, self._settings = data, encodings, settings
        _, self._z = scaled(data.pooled(data.x))
        # The control gets as many chances as the descriptors have.
        count = len(np.unique(representatives(self._z, settings.prune)))
        names = [data.ligands[row] for row in data.first_rows] + data.ligands[data.training :]
        self._noise = random_numbers(names, count, settings.seed)

    def final(self) -> Fold:
        return self._fit(np.arange(self.data.training), np.arange(len(self.data.ligands)))

    def nested(self, pool: Executor) -> Iterator[Fold]:
        """A fit without each fold's ligands, which it then predicts."""
        folds = self.data.folds
        return pool.map(lambda n: self._fit(np.flatnonzero(folds != n), np.flatnonzero(folds == n)), np.unique(folds))

    def _fit(self, train: Ints, wanted: Ints) -> Fold:
        """No other ligand's descriptors or responses are looked at."""
        known, settings = partial(self.data.pooled, rows=train), self._settings
        y = known(self.data.y)
        scaler, z = scaled(known(self.data.x))
        new = scaler(self.data.x[wanted])
        results = {name: (np.tile(guess, (len(wanted), 1)), out) for name, (guess, out) in baselines(y).items()}

        search = PairSearch(z, settings)
        pairs = search.fit(y)
        results |= {name: (fit.predict(new), out) for name, (fit, out) in pairs.items()}

        process = Process(z)
        process_fit, out = process.fit(y)
        results["recommended"] = process_fit.predict(new, process.kernels), out

        transforms, t = transformed(y, settings.transform)
        for name, features in self._encodings.items():
            ridges = [tuned_ridge(known(features), column) for column in t.T]
            fitted = list(zip(transforms, ridges, strict=True))
            results[name] = (
                np.column_stack([f.inverse(r.intercept + features[wanted] @ r.coefficients) for f, r in fitted]),
                np.column_stack([f.inverse(r.left_out) for f, r in fitted]),
            )

        noise_scaler, noise = scaled(known(self._noise))
        control, out = PairSearch(noise, settings).fit(y)["specific"]
        results["random"] = control.predict(noise_scaler(self._noise[wanted])), out

        bounds = bounds_of(y, self.data.full_scale)
        _, owners = np.unique(self.data.first_rows[train], return_inverse=True)
        predicted = {name: np.clip(values, *bounds) for name, (values, _) in results.items()}
        left_out = {name: np.clip(values[owners], *bounds) for name, (_, values) in results.items()}
        fits = {name: fit for name, (fit, _) in pairs.items()}
        searched = search.size * y.shape[1]
        return Fold(scaler, search.stands_for, searched, fits, process_fit, bounds, predicted, left_out)

    def p_values(self, pool: Executor) -> dict[str, Floats]:
        """By model, each condition's p-value and then that of all together. NaN where a model has no such test.

        Whole ligands are shuffled, which keeps the conditions' likeness, and each model is selected anew.
        """
        count, y = self._settings.permutations, self.data.pooled(self.data.y)
        if not count:
            return {}
        rng = np.random.default_rng(self._settings.seed)
        orders = [np.arange(len(y)), *(rng.permutation(len(y)) for _ in range(count))]
        size = int(np.clip(_BATCH_VALUES // (y.shape[1] * self._z.shape[1]), 1, _LARGEST_BATCH))
        batches = [orders[start : start + size] for start in range(0, len(orders), size)]

        def scores(of: Callable[[Sequence[Ints]], Floats]) -> Floats:
            return np.concatenate(list(pool.map(of, batches)))

        def overall_only(overall: Floats) -> Floats:
            return np.append(np.full(y.shape[1], np.nan), _p_values(overall))

        def with_overall(by_condition: Floats) -> Floats:
            return _p_values(np.column_stack([by_condition, by_condition.mean(axis=1)]))

        pairs = scores(partial(PairSearch(self._z, self._settings).scores, y))
        found = {
            "specific": with_overall(pairs[:, :-1]),
            "agnostic": overall_only(pairs[:, -1]),
            "recommended": overall_only(scores(Process(self._z).scorer(y))),
        }
        t = np.nan_to_num(transformed(y, self._settings.transform)[1])
        for name, features in self._encodings.items():
            path = RidgePath(self.data.pooled(features))
            found[name] = with_overall(np.array([(path.errors(t[o]) ** 2).mean(axis=1).min(axis=0) for o in orders]))
        return found


def _p_values(scores: Floats) -> Floats:
    """The share of rows that score as low as the first, which is the true order."""
    return np.asarray(np.mean(scores <= scores[0] + 1e-9 * np.abs(scores[0]), axis=0))

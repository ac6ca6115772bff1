"""The numerical parts against scikit-learn and scipy, on synthetic numbers."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import helmert
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nhc_descriptors.modelling.estimators import CorrelationPruner, PairRegressor, RecommendedRegressor
from nhc_descriptors.modelling.intervals import half_width
from nhc_descriptors.modelling.models import evidence, process
from nhc_descriptors.modelling.models.baselines import baselines
from nhc_descriptors.modelling.models.kernels import Kernels
from nhc_descriptors.modelling.models.ridge import ALPHAS, tuned_ridge
from nhc_descriptors.modelling.models.search import loo_errors, search
from nhc_descriptors.modelling.models.transform import Transform


def left_out(estimator, x, y):
    return cross_val_predict(estimator, x, y, cv=LeaveOneOut())


@pytest.mark.parametrize("alpha", [1.0, 1e-3])
def test_the_search_equals_scikit_learn(alpha):
    rng = np.random.default_rng(0)
    x, y = rng.normal(3, 2, (11, 5)), rng.normal(50, 20, (11, 4))
    y[2, 1] = y[5, 1] = y[0, 2] = np.nan
    pairs = list(combinations_with_replacement(range(5), 2))
    expected = np.empty((len(pairs), 4))
    for n, pair in enumerate(pairs):
        for c, seen in enumerate(np.isfinite(y).T):
            predicted = left_out(Ridge(alpha), x[seen][:, sorted(set(pair))], y[seen, c])
            expected[n, c] = np.abs(predicted - y[seen, c]).mean()
    assert np.abs(loo_errors(x, y, alpha) - expected).max() < 1e-8
    (winners,) = search(x, [y], alpha)
    scores = np.column_stack([expected, np.median(expected, axis=1)])
    assert list(map(tuple, winners.pairs)) == [pairs[n] for n in scores.argmin(axis=0)]
    assert np.abs(winners.errors - scores.min(axis=0)).max() < 1e-8


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.integers(6, 40),
    st.sampled_from([1, 2, 30, 140, 700]),
    st.integers(1, 6),
    st.sampled_from([0, 0.15]),
    st.sampled_from([1e-4, 1, 30]),
)
def test_the_bound_never_rules_out_a_winner(seed, ligands, terms, conditions, gaps, alpha):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(3, (ligands, terms)) + rng.normal(size=(ligands, 1)) * rng.uniform(0, 3, terms)
    y = np.maximum(rng.uniform(0, 3) * x[:, [-1]] + rng.normal(size=(ligands, conditions)), -0.5)
    y[4:][rng.random(y[4:].shape) < gaps] = np.nan
    errors = loo_errors(x, y, alpha)
    scores = np.column_stack([errors, np.median(errors, axis=1)])
    (winners,) = search(x, [y], alpha)
    place = {pair: n for n, pair in enumerate(zip(*np.triu_indices(terms), strict=True))} if terms < 200 else None
    assert winners.errors == pytest.approx(scores.min(axis=0), rel=1e-9, abs=1e-12)
    if place:
        own = [scores[place[tuple(pair)], c] for c, pair in enumerate(winners.pairs)]
        assert own == pytest.approx(winners.errors, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("features", [2, 40])
def test_alpha_is_tuned_as_by_ridge_cv(features):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(14, features))
    y = x[:, 0] + rng.normal(size=14)
    ours, theirs = tuned_ridge(x, y), RidgeCV(ALPHAS).fit(x, y)
    assert ours.alpha == theirs.alpha_
    assert ours.intercept + x @ ours.coefficients == pytest.approx(theirs.predict(x), abs=1e-8)
    assert ours.left_out == pytest.approx(left_out(Ridge(ours.alpha), x, y), abs=1e-8)


def test_the_transform_is_scipys_and_can_be_undone():
    y = np.random.default_rng(2).gamma(4, 5, 60)
    bent, power = stats.yeojohnson(stats.zscore(y))
    transform = Transform.of(y)
    assert transform.power == pytest.approx(power, abs=0.011)
    assert transform(y) == pytest.approx(stats.zscore(bent), abs=0.02)
    assert abs(stats.skew(transform(y))) < abs(stats.skew(y)) / 3
    assert transform.inverse(transform(y)) == pytest.approx(y)
    assert np.isfinite(Transform.of(np.exp(y)).inverse(np.array([-1e3, 1e3]))).all()


def test_baselines_equal_scikit_learns():
    y = np.random.default_rng(3).integers(0, 9, (10, 2)).astype(float)
    y[4, 1] = np.nan
    for name, (guess, out) in baselines(y).items():
        for c, seen in enumerate(np.isfinite(y).T):
            assert guess[c] == pytest.approx(getattr(np, name)(y[seen, c]))
            assert out[seen, c] == pytest.approx(left_out(DummyRegressor(strategy=name), y[seen], y[seen, c]))


def test_pruning_keeps_one_of_each_correlated_group():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(15, 40))[:, rng.integers(0, 40, 700)] * rng.choice([-3, 1], 700) + rng.normal(
        0, 0.4, (15, 700)
    )
    r, kept = np.abs(np.corrcoef(x.T)), []
    for n in range(700):
        kept += [n] if all(r[n, kept] <= 0.9) else []
    pruner = CorrelationPruner().fit(np.column_stack([x, np.ones(15)]))
    assert list(pruner.get_support(indices=True)) == kept
    assert 40 < len(kept) < 400
    assert (r[np.arange(700), pruner.stands_for_[:-1]] > 0.9).all()
    assert pruner.stands_for_[-1] == -1


def test_descriptors_are_weighed_by_their_marginal_likelihood():
    rng = np.random.default_rng(5)
    z, y = stats.zscore(rng.normal(size=(9, 4))), rng.normal(size=(9, 1))
    kernels, contrasts = Kernels(z), helmert(9)
    responses = evidence.Responses.of(y)
    found = evidence.Singles(kernels.overall(z), kernels.shapes).log_factors(responses, [np.arange(len(z))])[0]

    def likelihood(covariance):
        """A t distribution with next to no degrees of freedom is a Gaussian whose scale is unknown."""
        return stats.multivariate_t(shape=contrasts @ covariance @ contrasts.T, df=1e-9).logpdf(contrasts @ y[:, 0])

    for (shape, level, descriptor), factor in np.ndenumerate(found):
        weights, signal = np.zeros((2, 4)), evidence.SINGLE_SIGNALS[level]
        weights[shape, descriptor] = 1
        covariance = signal * (kernels.overall(z) + kernels.weighted(z, weights)) / 2 + (1 - signal) * np.eye(9)
        assert factor == pytest.approx(likelihood(covariance) - likelihood(np.eye(9)), abs=1e-6)

    lines = kernels.shapes[0][0]
    for (first, level, second), factor in np.ndenumerate(evidence.Pairs(lines).log_factors(responses, [0, 1])):
        pair, signal = lines[:, [first, second]], evidence.PAIR_SIGNALS[level]
        covariance = signal * pair @ pair.T / 2 + (1 - signal) * np.eye(9)
        assert factor == pytest.approx(likelihood(covariance) - likelihood(np.eye(9)), abs=1e-6)


def test_the_process_is_kriging_with_an_unknown_mean(monkeypatch):
    monkeypatch.setattr(process, "_OVERALLS", (0.25,))
    monkeypatch.setattr(process, "_SIGNALS", (0.9,))
    rng = np.random.default_rng(6)
    z = stats.zscore(rng.normal(size=(25, 6)))
    y = 50 + 20 * z[:, [0, 0]] + rng.normal(size=(25, 2))
    y[3, 1] = np.nan
    fitter = process.Process(z)
    fit, out = fitter.fit(y)
    kernel = 0.9 * (0.25 * fitter.kernels.overall(z) + 0.75 * fitter.kernels.weighted(z, fit.weights)) + 1e6

    def kriged(rows, c):
        return kernel[:, rows] @ np.linalg.solve(kernel[np.ix_(rows, rows)] + 0.1 * np.eye(len(rows)), y[rows, c])

    assert fit.belief == pytest.approx(1)
    for c, seen in enumerate(np.isfinite(y).T):
        rows = np.flatnonzero(seen)
        assert fit.predict(z, fitter.kernels)[:, c] == pytest.approx(kriged(rows, c), abs=1e-3)
        assert out[0, c] == pytest.approx(kriged(rows[1:], c)[0], abs=1e-3)


@pytest.mark.parametrize("known", [6, 19, 50])
def test_intervals_hold_their_share_of_new_errors(known):
    errors = np.random.default_rng(known).normal(size=(2000, known + 1))
    assert np.mean([abs(row[0]) <= half_width(row[1:]) for row in errors]) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("estimator", [CorrelationPruner(), PairRegressor(), RecommendedRegressor()], ids=repr)
def test_estimators_keep_scikit_learns_protocol(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_squared_term_is_found_in_a_pipeline():
    x = np.random.default_rng(7).normal(5, 2, size=(30, 50))
    y = 2 * x[:, 4] - (x[:, 9] - x[:, 9].mean()) ** 2
    pipeline = make_pipeline(CorrelationPruner(), PairRegressor(gaussian=False)).fit(x, y)
    assert pipeline[-1].terms_ == [[(4, 1), (9, 2)]]
    assert pipeline.predict(x) == pytest.approx(y, abs=0.01)

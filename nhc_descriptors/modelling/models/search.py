"""The exhaustive search over ridge models of one and two terms, by leave-one-out MAE.

A model's residuals e and leverages h give its error in closed form: mean(|e| / (1 - h)). For any signs s,
sum(|e|) >= e.s, and e.s takes a few operations whatever the number of ligands. With s the signs of the response about
its median, that bound shows for nearly every pair that it cannot win. The rest are scored in full, so the winners are
exactly those of scoring them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.modelling.models.scaling import medians

_BLOCK = 128  # first terms that share one matrix product
_TILE = 512  # second terms whose numbers stay in the processor's cache
_SLACK = 1e-9  # so that rounding in the bound never rules out a winner
_TIE = 1e-12  # of models that differ only by rounding, the one met first stays


@dataclass(frozen=True, eq=False)
class Winners:
    """A row for each condition's best model, and a last for the one with the lowest median error.

    ``pairs`` holds the terms' columns; a model of one term has it twice.
    """

    errors: Floats
    pairs: Ints


class _Responses(NamedTuple):
    """What the search needs of each condition (first axis), over its measured ligands alone."""

    seen: Floats
    size: Floats
    centred: Floats
    total: Floats  # the response times the signs
    mean: Floats  # from here on, a column for each term
    norm: Floats  # its sum of squares, plus alpha
    with_response: Floats
    with_signs: Floats


def _prepared(terms: Floats, y: Floats, alpha: float) -> _Responses:
    y = np.ascontiguousarray(y.T, dtype=np.float64)
    seen = np.isfinite(y).astype(np.float64)
    count = seen.sum(axis=1)

    def centred(values: Floats) -> Floats:
        values = np.nan_to_num(values)
        return seen * (values - (values.sum(axis=1) / count)[:, None])

    response, signs = centred(y), centred(np.sign(y - medians(y.T)[:, None]))
    mean = seen @ terms / count[:, None]
    norm = seen @ terms**2 - count[:, None] * mean**2 + alpha
    total = (response * signs).sum(axis=1)
    return _Responses(seen, count, response, total, mean, norm, response @ terms, signs @ terms)


def _as_terms(x: Floats) -> Floats:
    """Centred, after a term of zeros: its pairs are the models of one term."""
    return np.ascontiguousarray(np.column_stack([np.zeros(len(x)), x - x.mean(axis=0)]))


def search(x: Floats, responses: Sequence[Floats], alpha: float) -> list[Winners]:
    """The winners among the columns of ``x``, for each table of responses (ligands by conditions, gaps allowed)."""
    terms = _as_terms(x)
    rows = terms.T.copy()
    prepared = [tuple(_prepared(terms, y, alpha)) for y in responses]
    found = [Winners(np.full(y.shape[1] + 1, np.inf), np.zeros((y.shape[1] + 1, 2), np.int64)) for y in responses]
    for top in range(0, terms.shape[1], _BLOCK):
        for left in range(top, terms.shape[1], _TILE):
            products = terms[:, top : top + _BLOCK].T @ terms[:, left : left + _TILE]
            for data, best in zip(prepared, found, strict=True):
                _scan(terms, rows, products, top, left, data, best.errors, best.pairs)
    return [Winners(best.errors, np.where(best.pairs, best.pairs, best.pairs[:, 1:]) - 1) for best in found]


def loo_errors(x: Floats, y: Floats, alpha: float) -> Floats:
    """Every model's leave-one-out MAE: a row for each pair of ``triu_indices``, and a column for each condition."""
    terms = _as_terms(x)
    data, rows, size = tuple(_prepared(terms, y, alpha)), terms.T.copy(), terms.shape[1]
    errors, work, found = np.empty((y.shape[1], size)), np.empty((3, len(x))), []
    for j in range(1, size):
        partners = np.append(0, np.arange(j + 1, size)).astype(np.uint64)
        _score(rows, j, partners, data, 0, y.shape[1], errors, work)
        found.append(errors[:, : len(partners)].T.copy())
    return np.concatenate(found)


# Infinity stands for "no winner yet", so the flags that assume finite numbers are left out.
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})
_Data = tuple[Floats, ...]
_Places = NDArray[np.uint64]  # unsigned, which spares the test for a negative index

# In the kernels the first term is j. The second is taken less its part along the first, which makes the two
# independent. ``terms`` has a column for each term, and ``rows`` is its transpose.


@_compiled
def _score(rows: Floats, j: int, some: _Places, data: _Data, low: int, high: int, out: Floats, work: Floats) -> None:
    """Fill ``out[c, s]`` with the error of terms j and ``some[s]``, for the conditions from ``low`` up to ``high``."""
    seen, count, response, _, mean, norm, with_response, _ = data
    ligands = rows.shape[1]
    first = along = second = 0.0
    for s in range(len(some)):
        k = some[s]
        for c in range(low, high):
            if c == low or count[c] < ligands or count[c - 1] < ligands:  # full conditions share their leverages
                mean_j, mean_k, shared = mean[c, j], mean[c, k], 0.0
                for i in range(ligands):
                    shared += seen[c, i] * (rows[j, i] - mean_j) * (rows[k, i] - mean_k)
                first = 1 / norm[c, j]
                along = shared * first
                second, free = 1 / (norm[c, k] - shared * along), 1 - 1 / count[c]
                for i in range(ligands):
                    a = seen[c, i] * (rows[j, i] - mean_j)
                    b = seen[c, i] * (rows[k, i] - mean_k) - along * a
                    work[0, i], work[1, i], work[2, i] = a, b, 1 / (free - a * a * first - b * b * second)
            slope_j, total = with_response[c, j] * first, 0.0
            slope_k = (with_response[c, k] - along * with_response[c, j]) * second
            for i in range(ligands):
                total += abs(response[c, i] - slope_j * work[0, i] - slope_k * work[1, i]) * work[2, i]
            out[c, s] = total / count[c]


@_compiled
def _bound(
    terms: Floats,
    j: int,
    left: int,
    product: Floats,
    data: _Data,
    best: Floats,
    bounds: Floats,
    counts: Ints,
    work: Floats,
) -> None:
    """Fill ``bounds[c, m]`` with a number that the error of terms j and ``left + m`` cannot lie under.

    ``counts[0, m]`` gets the conditions whose bound is under the best median, and ``counts[1, c]`` the pairs whose
    bound is under that condition's best.
    """
    seen, count, _, total, mean, norm, with_response, with_signs = data
    ligands, size, start = len(terms), np.uint64(len(product)), np.uint64(left)
    for m in range(size):
        counts[0, m] = 0
    for c in range(len(count)):
        first = 1 / norm[c, j]
        if c == 0 or count[c] < ligands or count[c - 1] < ligands:
            offset = count[c] * mean[c, j]
            for m in range(size):
                work[0, m] = product[m] - offset * mean[c, start + m]
            for i in range(ligands if count[c] < ligands else 0):
                if not seen[c, i]:
                    absent = terms[i, j]
                    for m in range(size):
                        work[0, m] -= absent * terms[i, start + m]
            for m in range(size):
                work[1, m] = 1 / (norm[c, start + m] - work[0, m] * work[0, m] * first)
        u, v, own, shared, hits = with_response[c, j] * first, with_signs[c, j] * first, best[c], best[-1], 0
        rest, scale = total[c] - u * with_signs[c, j], (1 - _SLACK) / (count[c] - 1)  # no leverage is under 1/n
        for m in range(size):
            gain = (with_response[c, start + m] - work[0, m] * u) * (with_signs[c, start + m] - work[0, m] * v)
            bound = scale * (rest - gain * work[1, m])
            bounds[c, m] = bound
            counts[0, m] += bound < shared
            hits += bound < own
        counts[1, c] = hits


@_compiled
def _median(values: Floats) -> float:
    """Sorts in place. numba's own median takes seconds to compile."""
    for n in range(1, len(values)):
        while n and values[n] < values[n - 1]:
            values[n], values[n - 1] = values[n - 1], values[n]
            n -= 1
    return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2


@_compiled
def _scan(
    terms: Floats, rows: Floats, products: Floats, top: int, left: int, data: _Data, best: Floats, pairs: Ints
) -> None:
    """Improve ``best`` and ``pairs`` with the pairs of one tile of ``products``, whose corner is (top, left)."""
    conditions, width = len(best) - 1, products.shape[1]
    needed = (conditions + 1) // 2  # so many errors lie at or under their median
    stride = max(width, conditions, len(terms)) + 8  # rows a power of two apart would crowd each other out of the cache
    bounds, errors, work = np.empty((conditions, stride)), np.empty((conditions, stride)), np.empty((3, stride))
    counts, some = np.empty((2, stride), np.int64), np.empty(width, np.uint64)
    for j in range(top, top + len(products)):
        start = min(max(j + 1, left), left + width)
        size, shared = left + width - start, 0
        _bound(terms, j, start, products[j - top, start - left :], data, best, bounds, counts, work)
        for m in range(size):
            shared += counts[0, m] >= needed
        # What may win over all conditions is scored for all at once, and what may win only one, for that one.
        for goal in range(conditions, -1, -1):
            overall, limit, hopeful = goal == conditions, best[goal], 0
            if not (shared if overall else counts[1, goal]):
                continue
            for m in range(size):
                if counts[0, m] >= needed if overall else bounds[goal, m] < limit and counts[0, m] < needed:
                    some[hopeful] = start + m
                    hopeful += 1
            low, high = (0, conditions) if overall else (goal, goal + 1)
            _score(rows, j, some[:hopeful], data, low, high, errors, work)
            for s in range(hopeful):
                under = 0
                for c in range(low, high):
                    under += errors[c, s] < limit
                    if errors[c, s] < best[c] * (1 - _TIE):
                        best[c], pairs[c, 0], pairs[c, 1] = errors[c, s], j, some[s]
                if overall and under >= needed:
                    median = _median(errors[:, s])
                    if median < best[goal] * (1 - _TIE):
                        best[goal], pairs[goal, 0], pairs[goal, 1] = median, j, some[s]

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

from nhc_descriptors.core.arrays import Floats, Ints

_BLOCK = 64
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

    ordered = np.sort(y, axis=1)
    middle = np.take_along_axis(ordered, np.column_stack([(count - 1) // 2, count // 2]).astype(int), axis=1)
    response, signs = centred(y), centred(np.sign(y - middle.mean(axis=1, keepdims=True)))
    mean = seen @ terms / count[:, None]
    norm = seen @ terms**2 - count[:, None] * mean**2 + alpha
    total = (response * signs).sum(axis=1)
    return _Responses(seen, count, response, total, mean, norm, response @ terms, signs @ terms)


def _centred(x: Floats) -> Floats:
    return np.ascontiguousarray(x - x.mean(axis=0), dtype=np.float64)


def search(x: Floats, responses: Sequence[Floats], alpha: float) -> list[Winners]:
    """The winners among the columns of ``x``, for each table of responses (ligands by conditions, gaps allowed)."""
    terms = _centred(x)
    prepared = [tuple(_prepared(terms, y, alpha)) for y in responses]
    found = [Winners(np.full(y.shape[1] + 1, np.inf), np.zeros((y.shape[1] + 1, 2), np.int64)) for y in responses]
    for start in range(0, terms.shape[1], _BLOCK):
        products = terms[:, start : start + _BLOCK].T @ terms[:, start:]
        for data, best in zip(prepared, found, strict=True):
            _scan(terms, products, start, data, best.errors, best.pairs)
    return found


def loo_errors(x: Floats, y: Floats, alpha: float) -> Floats:
    """Every model's leave-one-out MAE: a row for each pair of ``triu_indices``, and a column for each condition."""
    terms = _centred(x)
    data, size = tuple(_prepared(terms, y, alpha)), terms.shape[1]
    errors, work, rows = np.empty((y.shape[1], size)), np.empty((2 * len(x) + 4, size)), []
    for j in range(size):
        _score(terms, terms[:, j] @ terms[:, j:], j, np.arange(size - j), data, 0, y.shape[1], errors, work)
        rows.append(errors[:, : size - j].T.copy())
    return np.concatenate(rows)


# Infinity stands for "no winner yet", so the flags that assume finite numbers are left out.
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})
_Data = tuple[Floats, ...]

# In the kernels, the first term is j and the second j + m; ``product[m]`` is their product over all ligands. The second
# is taken less its part along the first, which makes the two independent. The innermost loops run over second terms.


@_compiled
def _score(
    terms: Floats, product: Floats, j: int, some: Ints, data: _Data, low: int, high: int, errors: Floats, work: Floats
) -> None:
    """Fill ``errors[c, s]`` for the conditions from ``low`` up to ``high``, and each m = ``some[s]``."""
    seen, count, response, _, mean, norm, with_response, _ = data
    ligands, size = len(terms), len(some)
    along, second, slope, centre = work[-1], work[-2], work[-3], work[-4]
    for c in range(low, high):
        first = 1 / norm[c, j]
        if c == low or count[c] < ligands or count[c - 1] < ligands:  # full conditions share their leverages
            for s in range(size):
                m = some[s]
                centre[s] = mean[c, j + m]
                shared = product[m] - count[c] * mean[c, j] * centre[s]
                for i in range(ligands if count[c] < ligands else 0):
                    shared -= (1 - seen[c, i]) * terms[i, j] * terms[i, j + m]
                along[s] = shared * first
                second[s] = 1 / (norm[c, j + m] - shared * shared * first) if m else 0.0
            for i in range(ligands):
                a = terms[i, j] - mean[c, j]
                free = 1 - 1 / count[c] - a * a * first
                for s in range(size):
                    work[i, s] = terms[i, j + some[s]]
                for s in range(size):
                    b = work[i, s] - centre[s] - along[s] * a
                    work[i, s] = b
                    work[ligands + i, s] = 1 / (count[c] * (free - b * b * second[s]))
        for s in range(size):
            slope[s] = (with_response[c, j + some[s]] - along[s] * with_response[c, j]) * second[s]
            errors[c, s] = 0.0
        for i in range(ligands):
            if seen[c, i]:
                rest = response[c, i] - with_response[c, j] * first * (terms[i, j] - mean[c, j])
                for s in range(size):
                    errors[c, s] += abs(rest - slope[s] * work[i, s]) * work[ligands + i, s]


@_compiled
def _bound(terms: Floats, product: Floats, j: int, data: _Data, bounds: Floats, work: Floats) -> None:
    """Fill ``bounds[c, m]`` with a number that the error cannot lie under."""
    seen, count, _, total, mean, norm, with_response, with_signs = data
    ligands, size = len(terms), len(product)
    along, second = work[0], work[1]
    for c in range(len(count)):
        first = 1 / norm[c, j]
        if c == 0 or count[c] < ligands or count[c - 1] < ligands:
            means, norms, offset = mean[c, j:], norm[c, j:], count[c] * mean[c, j]
            for m in range(size):
                along[m] = product[m] - offset * means[m]
            for i in range(ligands):
                if not seen[c, i]:
                    absent, own = terms[i, j:], terms[i, j]
                    for m in range(size):
                        along[m] -= own * absent[m]
            for m in range(size):
                second[m] = 1 / (norms[m] - along[m] * along[m] * first)
                along[m] *= first
        u, v, out = with_response[c, j:], with_signs[c, j:], bounds[c]
        u_j, v_j = u[0], v[0]
        rest, scale = total[c] - u_j * v_j * first, (1 - _SLACK) / (count[c] - 1)  # no leverage is under 1/n
        for m in range(size):
            out[m] = scale * (rest - (u[m] - along[m] * u_j) * (v[m] - along[m] * v_j) * second[m])
        out[0] = 0.0  # the first term alone is always scored


@_compiled
def _median(values: Floats) -> float:
    """Sorts in place. numba's own median takes seconds to compile."""
    for n in range(1, len(values)):
        while n and values[n] < values[n - 1]:
            values[n], values[n - 1] = values[n - 1], values[n]
            n -= 1
    return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2


@_compiled
def _scan(terms: Floats, products: Floats, start: int, data: _Data, best: Floats, pairs: Ints) -> None:
    """Improve ``best`` and ``pairs`` with every model whose first term is in this block."""
    conditions, width = len(best) - 1, products.shape[1]
    needed = (conditions + 1) // 2  # so many errors lie at or under their median
    bounds, errors = np.empty((conditions, width)), np.empty((conditions, width))
    work, votes, some = np.empty((2 * len(terms) + 4, width)), np.empty(width, np.int64), np.empty(width, np.int64)
    for row in range(len(products)):
        j, size, product = start + row, width - row, products[row, row:]
        _bound(terms, product, j, data, bounds, work)
        votes[:] = 0
        for c in range(conditions):
            shared, bound = best[-1], bounds[c]
            for m in range(size):
                votes[m] += bound[m] < shared
        # What may win over all conditions is scored for all at once, and what may win only one, for that one.
        for goal in range(conditions, -1, -1):
            low, high, limit, hopeful = goal, goal + 1, best[goal], 0
            if goal == conditions:
                low, high = 0, conditions
                for m in range(size):
                    some[hopeful] = m
                    hopeful += votes[m] >= needed
            else:
                bound = bounds[goal]
                for chunk in range(0, size, 64):
                    part, hits = bound[chunk : min(chunk + 64, size)], 0
                    for m in range(len(part)):
                        hits += part[m] < limit
                    for m in range(len(part) if hits else 0):
                        some[hopeful] = chunk + m
                        hopeful += (part[m] < limit) & (votes[chunk + m] < needed)
            if not hopeful:
                continue
            _score(terms, product, j, some[:hopeful], data, low, high, errors, work)
            for s in range(hopeful):
                under = 0
                for c in range(low, high):
                    under += errors[c, s] < limit
                    if errors[c, s] < best[c] * (1 - _TIE):
                        best[c], pairs[c, 0], pairs[c, 1] = errors[c, s], j, j + some[s]
                if goal == conditions and under >= needed:
                    median = _median(errors[:, s])
                    if median < best[goal] * (1 - _TIE):
                        best[goal], pairs[goal, 0], pairs[goal, 1] = median, j, j + some[s]

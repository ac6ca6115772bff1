"""Ligand space: distances between ligands, from all their descriptors."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.column import Column, is_bookkeeping
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.modelling.models.scaling import Scaler, squared_distances

_FURTHEST = 3.0  # standard deviations; one odd column must not decide


def space_columns(names: Sequence[str]) -> dict[str, str]:
    """The columns that count, with their quantities. Of this package's, the deltas and other statistics add little."""
    parts = {name: Column.named(name) for name in names if not is_bookkeeping(name)}
    means = {
        name: re.sub(r"_[\d.]+$", "", column.measure.quantity)  # all radii and ranks count as one
        for name, column in parts.items()
        if column and column.statistic == "mean" and not column.is_delta
    }
    return means or {name: name for name in parts}


@dataclass(frozen=True, eq=False)
class Space:
    """Z-scores, in which each quantity weighs the same however many columns it has.

    A distance is a root mean square, so two unrelated ligands lie about 1.4 apart.
    """

    scaler: Scaler
    weights: Floats

    @classmethod
    def of(cls, values: Floats, quantities: Sequence[str]) -> Self:
        scaler = Scaler.of(values)
        if not len(scaler.columns):
            raise InputError("no descriptor differs between the ligands")
        kept = [quantities[column] for column in scaler.columns]
        counts = Counter(kept)
        return cls(scaler, np.array([counts[quantity] * len(counts) for quantity in kept]) ** -0.5)

    def __call__(self, values: Floats) -> Floats:
        return self.scaler(values).clip(-_FURTHEST, _FURTHEST) * self.weights


def distances(first: Floats, second: Floats) -> Floats:
    return np.sqrt(squared_distances(first, second).clip(0))


def principal_plane(points: Floats) -> tuple[Floats, Floats]:
    """The first two principal components, and their shares of the variance."""
    centred = points - points.mean(axis=0)
    variances, axes = (part[..., :-3:-1] for part in np.linalg.eigh(centred @ centred.T))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same picture on any machine
    return axes * signs * np.sqrt(variances.clip(0)), variances.clip(0) / np.sum(centred**2)


def medoids(apart: Floats, count: int, fixed: Sequence[int]) -> Ints:
    """The ``fixed`` points, then those that leave the rest closest to a chosen one, by Kaufman and Rousseeuw's PAM.

    The cost is the squared distance, which favours spread, yet unlike max-min picking not outliers alone.
    """
    costs, chosen = apart**2, list(fixed)

    def best_beside(others: list[int]) -> tuple[int, Floats]:
        totals = np.minimum(costs, costs[others].min(axis=0, initial=np.inf)).sum(axis=1)
        totals[others] = np.inf
        return int(totals.argmin()), totals

    while len(chosen) < count:
        chosen.append(best_beside(chosen)[0])
    improved = True
    while improved:
        improved = False
        for place in range(len(fixed), count):
            best, totals = best_beside(chosen[:place] + chosen[place + 1 :])
            if totals[best] < totals[chosen[place]] * (1 - 1e-9):
                chosen[place], improved = best, True
    return np.array(chosen)

"""Descriptors as z-scores of the training ligands, and distances between those."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints, Mask

#: The share of gaps that a descriptor, or of a model's weight that a ligand, may have.
MAX_GAPS = 0.2


def varying(x: Floats) -> Mask:
    """Return which columns differ by more than rounding."""
    return np.asarray(np.ptp(x, axis=0) > 1e-9 * np.abs(x).max(axis=0))


def medians(x: Floats) -> Floats:
    """Return each column's median without its gaps. Gaps sort last, which makes this much quicker than nanmedian."""
    count = np.isfinite(x).sum(axis=0)
    return np.take_along_axis(np.sort(x, axis=0), np.stack([(count - 1) // 2, count // 2]), axis=0).mean(axis=0)


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between rows, by a matrix product, which is many times quicker than cdist."""
    squares = -2 * first @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return squares


@dataclass(frozen=True, eq=False)
class Scaler:
    """``columns`` vary and have few gaps. A gap counts as the training ligands' median."""

    columns: Ints
    median: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, x: Floats) -> Self:
        columns = np.flatnonzero(np.isnan(x).mean(axis=0) <= MAX_GAPS)
        median = medians(x[:, columns])
        filled = np.where(np.isnan(x[:, columns]), median, x[:, columns])
        keep = varying(filled)
        return cls(columns[keep], median[keep], filled[:, keep].mean(axis=0), filled[:, keep].std(axis=0))

    def filled(self, x: Floats) -> Floats:
        return np.where(np.isnan(x[:, self.columns]), self.median, x[:, self.columns])

    def __call__(self, x: Floats) -> Floats:
        return (self.filled(x) - self.mean) / self.deviation

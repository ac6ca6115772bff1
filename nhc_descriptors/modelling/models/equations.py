"""The paper's models once they are fitted. Applying them needs no search, and so no numba."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.modelling.models.transform import Transform


@dataclass(frozen=True)
class Term:
    """``coefficient * (z ** power - mean) / deviation``, where z is the z-score of the descriptor in ``column``."""

    column: int
    power: Literal[1, 2]
    mean: float
    deviation: float
    coefficient: float


@dataclass(frozen=True)
class Equation:
    """One condition's model. Its terms add up on the transformed scale."""

    terms: list[Term]
    intercept: float
    alpha: float
    transform: Transform

    def predict(self, z: Floats) -> Floats:
        parts = (t.coefficient * (z[:, t.column] ** t.power - t.mean) / t.deviation for t in self.terms)
        return self.transform.inverse(sum(parts, np.full(len(z), self.intercept)))


@dataclass(frozen=True)
class PairFit:
    equations: list[Equation]

    def predict(self, z: Floats) -> Floats:
        return np.column_stack([equation.predict(z) for equation in self.equations])

    def reliance(self, descriptors: int) -> Floats:
        """Each descriptor's share (columns) in each condition's model (rows)."""
        shares = np.zeros((len(self.equations), descriptors))
        for row, equation in zip(shares, self.equations, strict=True):
            np.add.at(row, [term.column for term in equation.terms], 1 / len(equation.terms))
        return shares

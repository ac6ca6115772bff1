"""The paper's models: ridge on the best one or two terms, for each condition or for all."""

from collections.abc import Sequence

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.modelling.models.equations import Equation, PairFit, Term
from nhc_descriptors.modelling.models.pruning import representatives
from nhc_descriptors.modelling.models.ridge import tuned_ridge
from nhc_descriptors.modelling.models.search import search
from nhc_descriptors.modelling.models.transform import Transform, transformed
from nhc_descriptors.modelling.settings import MAX_MODELS, Settings


class PairSearch:
    """The pruned descriptors of some ligands and their squares, ready to be searched."""

    def __init__(self, z: Floats, settings: Settings) -> None:
        self._settings = settings
        self.stands_for: Ints = representatives(z, settings.prune)
        kept = np.unique(self.stands_for)
        # The square of a descriptor with two values says nothing new.
        curved = kept[((z[:, kept] > z[:, kept].min(axis=0)) & (z[:, kept] < z[:, kept].max(axis=0))).any(axis=0)]
        self._columns = np.concatenate([kept, curved if settings.squares else curved[:0]])
        self._linear = len(kept)
        raw = np.column_stack([z[:, kept], z[:, self._columns[len(kept) :]] ** 2])
        self._mean, self._deviation = raw.mean(axis=0), raw.std(axis=0)
        self._terms = (raw - self._mean) / self._deviation
        #: How many models of one or two terms there are for a condition.
        self.size = len(self._columns) * (len(self._columns) + 1) // 2

    def fit(self, y: Floats) -> dict[str, tuple[PairFit, Floats]]:
        """The `specific` and `agnostic` models, each with its leave-one-out predictions."""
        if self.size * y.shape[1] > MAX_MODELS:
            raise InputError(
                f"the search would take {self.size * y.shape[1]:,} models, over the limit of {MAX_MODELS:,}; "
                "choose descriptors with --columns, or prune harder with --prune"
            )
        transforms, t = transformed(y, self._settings.transform)
        (winners,) = search(self._terms, [t], self._settings.alpha)
        chosen = {"specific": winners.pairs[:-1], "agnostic": winners.pairs[[-1] * len(transforms)]}
        fits = {}
        for name, pairs in chosen.items():
            equations, left_out = zip(*map(self._equation, pairs, t.T, transforms, strict=True), strict=True)
            fits[name] = PairFit(list(equations)), np.column_stack(left_out)
        return fits

    def scores(self, y: Floats, orders: Sequence[Ints]) -> Floats:
        """For each order of the responses, the winners' errors: by condition, then the agnostic median."""
        _, t = transformed(y, self._settings.transform)
        return np.array([found.errors for found in search(self._terms, [t[o] for o in orders], self._settings.alpha)])

    def _equation(self, pair: Ints, t: Floats, transform: Transform) -> tuple[Equation, Floats]:
        used = sorted(set(pair.tolist()))
        ridge = tuned_ridge(self._terms[:, used], t)
        terms = [
            Term(int(self._columns[n]), 1 if n < self._linear else 2, self._mean[n], self._deviation[n], slope)
            for n, slope in zip(used, ridge.coefficients, strict=True)
        ]
        return Equation(terms, ridge.intercept, ridge.alpha, transform), transform.inverse(ridge.left_out)

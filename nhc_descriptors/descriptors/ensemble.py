"""A species' conformers with their descriptors, and the statistics over them."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.column import column_name
from nhc_descriptors.core.units import GAS_CONSTANT, HARTREE_TO_KCAL


@dataclass(frozen=True, eq=False)
class Ensemble:
    """``values`` has a row for each conformer and a column for each name. ``energies`` are in hartree."""

    energies: Floats
    weights: Floats
    names: list[str]
    values: Floats

    @classmethod
    def of(
        cls, energies: Floats, symmetry_orders: Sequence[int], rows: Sequence[Mapping[str, float]], temperature: float
    ) -> Self:
        """A conformer with more symmetry has fewer equivalent copies, and so less weight."""
        excess = HARTREE_TO_KCAL * (energies - energies.min())
        weights = np.exp(-excess / (GAS_CONSTANT * temperature)) / symmetry_orders
        names = list(dict.fromkeys(sys.intern(name) for row in sorted(rows, key=len, reverse=True) for name in row))
        values = np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=np.float64)
        return cls(energies, weights / weights.sum(), names, values)

    def with_column(self, name: str, column: Floats) -> Self:
        return replace(self, names=[*self.names, name], values=np.column_stack([self.values, column]))

    def average(self, per_conformer: Floats, statistic: str) -> Floats:
        return np.average(per_conformer, axis=0, weights=self.weights if statistic == "boltz" else None)

    def statistics(self, species: str) -> dict[str, float]:
        """Return the species' columns by name. One conformer without a value leaves them all without."""
        table = {
            "mean": self.average(self.values, "mean"),
            "min": self.values.min(axis=0),
            "max": self.values.max(axis=0),
            "boltz": self.average(self.values, "boltz"),
        }
        columns = [column_name((species,), name, statistic) for name in self.names for statistic in table]
        return dict(zip(columns, np.column_stack([*table.values()]).ravel().tolist(), strict=True))

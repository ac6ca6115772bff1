"""What a study keeps about one ligand."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.ligands.sources import Refusal
from nhc_descriptors.structures.species import LIGAND_SPECIES

#: Is told the share of the work that is done, the ligands finished, and their total (0 while it is unknown).
Progress = Callable[[float, int, int], None]


@dataclass(frozen=True)
class Failure:
    """A row of ``failures.csv``.

    ``failed`` work is missing, and is tried again by the next run. A ``rejected`` start led to another
    compound or isomer. ``undefined`` columns have no meaning for this ligand.
    """

    ligand: str
    species: str
    stage: str
    status: Literal["failed", "rejected", "undefined"]
    cause: str

    @classmethod
    def of_input(cls, refusal: Refusal) -> "Failure":
        return cls(refusal.name, "", "input", "failed", refusal.cause)

    def __str__(self) -> str:
        return ": ".join(filter(None, (", ".join(filter(None, (self.ligand, self.species, self.stage))), self.cause)))


@dataclass(frozen=True, eq=False)
class LigandResult:
    """``values`` holds the ligand's descriptor ``columns``."""

    ensembles: dict[str, Ensemble]
    columns: list[str]
    values: Floats
    failures: list[Failure]

    @classmethod
    def of(cls, ensembles: dict[str, Ensemble], row: dict[str, float], failures: list[Failure]) -> "LigandResult":
        """All ligands share one copy of the columns' names, which would otherwise outweigh the values."""
        return cls(ensembles, [*map(sys.intern, row)], np.array([*row.values()]), sorted(failures, key=str))

    @property
    def counts(self) -> list[int]:
        """Conformers, in the order of the species."""
        return [len(self.ensembles[name].energies) if name in self.ensembles else 0 for name in LIGAND_SPECIES]

    @property
    def state(self) -> str:
        return "done" if self.complete else "incomplete" if self.ensembles else "failed"

    @property
    def complete(self) -> bool:
        return all(failure.status != "failed" for failure in self.failures)

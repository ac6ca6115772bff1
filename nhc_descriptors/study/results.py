"""What a study keeps about one ligand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import digest
from nhc_descriptors.descriptors.ensemble import Ensemble

#: Is told the share of the work that is done, the ligands finished, and their total (0 while it is unknown).
Progress = Callable[[float, int, int], None]


@dataclass(frozen=True, eq=False)
class LigandResult:
    """``values`` holds the ligand's descriptor ``columns``."""

    ensembles: dict[str, Ensemble]
    columns: list[str]
    values: Floats
    failures: list[Failure]

    @classmethod
    def of(cls, ensembles: dict[str, Ensemble], row: dict[str, float], failures: list[Failure]) -> "LigandResult":
        return cls(ensembles, list(row), np.array([*row.values()]), sorted(failures, key=str))

    def summary(self, key: str, text: str, conformers: Mapping[str, str] = {}) -> "Summary":
        """``text`` is this result as it is stored, and ``conformers`` has the text of each species' file."""
        counts = {name: len(ensemble.energies) for name, ensemble in self.ensembles.items()}
        layout = digest(str([self.columns, *(ensemble.names for ensemble in self.ensembles.values())]))
        numbers = digest(layout + self.values.tobytes().hex())
        files = {species: digest(frames) for species, frames in conformers.items()}
        return Summary(key, digest(text), len(text.encode()), layout, counts, self.failures, numbers, files)


@dataclass(frozen=True)
class Summary:
    """A result without its numbers, which is quick to read. Results with the same columns have the same ``layout``."""

    key: str
    content: str
    size: int
    layout: str
    counts: dict[str, int]
    failures: list[Failure]
    #: Digests of the ligand's row and of each species' conformer file. Older studies have neither.
    numbers: str = ""
    files: dict[str, str] = field(default_factory=dict)

    @property
    def state(self) -> str:
        return "done" if self.complete else "incomplete" if self.counts else "failed"

    @property
    def complete(self) -> bool:
        return all(failure.status != "failed" for failure in self.failures)

"""Why an input, a job or a value is missing from a result."""

from dataclasses import dataclass
from typing import Literal, Self

Status = Literal["failed", "rejected", "undefined"]


@dataclass(frozen=True)
class Failure:
    """A row of ``failures.csv``.

    ``failed`` work is missing, and is tried again by the next run. A ``rejected`` start led to another
    compound or isomer. ``undefined`` columns have no meaning for this ligand.
    """

    ligand: str
    species: str
    stage: str
    status: Status
    cause: str

    @classmethod
    def of_input(cls, name: str, cause: str) -> Self:
        """Return the failure of an input that gave no ligand."""
        return cls(name, "", "input", "failed", cause)

    def __str__(self) -> str:
        return ": ".join(filter(None, (", ".join(filter(None, (self.ligand, self.species, self.stage))), self.cause)))

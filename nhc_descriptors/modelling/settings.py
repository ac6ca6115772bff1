"""The settings of a fit, and the limits on its size."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nhc_descriptors.core.errors import InputError

MIN_LIGANDS = 6
MAX_LIGANDS = 1_000
MAX_CONDITIONS = 1_000
#: Ligands times descriptors, and descriptors times conditions.
MAX_VALUES = 8_000_000
#: Pairs times conditions, in one search.
MAX_MODELS = 5_000_000_000


class Settings(BaseModel):
    """How models are fitted and validated."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    #: Conditions with a lower median are left out. None means 25 % for yields, and no filter for other responses.
    min_median: float | None = None
    prune: float = Field(default=0.9, gt=0, le=1)
    squares: bool = True
    transform: bool = True
    #: The alpha of the search. Its winners get their own.
    alpha: float = Field(default=1.0, ge=1e-6, le=1e6)
    permutations: int = Field(default=200, ge=0, le=100_000)
    #: None means one for each ligand, or ten where that would be slow.
    folds: int | None = Field(default=None, ge=2)
    seed: int = Field(default=0, ge=0)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError("; ".join(f"{item['loc'][0]}: {item['msg']}" for item in error.errors())) from None

"""``model.json``: the fitted models as plain numbers."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, read_text, write_atomically
from nhc_descriptors.modelling.models.equations import PairFit
from nhc_descriptors.modelling.models.kernels import Kernels
from nhc_descriptors.modelling.models.process import ProcessFit
from nhc_descriptors.modelling.models.scaling import Scaler
from nhc_descriptors.modelling.settings import Settings

FORMAT_VERSION = 1
MODELS = ("recommended", "specific", "agnostic")


class Model(BaseModel):
    """The `recommended`, `specific` and `agnostic` models of one screen. Nothing in it comes from a test ligand.

    `nhc_descriptors.model` makes one, `save` and `load` keep it as JSON, and `nhc_descriptors.predict` uses it.

    Example:
        >>> nhc.model("descriptors.csv", "yields.csv", permutations=0).model.save("model.json")
        >>> nhc.Model.load("model.json").is_yield
        True
    """

    format_version: int = FORMAT_VERSION
    written_by: str
    #: The training table's method fingerprint, if it had one.
    fingerprint: str | None
    settings: Settings
    response: str
    is_yield: bool
    bounds: tuple[float, float]
    conditions: list[str]
    ligands: list[str]
    #: Every name that the training ligands were entered under, with its canonical SMILES where that is known.
    structures: dict[str, str] = {}
    wingtips: list[str]
    #: The models that beat the baseline.
    beating: list[str]
    recommended: ProcessFit
    specific: PairFit
    agnostic: PairFit
    #: By model, the nested prediction less the measured value, for each ligand and condition.
    errors: dict[str, Floats]
    descriptors: list[str]
    #: The training ligands' descriptors, which define the z-scores, the kernels and the domain.
    training: Floats

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        wells, size, process = (len(self.ligands), len(self.conditions)), len(self.descriptors), self.recommended
        pairs = self.specific.equations, self.agnostic.equations
        if not (
            self.training.shape == (wells[0], size)
            and len(self.scaler.columns) == size
            and (process.weights.shape, process.offset.shape) == ((2, size), wells[1:])
            and all(name in self.errors and self.errors[name].shape == wells for name in MODELS)
            and process.overall_duals.shape == process.weighted_duals.shape == wells
            and all(len(equations) == wells[1] and all(e.terms for e in equations) for equations in pairs)
            and all(0 <= term.column < size for equations in pairs for e in equations for term in e.terms)
        ):
            raise ValueError("its parts do not fit together")
        return self

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a ``model.json``, or the one in a folder."""
        path = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
        try:
            stored = json.loads(read_text(path))
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: made by a newer release; upgrade nhc_descriptors to use it")
            return cls.model_validate(stored)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            first = error.errors()[0] if isinstance(error, ValidationError) else None
            cause = " ".join(map(str, [*first["loc"], first["msg"]])) if first else repr(error)[:200]
            raise InputError(f"{path}: not a model that `nhc model` wrote, or damaged ({cause})") from error

    def save(self, path: PathLike) -> None:
        write_atomically(Path(path), self.model_dump_json() + "\n")

    @property
    def possible(self) -> tuple[float, float]:
        """The lowest and the highest value that an interval may reach."""
        return self.bounds if self.is_yield else (-math.inf, math.inf)

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.of(self.training)

    @cached_property
    def _kernels(self) -> Kernels:
        return Kernels(self.scaler(self.training))

    def reliance(self, name: str) -> Floats:
        """Each descriptor's share (columns) in a model: a row for each condition, or one for all."""
        if name not in MODELS:
            raise InputError(f"no model {name!r}; choose from {', '.join(MODELS)}")
        fit: PairFit | ProcessFit = getattr(self, name)
        return fit.reliance(len(self.descriptors))

    def values(self, name: str, x: Floats) -> Floats:
        """A model's predictions by ligand and condition. ``x`` has a column for each of ``descriptors``."""
        z = self.scaler(x)
        found = self.recommended.predict(z, self._kernels) if name == "recommended" else getattr(self, name).predict(z)
        return found.clip(*self.bounds)

"""The sections of a workflow. The files in ``workflows`` explain each setting."""

import os
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

Positive = Annotated[float, Field(gt=0)]
#: One word of another program's input, which must not be able to end its line or its quotes.
Keyword = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.,+*()-]*$", max_length=60, coerce_numbers_to_str=True)]
Functional = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
DftFunctional = Annotated[str, Field(pattern=r"^(bp86|pbe|tpss)(-d3|-d3bj)?$")]
DftBasis = Literal["def2-SVP", "def2-TZVP", "def2-TZVPP", "def2-QZVPP"]
Solvent = Literal[
    "acetone", "acetonitrile", "aniline", "benzaldehyde", "benzene", "chloroform", "cs2", "dichloromethane",
    "diethylether", "dioxane", "dmf", "dmso", "ethanol", "ethylacetate", "furan", "hexadecane", "hexane",
    "methanol", "nitromethane", "octanol", "phenol", "thf", "toluene", "water",
]  # fmt: skip


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SearchSettings(Section):
    effort: Annotated[float, Field(gt=0, le=1000)]
    window: Positive
    builder: Literal["builtin", "aarontools"] = "builtin"
    program: Literal["builtin", "crest", "library"] = "builtin"
    crest_mode: Literal["default", "quick", "squick", "mquick"] = "default"


class ConformerSettings(Section):
    candidates: Annotated[int, Field(ge=1, le=1000)]
    refined: Annotated[int, Field(ge=0)]
    representatives: Annotated[int, Field(ge=1, le=1000)]
    lowest: Annotated[int, Field(ge=0)]
    window: Annotated[float, Field(ge=0)]
    temperature: Positive
    optimiser: Literal["builtin", "xtb"] = "builtin"
    level: str


class PropertySettings(Section):
    dielectric: Annotated[float, Field(ge=1)]
    solvents: tuple[Solvent, ...]
    continuum: Literal["alpb", "ddcosmo"] = "alpb"
    engine: str = "gfn2"


class StericSettings(Section):
    radii: Annotated[tuple[Annotated[float, Field(ge=0.5, le=20)], ...], Field(min_length=1)]


class TurbomoleSettings(Section):
    optimisation_functional: Functional
    optimisation_basis: Keyword
    functionals: Annotated[tuple[Functional, ...], Field(min_length=1)]
    basis: Keyword
    grid: Keyword
    dielectric: Annotated[float, Field(ge=1)]


class CosmothermSettings(Section):
    solvents: tuple[Keyword, ...]
    temperature: Positive
    parameters: Keyword
    database: Keyword
    basis: Keyword
    # COSMOtherm's input has each folder in quotes, on one line.
    folders: tuple[Annotated[str, Field(pattern=r'^[^"\x00-\x1f]+$')], ...] = ()
    smiles: tuple[Annotated[str, Field(pattern=r"^[\w.,+*()-]+ *= *\S+$", max_length=300)], ...] = ()

    @field_validator("folders")
    @classmethod
    def _absolute(cls, folders: tuple[str, ...]) -> tuple[str, ...]:
        """The jobs run in other folders than the one in which these were typed."""
        return tuple(os.path.abspath(os.path.expanduser(folder)) for folder in folders)  # noqa: PTH100, PTH111

    @field_validator("smiles")
    @classmethod
    def _computable(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        from nhc_descriptors.structures.solvents import named_smiles, solvent_molecule

        for smiles in named_smiles(entries).values():
            solvent_molecule(smiles)
        return entries


class PyscfSettings(Section):
    functionals: Annotated[tuple[DftFunctional, ...], Field(min_length=1)]
    basis: DftBasis
    dielectric: Annotated[float, Field(ge=1)]
    geometries: Literal["xtb", "dft"]
    optimisation_functional: DftFunctional
    optimisation_basis: DftBasis


class CpcmxSettings(Section):
    solvents: tuple[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=40)], ...]


class CalculatorSettings(Section):
    """A study stores the ``name`` alone, because the rest says which code to run."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_. -]*$", max_length=60)]
    source: Annotated[str, Field(pattern=r"^([\w.]+:[\w.]+)?$")] = ""
    options: dict[str, Any] = {}


class PluginSettings(Section):
    descriptors: tuple[str, ...] = ()
    engines: tuple[str, ...] = ()


class Limits(Section):
    job_seconds: Positive

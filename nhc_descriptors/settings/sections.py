"""The sections of a workflow. The files in ``workflows`` explain each setting."""

import os
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from nhc_descriptors.engines.levels import GAS, DftLevel, GeometryLevel, XtbLevel

_CHLOROFORM = 4.81  # its dielectric constant, in ALPB and in the paper

Positive = Annotated[float, Field(gt=0)]
#: One word of another program's input, which must not be able to end its line or its quotes.
Keyword = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.,+*()-]*$", max_length=60, coerce_numbers_to_str=True)]
Functional = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
DftFunctional = Annotated[str, Field(pattern=r"^(bp86|pbe|tpss)(-d3|-d3bj)?$")]
DftBasis = Literal["def2-SVP", "def2-TZVP", "def2-TZVPP", "def2-QZVPP"]
#: One word of a batch script's header.
QueueWord = Annotated[str, Field(pattern=r"^[\w.,:@/-]*$", max_length=100, coerce_numbers_to_str=True)]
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
    # A study that was stored without these had their defaults.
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
    #: A study that was stored without it has GFN2-xTB's geometries, until its next run takes the default.
    level: GeometryLevel | None = None


class PropertySettings(Section):
    dielectric: Annotated[float, Field(ge=1)]
    solvents: tuple[Solvent, ...]
    continuum: Literal["alpb", "ddcosmo"] = "alpb"

    @property
    def main_level(self) -> XtbLevel:
        if (self.continuum, self.dielectric) == ("alpb", _CHLOROFORM):
            return XtbLevel(_CHLOROFORM, "chloroform")
        return GAS if self.dielectric == 1 else XtbLevel(dielectric=self.dielectric)

    @property
    def solvent_levels(self) -> list[XtbLevel]:
        """The levels that give a solvation energy alone."""
        return [XtbLevel(solvent=solvent) for solvent in dict.fromkeys(self.solvents)]

    @property
    def full_levels(self) -> list[XtbLevel]:
        """The levels that get every property: the main one first, then the gas phase."""
        return list(dict.fromkeys([self.main_level, GAS]))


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

    @property
    def levels(self) -> list[DftLevel]:
        """The main one first."""
        media = (self.dielectric, 1.0)
        return list(dict.fromkeys(DftLevel(name, self.basis, medium) for name in self.functionals for medium in media))

    @property
    def strain_levels(self) -> list[DftLevel]:
        return [level for level in self.levels if level.functional == self.functionals[0]]

    @property
    def optimisation_level(self) -> DftLevel | None:
        return DftLevel(self.optimisation_functional, self.optimisation_basis) if self.geometries == "dft" else None


class CpcmxSettings(Section):
    solvents: tuple[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=40)], ...]


class PluginSettings(Section):
    descriptors: tuple[str, ...] = ()
    engines: tuple[str, ...] = ()


class ClusterSettings(Section):
    system: Literal["slurm", "pbs", "sge"]
    jobs: Annotated[int, Field(ge=1, le=10_000)]
    cores: Annotated[int, Field(ge=1, le=1024)]
    memory: Annotated[str, Field(pattern=r"^\d+ ?[MGT]i?B$")]
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")]
    queue: QueueWord
    account: QueueWord
    interface: QueueWord
    directives: tuple[str, ...]
    prologue: tuple[str, ...]


class Limits(Section):
    job_seconds: Positive

"""Workflow settings: a validated TOML file, with changes from the command line."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, digest, read_text
from nhc_descriptors.engines.levels import GAS, XtbLevel

#: Raise when a change to the code changes a geometry or a calculation. Stored results are then not reused.
METHOD_VERSION = 2
#: Raise when a change to the code changes what a descriptor column holds.
DEFINITIONS_VERSION = 1
DEFAULT_WORKFLOW, PAPER_WORKFLOW = "xtb", "paper"
_LICENSED = ("turbomole.", "cosmotherm.")

Positive = Annotated[float, Field(gt=0)]
#: One word of another program's input, which must not be able to end its line or its quotes.
Keyword = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.,+*()-]*$", max_length=60, coerce_numbers_to_str=True)]
Functional = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
Solvent = Literal[
    "acetone", "acetonitrile", "aniline", "benzaldehyde", "benzene", "chloroform", "cs2", "dichloromethane",
    "diethylether", "dioxane", "dmf", "dmso", "ethanol", "ethylacetate", "furan", "hexadecane", "hexane",
    "methanol", "nitromethane", "octanol", "phenol", "thf", "toluene", "water",
]  # fmt: skip


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SearchSettings(_Section):
    effort: Annotated[float, Field(gt=0, le=1000)]
    window: Positive
    # A study that was stored without these had their defaults.
    builder: Literal["builtin", "aarontools"] = "builtin"
    program: Literal["builtin", "crest"] = "builtin"
    crest_mode: Literal["default", "quick", "squick", "mquick"] = "default"


class ConformerSettings(_Section):
    candidates: Annotated[int, Field(ge=1, le=1000)]
    refined: Annotated[int, Field(ge=0)]
    representatives: Annotated[int, Field(ge=1, le=1000)]
    lowest: Annotated[int, Field(ge=0)]
    window: Annotated[float, Field(ge=0)]
    temperature: Positive
    optimiser: Literal["builtin", "xtb"] = "builtin"


class PropertySettings(_Section):
    dielectric: Annotated[float, Field(ge=1)]
    solvents: tuple[Solvent, ...]

    @property
    def main_level(self) -> XtbLevel:
        return GAS if self.dielectric == 1 else XtbLevel(dielectric=self.dielectric)

    @property
    def full_levels(self) -> list[XtbLevel]:
        """The levels that get every property: the main one first, then the gas phase."""
        return list(dict.fromkeys([self.main_level, GAS]))


class StericSettings(_Section):
    radii: Annotated[tuple[Annotated[float, Field(ge=0.5, le=20)], ...], Field(min_length=1)]


class TurbomoleSettings(_Section):
    optimisation_functional: Functional
    optimisation_basis: Keyword
    functionals: Annotated[tuple[Functional, ...], Field(min_length=1)]
    basis: Keyword
    grid: Keyword
    dielectric: Annotated[float, Field(ge=1)]


class CosmothermSettings(_Section):
    solvents: tuple[Keyword, ...]
    temperature: Positive
    parameters: Keyword
    database: Keyword
    basis: Keyword


class Limits(_Section):
    job_seconds: Positive


class Workflow(_Section):
    """All settings of a study. ``workflows/xtb.toml`` explains each and holds the defaults."""

    seed: Annotated[int, Field(ge=0)]
    search: SearchSettings
    conformers: ConformerSettings
    properties: PropertySettings
    sterics: StericSettings
    limits: Limits
    #: With these, xTB only gives the starts, and the descriptors come from these programs.
    turbomole: TurbomoleSettings | None = None
    cosmotherm: CosmothermSettings | None = None

    @property
    def fingerprint(self) -> str:
        """Equal for two tables whose columns mean the same, whatever their seeds."""
        method = self.model_dump_json(exclude={"seed", "limits"}, exclude_defaults=True)
        return digest(f"{METHOD_VERSION} {DEFINITIONS_VERSION} {method}", 12)


def load_workflow(
    workflow: PathLike | Workflow | None = None, settings: Mapping[str, object] | None = None
) -> Workflow:
    """A shipped workflow by name, or a file, with ``settings`` such as ``{"search.effort": 2}`` on top."""
    defaults = _flattened(_read(DEFAULT_WORKFLOW))
    licensed = {key: value for key, value in _flattened(_read(PAPER_WORKFLOW)).items() if key.startswith(_LICENSED)}
    known = [*defaults, *licensed]
    if isinstance(workflow, Workflow):
        given = _flattened(workflow.model_dump(exclude_none=True))
    else:
        given = _flattened(_read(workflow or DEFAULT_WORKFLOW))
    given |= _flattened(settings or {})
    values = defaults | (licensed if licensed.keys() & given else {}) | given
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, bool):  # pydantic would read it as 0 or 1
            raise InputError(f"bad setting {key} = {value}: no setting is a switch")
        if key not in known:
            close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
            hint = f"did you mean {' or '.join(close)}?" if close else f"the settings are {', '.join(known)}"
            raise InputError(f"unknown setting {key!r}; {hint}")
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return Workflow.model_validate(nested)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'][:2]))} = {e['input']!r}: {e['msg']}" for e in error.errors()]
        raise InputError(f"bad setting {'; '.join(problems)}") from None


def _read(workflow: PathLike) -> dict[str, Any]:
    shipped = {
        file.name.removesuffix(".toml"): file
        for file in files("nhc_descriptors.workflows").iterdir()
        if file.name.endswith(".toml")
    }
    name = os.fspath(workflow)
    if name in shipped:
        return tomllib.loads(shipped[name].read_text(encoding="utf-8"))
    if not Path(name).exists():
        raise InputError(f"no workflow {name!r}: give a TOML file, or one of: {', '.join(sorted(shipped))}")
    try:
        return tomllib.loads(read_text(Path(name)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}: not valid TOML ({error})") from None


def _flattened(table: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat

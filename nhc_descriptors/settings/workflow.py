"""Workflow settings: a validated TOML file, with changes from the command line."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list, digest, read_toml
from nhc_descriptors.engines.levels import GeometryLevel
from nhc_descriptors.structures.species import LIGAND_SPECIES, Species
from nhc_descriptors.structures.templates import read_species
from nhc_descriptors.study import settings as sections

#: Raise when a change to the code changes a geometry or a calculation. Raise its job's revision too.
METHOD_VERSION = 3
#: Raise when a change to the code changes what a descriptor column holds.
DEFINITIONS_VERSION = 2
DEFAULT_WORKFLOW, PAPER_WORKFLOW = "xtb", "paper"
_ANY_CASE = ("search.", "conformers.", "properties.", "pyscf.", "cpcmx.", "cluster.system")
#: Each group of optional sections, by the shipped workflow that holds its defaults.
_OPTIONAL = {
    "paper": ("turbomole.", "cosmotherm."),
    "pyscf": ("pyscf.",),
    "cpcmx": ("cpcmx.",),
    "cluster": ("cluster.",),
}


class Levels(BaseModel):
    """The names of the levels of the plain columns, of the conformers' ranking and of their geometries."""

    main: str
    ranking: str
    geometry: str


class Workflow(sections.Section):
    """All settings of a study. ``workflows/xtb.toml`` explains each and holds the defaults."""

    seed: Annotated[int, Field(ge=0)]
    search: sections.SearchSettings
    conformers: sections.ConformerSettings
    properties: sections.PropertySettings
    sterics: sections.StericSettings
    limits: sections.Limits
    #: With these, xTB only gives the starts, and the descriptors come from these programs.
    turbomole: sections.TurbomoleSettings | None = None
    cosmotherm: sections.CosmothermSettings | None = None
    pyscf: sections.PyscfSettings | None = None
    cpcmx: sections.CpcmxSettings | None = None
    species: tuple[Species, ...] = ()
    plugins: sections.PluginSettings = sections.PluginSettings()
    #: A study does not store it: it describes a machine, and holds commands that opening a study must not run.
    cluster: sections.ClusterSettings | None = None

    @property
    def fingerprint(self) -> str:
        """Equal for two tables whose columns mean the same, whatever their seeds."""
        left_out: dict[str, Any] = dict.fromkeys(("seed", "limits", "cluster"), True)
        if self.search.program == "library":  # its conformers are those of the built-in search
            left_out["search"] = {"program"}
        method = self.model_dump_json(exclude=left_out, exclude_defaults=True)
        return digest(f"{METHOD_VERSION} {DEFINITIONS_VERSION} {method}", 12)

    @property
    def species_names(self) -> list[str]:
        return [*LIGAND_SPECIES, *(species.name for species in self.species)]

    @property
    def ranks_with_dft(self) -> bool:
        return bool(self.pyscf or self.turbomole)

    def named(self, species: str) -> str:
        """A species' name, given in any letter case."""
        if species.lower() not in self.species_names:
            raise InputError(f"unknown species {species!r}; choose from {', '.join(self.species_names)}")
        return species.lower()

    @property
    def xtb_level(self) -> GeometryLevel:
        """The level that optimises and ranks the search's candidates."""
        return self.conformers.level or "gfn2"

    @property
    def levels(self) -> Levels:
        if not self.pyscf:
            return Levels(main=self.properties.main_level.name, ranking=self.xtb_level, geometry=self.xtb_level)
        main, optimisation = self.pyscf.levels[0], self.pyscf.optimisation_level
        geometry = optimisation.name if optimisation else self.xtb_level
        return Levels(main=main.name, ranking=main.in_gas.name, geometry=geometry)


def load_workflow(
    workflow: PathLike | Workflow | None = None, settings: Mapping[str, object] | None = None
) -> Workflow:
    """A shipped workflow by name, or a file, with ``settings`` such as ``{"search.effort": 2}`` on top."""
    defaults = _flattened(_read(DEFAULT_WORKFLOW))
    optional = [
        {key: value for key, value in _flattened(_read(name)).items() if key.startswith(prefixes)}
        for name, prefixes in _OPTIONAL.items()
    ]
    known = defaults | {key: value for group in optional for key, value in group.items()}
    if isinstance(workflow, Workflow):
        given = _flattened(workflow.model_dump(exclude_none=True))
    else:
        given = _with_templates(_flattened(_read(workflow or DEFAULT_WORKFLOW)), Path(workflow or "").parent)
    given |= _with_templates(_flattened(settings or {}), Path())
    values = (
        defaults | {key: value for group in optional if group.keys() & given for key, value in group.items()} | given
    )
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, bool):  # pydantic would read it as 0 or 1
            raise InputError(f"bad setting {key} = {value}: no setting is a switch")
        if key not in known:
            close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
            hint = f"did you mean {' or '.join(close)}?" if close else f"the settings are {', '.join(known)}"
            raise InputError(f"unknown setting {key!r}; {hint}")
        if isinstance(known[key], list) and isinstance(value, str | int | float):
            value = [value]
        if key.startswith(_ANY_CASE):
            value = _plain(value)
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return _consistent(Workflow.model_validate(nested))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'][:2]))} = {e['input']!r}: {e['msg']}" for e in error.errors()]
        raise InputError(f"bad setting {'; '.join(problems)}") from None


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return (
        re.sub(r"(?<=^def2-).*", lambda rest: rest[0].upper(), value.strip().lower())
        if isinstance(value, str)
        else value
    )


def _with_templates(values: dict[str, object], folder: Path) -> dict[str, object]:
    """A workflow holds its species themselves, so that a study needs their files no more."""
    if "species" not in values:
        return values
    items = as_list(values["species"])
    return values | {"species": [read_species(folder / i) if isinstance(i, str | os.PathLike) else i for i in items]}


def _consistent(workflow: Workflow) -> Workflow:
    if workflow.turbomole and (workflow.pyscf or workflow.cpcmx or workflow.plugins.engines):
        raise InputError("the [turbomole] settings do not combine with [pyscf], [cpcmx] or an engine plugin")
    if workflow.ranks_with_dft and workflow.search.program == "library":
        raise InputError("the library lacks conformers that xTB ranks high and DFT may rank low; use a search")
    if len(set(workflow.species_names)) < len(workflow.species_names):
        raise InputError("two species' template files have the same name")
    return workflow


def _read(workflow: PathLike) -> dict[str, Any]:
    shipped = {
        file.name.removesuffix(".toml"): file
        for file in files("nhc_descriptors.workflows").iterdir()
        if file.name.endswith(".toml")
    }
    name = os.fspath(workflow)
    if name.lower() in shipped:
        return tomllib.loads(shipped[name.lower()].read_text(encoding="utf-8"))
    if not Path(name).exists():
        raise InputError(f"no workflow {name!r}: give a TOML file, or one of: {', '.join(sorted(shipped))}")
    return read_toml(Path(name))


def _flattened(table: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        name = prefix + key.strip().lower()
        for full_name, item in (_flattened(value, f"{name}.") if isinstance(value, Mapping) else {name: value}).items():
            if full_name in flat:
                raise InputError(f"the setting {full_name} is given twice")
            flat[full_name] = item
    return flat

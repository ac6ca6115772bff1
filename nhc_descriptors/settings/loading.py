"""Reading a workflow: a validated TOML file, with changes from the command line."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list, read_toml
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.templates import read_species

DEFAULT_WORKFLOW, PAPER_WORKFLOW = "xtb", "paper"
#: The one setting that is a table of someone else's keys, whose letter case counts.
_OPTIONS = "calculator.options"
_ANY_CASE = ("paper_species", "search.", "conformers.", "properties.", "pyscf.", "cpcmx.", "cluster.system")
#: Each group of optional sections, by the shipped workflow that holds its defaults.
_OPTIONAL = {
    "paper": ("turbomole.", "cosmotherm."),
    "pyscf": ("pyscf.",),
    "cpcmx": ("cpcmx.",),
    "cluster": ("cluster.",),
}


def load_workflow(
    workflow: PathLike | Workflow | None = None, settings: Mapping[str, object] | None = None
) -> Workflow:
    """A shipped workflow by name, or a file, with ``settings`` such as ``{"search.effort": 2}`` on top."""
    defaults = flattened(_read(DEFAULT_WORKFLOW))
    optional = [
        {key: value for key, value in flattened(_read(name)).items() if key.startswith(prefixes)}
        for name, prefixes in _OPTIONAL.items()
    ]
    known = defaults | {key: value for group in optional for key, value in group.items()} | settings_in("calculator")
    if isinstance(workflow, Workflow):
        given = flattened(workflow.model_dump(exclude_none=True))
    else:
        given = settings_in(workflow or DEFAULT_WORKFLOW)
    given = changed(given, _with_templates(flattened(settings or {}), Path()))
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


def settings_in(workflow: PathLike) -> dict[str, object]:
    """Return the settings that a workflow file names, under the names that ``--set`` takes."""
    return _with_templates(flattened(_read(workflow)), Path(workflow).parent)


def changed(settings: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    """A calculator takes the place of ``conformers.level``, so naming a level again puts the calculator away."""
    drops_calculator = "conformers.level" in changes
    kept = {key: value for key, value in settings.items() if not (drops_calculator and key.startswith("calculator."))}
    return {**kept, **changes}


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
    if workflow.calculator and workflow.search.program == "library":
        raise InputError("the library's conformers are those of the default level; a calculator needs a search")
    if workflow.ranks_with_dft and workflow.search.program == "library":
        raise InputError("the library lacks conformers that xTB ranks high and DFT may rank low; use a search")
    _ = workflow.chemistry  # it checks the species and the reactions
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


def flattened(table: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        name = prefix + key.strip().lower()
        entries = flattened(value, f"{name}.") if isinstance(value, Mapping) and name != _OPTIONS else {name: value}
        for full_name, item in entries.items():
            if full_name in flat:
                raise InputError(f"the setting {full_name} is given twice")
            flat[full_name] = item
    return flat

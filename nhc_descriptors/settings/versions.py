"""The versions of what a workflow needs. Asking for them also shows at once what is missing."""

from collections.abc import Callable, Collection, Mapping

from nhc_descriptors.core.errors import MissingProgramError
from nhc_descriptors.core.plugins import Kind, load_plugin, plugin_version
from nhc_descriptors.execution.libraries import library_version
from nhc_descriptors.execution.programs import program_version
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.workflow import Workflow

_LIBRARIES = ("nhc_descriptors", "gfnff", "tblite", "dftd3", "rdkit")
#: The outside programs that can have a part in the conformers.
SEARCH_PROGRAMS = ("AaronTools", "crest", "xtb")


def plugin_versions(kind: Kind, names: Collection[str]) -> dict[str, str]:
    for name in names:
        load_plugin(kind, name)
    return {f"{kind} {name}": plugin_version(kind, name) for name in names}


def descriptor_versions(workflow: Workflow) -> dict[str, str]:
    """Return the versions of the libraries and descriptor plugins, which both a run and a parse need."""
    plugins = workflow.plugins.descriptors
    found = {name: library_version(name) for name in _LIBRARIES} | plugin_versions("descriptors", plugins)
    if plugins or workflow.species or workflow.reactions:
        from nhc_descriptors.descriptors.definitions import check_definitions

        check_definitions(workflow.chemistry, plugins)
    return found


def needed_versions(workflow: Workflow, method: Method, earlier: Mapping[str, str] = {}) -> dict[str, str]:
    """What is gone keeps its ``earlier`` version, so that a study's stored jobs serve on another machine."""
    found = descriptor_versions(workflow)

    def add(name: str, look_up: Callable[[str], str], alternative: str) -> None:
        try:
            found[name] = found.get(name) or look_up(name)
        except MissingProgramError as error:
            if name not in earlier:
                raise MissingProgramError(f"{error}, or {alternative}") from None
            found[name] = earlier[name]

    if workflow.search.builder == "aarontools":
        add("AaronTools", library_version, "set search.builder=builtin")
    if workflow.search.program == "crest":
        add("crest", program_version, "set search.program=builtin")
    if found.get("crest", "").startswith("2."):
        add("xtb", program_version, "use CREST 3, which unlike CREST 2 does not need it")
    for engine in method.engines:
        for program in engine.programs:
            add(program, engine.version, engine.alternative)
    return found

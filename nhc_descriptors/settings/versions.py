"""The versions of what a workflow needs. Asking for them also shows at once what is missing."""

from collections.abc import Callable, Collection, Mapping
from importlib.metadata import PackageNotFoundError, version

from nhc_descriptors.core.errors import MissingProgramError
from nhc_descriptors.core.plugins import Kind, load_plugin, plugin_version
from nhc_descriptors.execution.programs import program_version
from nhc_descriptors.settings.workflow import Workflow

_LIBRARIES = ("nhc_descriptors", "gfnff", "tblite", "dftd3", "rdkit", "morfeus-ml")
EXTRAS = {
    "AaronTools": "aarontools",
    "pyscf": "dft",
    "pyscf-dispersion": "dft",
    "distributed": "cluster",
    "dask-jobqueue": "cluster",
}
#: These come after the conformers, and are in the keys of their own jobs alone. So adding one needs no new search.
_LATE = ("pyscf", "CPCM-X", "descriptors ", "engines ")


def extra_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        remedy = f'run `pip install ".[{EXTRAS[library]}]"` in the project\'s folder'
        raise MissingProgramError(f"{library} is not installed; {remedy}") from None


def is_late(program: str) -> bool:
    return program.startswith(_LATE)


def plugin_versions(kind: Kind, names: Collection[str]) -> dict[str, str]:
    for name in names:
        load_plugin(kind, name)
    if kind == "descriptors" and names:
        from nhc_descriptors.descriptors.definitions import quantities

        quantities(tuple(names))  # refuses a quantity that is defined twice
    return {f"{kind} {name}": plugin_version(kind, name) for name in names}


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def needed_versions(workflow: Workflow, earlier: Mapping[str, str] = {}) -> dict[str, str]:
    """What is gone keeps its ``earlier`` version, so that a study's stored jobs serve on another machine."""
    found = library_versions()

    def add(name: str, look_up: Callable[[str], str], instead: str) -> None:
        try:
            found[name] = look_up(name)
        except MissingProgramError as error:
            if name not in earlier:
                raise MissingProgramError(f"{error}, or {instead}") from None
            found[name] = earlier[name]

    if workflow.search.builder == "aarontools":
        add("AaronTools", extra_version, "set search.builder=builtin")
    if workflow.search.program == "crest":
        add("crest", program_version, "set search.program=builtin")
    if found.get("crest", "").startswith("2."):
        add("xtb", program_version, "use CREST 3, which unlike CREST 2 does not need it")
    if workflow.conformers.optimiser == "xtb":
        add("xtb", program_version, "set conformers.optimiser=builtin")
    if workflow.cpcmx and workflow.cpcmx.solvents:
        add("CPCM-X", lambda _: f"xtb {program_version('xtb')}", "set cpcmx.solvents=[]")
    for library in ("pyscf", "pyscf-dispersion") if workflow.pyscf else ():
        add(library, extra_version, "choose another workflow")
    plugins = workflow.plugins
    return found | plugin_versions("descriptors", plugins.descriptors) | plugin_versions("engines", plugins.engines)

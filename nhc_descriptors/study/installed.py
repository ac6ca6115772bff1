"""The versions of what a workflow needs. Asking for them also shows at once what is missing."""

from collections.abc import Callable, Mapping
from importlib.metadata import PackageNotFoundError, version

from nhc_descriptors.core.errors import MissingProgramError
from nhc_descriptors.engines.programs import program_version
from nhc_descriptors.study.workflow import Workflow

_LIBRARIES = ("nhc_descriptors", "gfnff", "tblite", "rdkit", "morfeus-ml")
EXTRAS = {"AaronTools": "aarontools", "pyscf": "dft"}


def extra_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        remedy = f'run `pip install ".[{EXTRAS[library]}]"` in the project\'s folder'
        raise MissingProgramError(f"{library} is not installed; {remedy}") from None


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
    return found

"""Which programs and extras are there, and whether they work: the call behind ``nhc doctor``."""

import asyncio
import shutil
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from nhc_descriptors.core.errors import CalculationError, MissingProgramError, NhcError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.plugins import Kind, installed, load_plugin, plugin_version
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.dft.engine import Pyscf, dft_level
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.engines.gfn2.engine import GAS, Gfn2
from nhc_descriptors.engines.xtb import XtbOptimiser
from nhc_descriptors.execution.libraries import library_version
from nhc_descriptors.execution.programs import program_version, run_program
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.settings.loading import PAPER_WORKFLOW, load_workflow
from nhc_descriptors.structures.perception import Structure, as_species
from nhc_descriptors.structures.species import shipped_species

_SECONDS = 180  # the first job compiles the numba loops
_SMALLEST_NHC = "CN1[C]N(C)C=C1"
_DMS_ENERGY = -10.5715  # hartree, by xtb 6.7.1
#: A name, its use, and a trial that gives its version and whether a job was run.
_Check = tuple[str, str, Callable[[], tuple[str, bool]]]


class Finding(NamedTuple):
    """``advice`` says how to get what is missing, or what went wrong."""

    name: str
    state: Literal["works", "untested", "missing", "broken"]
    version: str
    used_for: str
    advice: str


def doctor() -> list[Finding]:
    """Run a tiny real job with each program and extra that is present.

    Returns:
        A finding for each: its ``name``, its ``state`` (works, untested, missing or broken), its ``version``, what it
        is ``used_for``, and any ``advice``.

    Example:
        >>> nhc.doctor()[0].state
        'works'
    """
    workers = Workers(None, _SECONDS)
    plugins: list[_Check] = [
        (name, f"plugin: {kind}", partial(_plugin, kind, name)) for kind in get_args(Kind) for name in installed(kind)
    ]

    async def examine(name: str, used_for: str, trial: Callable[[], tuple[str, bool]]) -> Finding:
        try:
            found, tested = await workers.call(trial)
        except NhcError as error:
            return Finding(
                name, "missing" if isinstance(error, MissingProgramError) else "broken", "", used_for, str(error)
            )
        return Finding(name, "works" if tested else "untested", found, used_for, "")

    async def everything() -> list[Finding]:
        return await asyncio.gather(*(examine(*check) for check in [*_CHECKS, *plugins]))

    return workers.drive(everything())


def _dms() -> Structure:
    species = shipped_species()["dms"]
    return as_species(species.fragment(), species)


def _optimises_dms(*engines: Engine) -> bool:
    """The last engine must end at GFN2-xTB's minimum."""
    molecule = _dms().molecule
    for engine in engines:
        found = engine.optimise(molecule, _dms().bonds)
        molecule = Molecule.of(found.geometry)
    if abs(found.energy - _DMS_ENERGY) > 1e-3:
        raise CalculationError(f"it gives dimethyl sulfide {found.energy:.4f} hartree, not {_DMS_ENERGY}")
    return True


def _builtin() -> tuple[str, bool]:
    return f"{version('gfnff')}, {version('tblite')}", _optimises_dms(CORRECTED_GFN1, Gfn2())


def _xtb() -> tuple[str, bool]:
    return program_version("xtb"), _optimises_dms(XtbOptimiser(GAS))


def _crest() -> tuple[str, bool]:
    from nhc_descriptors.engines.crest import metadynamics

    return program_version("crest"), bool(metadynamics(_dms().molecule, [0, 1, 2], 6, 2, ["--mquick"]))


def _aarontools() -> tuple[str, bool]:
    from nhc_descriptors.structures.building import build_structure

    return library_version("AaronTools"), bool(
        build_structure(_SMALLEST_NHC, shipped_species()["cis"], 0, "aarontools")
    )


def _pyscf() -> tuple[str, bool]:
    found = f"{library_version('pyscf')}, {library_version('pyscf-dispersion')}"
    return found, bool(Pyscf(dft_level("bp86-d3", "def2-SVP", 4.81)).calculate(_dms().molecule))


def _dask() -> tuple[str, bool]:
    return f"{library_version('distributed')}, {library_version('dask-jobqueue')}", False  # a job needs a cluster


def _plugin(kind: Kind, name: str) -> tuple[str, bool]:
    load_plugin(kind, name)
    return plugin_version(kind, name), False


def _turbomole() -> tuple[str, bool]:
    from nhc_descriptors.parsers.discovery import find_sources
    from nhc_descriptors.parsers.sources import read_source
    from nhc_descriptors.pipelines.protocol.steps import conformer_runs

    def read(folder: Path) -> str:
        reading = read_source(*find_sources([folder / "ridft.out"]))
        if not reading.records:
            raise CalculationError(reading.refused[0].cause)
        if "npa" not in reading.records[0].charges:
            raise CalculationError(f"its natural charges were not read {' '.join(reading.records[0].notes)}".strip())
        return reading.records[0].version

    _require_licensed("ridft", "TURBOMOLE")
    settings = load_workflow(PAPER_WORKFLOW).turbomole
    assert settings
    optimisation, main, *_ = conformer_runs(_dms(), settings, None)
    return run_program("ridft", [], optimisation.inputs | main.inputs, read), True


def _cosmotherm() -> tuple[str, bool]:
    _require_licensed("cosmotherm", "COSMOtherm")
    return "", False  # a job needs the database and a .cosmo file


def _require_licensed(program: str, product: str) -> None:
    if not shutil.which(program):
        raise MissingProgramError(f"{program} is not on the PATH; {product} needs a licence from its vendor")


_CHECKS: tuple[_Check, ...] = (
    ("gfnff, tblite", "the default workflow", _builtin),
    ("xtb", "-w crest, -w cpcmx", _xtb),
    ("crest", "-w crest, -w paper", _crest),
    ("AaronTools", "search.builder", _aarontools),
    ("pyscf", "-w pyscf, IBO charges", _pyscf),
    ("dask", "--scheduler, -w cluster", _dask),
    ("TURBOMOLE", "-w paper", _turbomole),
    ("COSMOtherm", "-w paper", _cosmotherm),
)

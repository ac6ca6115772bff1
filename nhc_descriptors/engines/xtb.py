"""The xtb program as an engine: its optimiser, and its CPCM-X."""

import re
from dataclasses import dataclass
from pathlib import Path

from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.structure_files import read_ensemble, xyz_text
from nhc_descriptors.engines.engine import Engine, Watch
from nhc_descriptors.execution.programs import log_holds, program_version, run_program

_GFN = {"gfn1": "1", "gfn2": "2"}


@dataclass(frozen=True)
class XtbOptimiser(Engine):
    """Gas-phase GFN1-xTB or GFN2-xTB."""

    alternative = "set conformers.optimiser=builtin"
    follows_dft = False

    @property
    def programs(self) -> tuple[str, ...]:
        return ("xtb",)

    def version(self, program: str) -> str:
        return program_version("xtb")

    def optimise(self, start: Molecule, bonds: Ints, watch: Watch | None = None) -> Conformer:
        return run_program("xtb", [*_arguments(start, self.level), "--opt"], _inputs(start), _read_minimum)


@dataclass(frozen=True)
class Cpcmx(Engine):
    """The free energy of solvation in the level's liquid, at the molecule's own geometry."""

    alternative = "set cpcmx.solvents=[]"

    @property
    def programs(self) -> tuple[str, ...]:
        return ("CPCM-X",)

    @property
    def for_reactions(self) -> None:
        return None

    def version(self, program: str) -> str:
        return f"xtb {program_version('xtb')}"

    def calculate(self, molecule: Molecule, probe_atoms: tuple[int, ...] = ()) -> list[Calculation]:
        arguments = [*_arguments(molecule, self.level), "--cpcmx", self.level.liquid]
        terms = {"solvation_energy": run_program("xtb", arguments, _inputs(molecule), _read_cpcmx)}
        return [Calculation(molecule, self.level, "xtb", None, solvation_terms=terms)]


def cpcmx_in(liquid: str) -> Cpcmx:
    return Cpcmx(Level("gfn2", solvent="cpcmx", liquid=liquid))


def _arguments(molecule: Molecule, level: Level) -> list[str]:
    return ["start.xyz", "--chrg", str(molecule.charge), "--uhf", str(molecule.unpaired), "--gfn", _GFN[level.method]]


def _inputs(molecule: Molecule) -> dict[str, str]:
    return {"start.xyz": xyz_text([(molecule, "")])}


def _read_cpcmx(folder: Path) -> float:
    """Return the free energy of solvation in kcal/mol. conda's xtb writes the end of its log to fort.6."""
    text = "".join(log.read_text(errors="replace") for log in (folder / "xtb.out", folder / "fort.6") if log.exists())
    found = re.search(r"\(dG_solv\): +\S+ +(-?\d+\.\d+)\s.*finished run on", text, re.DOTALL)
    if not found or "cannot be satisfied" in text:
        raise CalculationError("CPCM-X gave no converged result")
    return float(found[1])


def _read_minimum(folder: Path) -> Conformer:
    if not log_holds(folder / "xtb.out", "GEOMETRY OPTIMIZATION CONVERGED"):
        raise CalculationError("the optimisation did not converge")
    return read_ensemble(folder / "xtbopt.xyz")[-1]

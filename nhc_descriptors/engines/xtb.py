"""Optimisation and CPCM-X by the xtb program."""

import re
from pathlib import Path
from typing import Literal

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import read_ensemble, xyz_text
from nhc_descriptors.execution.programs import log_holds, run_program

_NEUTRAL = ["start.xyz", "--chrg", "0", "--uhf", "0"]


def optimise_with_xtb(start: Geometry, level: Literal["gfn1", "gfn2"]) -> Conformer:
    """The nearest gas-phase minimum of a neutral molecule."""
    return run_program("xtb", [*_NEUTRAL, "--gfn", level[-1], "--opt"], {"start.xyz": xyz_text([(start, "")])}, _read)


def cpcmx(geometry: Geometry, solvent: str) -> Calculation:
    """The free energy of solvation at this geometry."""
    arguments = [*_NEUTRAL, "--gfn", "2", "--cpcmx", solvent]
    free_energy = run_program("xtb", arguments, {"start.xyz": xyz_text([(geometry, "")])}, _read_cpcmx)
    terms = {"solvation_energy": free_energy}
    return Calculation(geometry, f"gfn2-cpcmx-{solvent}", "xtb", None, solvation_terms=terms)


def _read_cpcmx(folder: Path) -> float:
    """In kcal/mol. conda's xtb goes on in fort.6."""
    text = "".join(log.read_text(errors="replace") for log in (folder / "xtb.out", folder / "fort.6") if log.exists())
    found = re.search(r"\(dG_solv\): +\S+ +(-?\d+\.\d+)\s.*finished run on", text, re.DOTALL)
    if not found or "cannot be satisfied" in text:
        raise CalculationError("CPCM-X gave no converged result")
    return float(found[1])


def _read(folder: Path) -> Conformer:
    if not log_holds(folder / "xtb.out", "GEOMETRY OPTIMIZATION CONVERGED"):
        raise CalculationError("the optimisation did not converge")
    return read_ensemble(folder / "xtbopt.xyz")[-1]

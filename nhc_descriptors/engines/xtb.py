"""Optimisation by the xtb program."""

from pathlib import Path

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import read_ensemble, xyz_text
from nhc_descriptors.engines.programs import log_holds, run_program


def optimise_with_xtb(start: Geometry) -> Conformer:
    """The nearest gas-phase GFN2-xTB minimum of a neutral molecule."""
    arguments = ["start.xyz", "--opt", "--gfn", "2", "--chrg", "0", "--uhf", "0"]
    return run_program("xtb", arguments, {"start.xyz": xyz_text([(start, "")])}, _read)


def _read(folder: Path) -> Conformer:
    if not log_holds(folder / "xtb.out", "GEOMETRY OPTIMIZATION CONVERGED"):
        raise CalculationError("the optimisation did not converge")
    return read_ensemble(folder / "xtbopt.xyz")[-1]

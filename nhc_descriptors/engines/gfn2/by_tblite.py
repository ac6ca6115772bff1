"""A GFN2-xTB solution from tblite, in the form of our own kernel's."""

import tempfile
from pathlib import Path

import numpy as np

from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.engines.gfn2.kernel import Solution
from nhc_descriptors.engines.tblite_calls import calculator_of, converged


def solved_by_tblite(molecule: Molecule, level: Level) -> Solution:
    calculator = calculator_of("GFN2-xTB", molecule)
    calculator.set("save-integrals", 1)
    if level.liquid:
        calculator.add("alpb-solvation", level.liquid)
    elif level.dielectric:
        calculator.add("ddX-solvation", level.dielectric, "cosmo")
    result = converged(calculator, None)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wavefunction.npz"  # the only way that tblite gives out the atoms' multipoles
        result.save(str(path))
        with np.load(path) as wavefunction:
            dipoles, quadrupoles = (wavefunction[f"tblite0_{name}"][:, :, 0].T for name in ("dpat", "qpat"))
    shells = calculator.get("orbital-map")
    order = np.arange(len(shells))
    on_p = calculator.get("angular-momenta")[shells] == 1
    order[on_p] = order[on_p].reshape(-1, 3)[:, [2, 0, 1]].ravel()  # tblite has y, z, x
    return Solution(
        float(result["energy"]),
        result["charges"],
        np.c_[dipoles, quadrupoles[:, [0, 2, 5, 1, 3, 4]]],
        result["orbital-energies"],
        result["orbital-occupations"].reshape(-1, len(order)).sum(axis=0),
        result["orbital-coefficients"][order],
        result["overlap-matrix"][order][:, order],
        calculator.get("shell-map")[shells],
    )

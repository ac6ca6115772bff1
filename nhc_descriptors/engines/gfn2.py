"""GFN2-xTB in process, through tblite."""

import re
import tempfile
from collections import deque
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals, listed_bond_orders
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import traceless
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.levels import GAS, XtbLevel

# xtb subtracts this from every ionisation energy and electron affinity. tblite does not.
_ION_SHIFT = 4.8455 / HARTREE_TO_EV
_SOURCE = f"tblite {version('tblite')}"
_LOG_LINES = 1000
_ENERGY_ACCURACY = 10.0  # tblite's factor on its thresholds; properties use 1


class Molecule:
    """One molecule's calculations. Each starts from the wavefunction of the last neutral one."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self._neutral: Result | None = None
        self._log: deque[str] = deque(maxlen=_LOG_LINES)

    def energy(self, level: XtbLevel) -> Calculation:
        result = self._solve(self._calculator(level, accuracy=_ENERGY_ACCURACY))
        return self._record(level, result)

    def properties(self, level: XtbLevel, probe_atoms: tuple[int, ...] = ()) -> Calculation:
        """Everything that descriptors use. Orbital amplitudes are kept for the ``probe_atoms``."""
        calculator = self._calculator(level)
        calculator.set("save-integrals", 1)
        result = self._solve(calculator)
        cation, anion = (converged(self._calculator(level, charge), result) for charge in (1, -1))
        energy = float(result["energy"])
        return replace(
            self._record(level, result),
            orbitals=_orbitals(calculator, result, probe_atoms),
            dipole=result["dipole"],
            quadrupole=_second_moment(self.geometry, result),
            charges={"mulliken": result["charges"]},
            cation_charges={"mulliken": cation["charges"]},
            anion_charges={"mulliken": anion["charges"]},
            bond_orders=listed_bond_orders(result["bond-orders"].reshape(len(self.geometry), -1)),
            ionisation_energy=float(cation["energy"]) - energy - _ION_SHIFT,
            electron_affinity=energy - float(anion["energy"]) - _ION_SHIFT,
        )

    def _calculator(self, level: XtbLevel, charge: int = 0, accuracy: float = 1.0) -> Calculator:
        geometry = self.geometry
        calculator = Calculator(
            "GFN2-xTB",
            geometry.numbers,
            geometry.positions / BOHR,
            charge,
            abs(charge),
            color=False,
            logger=self._log.append,
        )
        calculator.set("verbosity", 2 if level.is_polar_part else 0)
        calculator.set("accuracy", accuracy)
        if level.solvent:
            calculator.add("alpb-solvation", level.solvent)
        elif level.dielectric:
            calculator.add("ddX-solvation", level.dielectric, "cosmo")
        return calculator

    def _solve(self, calculator: Calculator) -> Result:
        self._neutral = converged(calculator, self._neutral)
        return self._neutral

    def _record(self, level: XtbLevel, result: Result) -> Calculation:
        gas_level = None if level == GAS else GAS.name
        energy = float(result["energy"]) - (self._nonpolar_energy() if level.is_polar_part else 0.0)
        return Calculation(self.geometry, level.name, _SOURCE, energy, gas_level)

    def _nonpolar_energy(self) -> float:
        """The last calculation's surface term and constant shift, which tblite gives out only in its log."""
        found = re.findall(r"^interaction energy +(\S+) Eh", "\n".join(self._log), re.MULTILINE)
        if not found:
            raise CalculationError(f"{_SOURCE} does not print ALPB's nonpolar energy; set properties.continuum=ddcosmo")
        return float(found[-1])


def converged(calculator: Calculator, guess: Result | None) -> Result:
    try:
        return calculator.singlepoint(guess, copy=True)
    except TBLiteRuntimeError:
        # Charge sloshing: start afresh with gentler mixing. The Hamiltonian and its temperature stay the same.
        calculator.set("mixer-damping", 0.1)
        try:
            return calculator.singlepoint()
        except TBLiteRuntimeError as error:
            raise CalculationError(f"the xTB calculation failed: {error}") from error


def _orbitals(calculator: Calculator, result: Result, probe_atoms: tuple[int, ...]) -> Orbitals:
    amplitudes = {}
    if probe_atoms:
        weights, vectors = np.linalg.eigh(result["overlap-matrix"])
        orthogonalised = (vectors * np.sqrt(weights)) @ vectors.T @ result["orbital-coefficients"]
        owners = calculator.get("shell-map")[calculator.get("orbital-map")]
        for atom in probe_atoms:
            s, py, pz, px = np.flatnonzero(owners == atom)[:4]
            amplitudes[atom] = orthogonalised[[s, px, py, pz]].T
    return Orbitals(result["orbital-energies"], round(result["orbital-occupations"].sum() / 2), amplitudes)


def _second_moment(geometry: Geometry, result: Result) -> Floats:
    """Summed from atomic multipoles, because tblite 0.8's own molecular quadrupole changes on rotation."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wavefunction.npz"  # the only way that tblite gives them out
        result.save(str(path))
        with np.load(path) as wavefunction:
            dipoles, quadrupoles = (wavefunction[f"tblite0_{name}"][:, :, 0].T for name in ("dpat", "qpat"))
    arms = (geometry.positions - geometry.centre_of_mass()) / BOHR
    moment = (result["charges"] * arms.T) @ arms + arms.T @ dipoles + dipoles.T @ arms
    moment += quadrupoles.sum(axis=0)[[[0, 1, 3], [1, 2, 4], [3, 4, 5]]] / 1.5
    return traceless(moment)

"""GFN2-xTB's energies and properties of one molecule."""

import re
import tempfile
from collections import deque
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tblite.interface import Calculator, Result

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals, listed_bond_orders
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import dipole_at_centre_of_mass, traceless
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.tblite_calls import calculator_of, converged

# xtb subtracts this from every ionisation energy and electron affinity. tblite does not.
_ION_SHIFT = 4.8455 / HARTREE_TO_EV
_SOURCE = f"tblite {version('tblite')}"
_LOG_LINES = 1000
#: tblite's factor on its thresholds, for energies and ions. It costs under 0.001 e in a charge.
_LOOSE_ACCURACY = 10.0


class SinglePoints:
    """Each calculation starts from the last wavefunction that has the same charge, or else from the molecule's."""

    def __init__(self, molecule: Molecule) -> None:
        self._molecule = molecule
        self._last: Result | None = None
        self._ions: dict[int, Result] = {}
        self._log: deque[str] = deque(maxlen=_LOG_LINES)

    def energy(self, level: Level) -> Calculation:
        result = self._solve(self._calculator(level, accuracy=_LOOSE_ACCURACY))
        return self._record(level, result)

    def properties(self, level: Level, probe_atoms: tuple[int, ...] = ()) -> Calculation:
        """Everything that descriptors use. Orbital amplitudes are kept for the ``probe_atoms``."""
        calculator = self._calculator(level)
        calculator.set("save-integrals", 1)
        result = self._solve(calculator)
        for charge in (1, -1):
            ion = self._calculator(level, charge, _LOOSE_ACCURACY)
            self._ions[charge] = converged(ion, self._ions.get(charge, result))
        cation, anion = self._ions[1], self._ions[-1]
        energy = float(result["energy"])
        return replace(
            self._record(level, result),
            orbitals=_orbitals(calculator, result, probe_atoms, self._molecule.unpaired),
            dipole=dipole_at_centre_of_mass(result["dipole"], self._molecule),
            quadrupole=_second_moment(self._molecule, result),
            charges={"mulliken": result["charges"]},
            cation_charges={"mulliken": cation["charges"]},
            anion_charges={"mulliken": anion["charges"]},
            bond_orders=listed_bond_orders(result["bond-orders"].reshape(len(self._molecule), -1)),
            ionisation_energy=float(cation["energy"]) - energy - _ION_SHIFT,
            electron_affinity=energy - float(anion["energy"]) - _ION_SHIFT,
        )

    def _calculator(self, level: Level, added_charge: int = 0, accuracy: float = 1.0) -> Calculator:
        molecule = self._molecule
        if added_charge:  # the ion has one unpaired electron less than the molecule, or else one
            molecule = Molecule.of(molecule, molecule.charge + added_charge, abs(molecule.unpaired - 1) + 1)
        calculator = calculator_of("GFN2-xTB", molecule, color=False, logger=self._log.append)
        calculator.set("verbosity", 2 if _is_polar_part(level) else 0)
        calculator.set("accuracy", accuracy)
        if level.liquid:
            calculator.add("alpb-solvation", level.liquid)
        elif level.dielectric:
            calculator.add("ddX-solvation", level.dielectric, "cosmo")
        return calculator

    def _solve(self, calculator: Calculator) -> Result:
        self._last = converged(calculator, self._last)
        return self._last

    def _record(self, level: Level, result: Result) -> Calculation:
        energy = float(result["energy"]) - (self._nonpolar_energy() if _is_polar_part(level) else 0.0)
        return Calculation(self._molecule, level, _SOURCE, energy, level.in_gas if level.solvent else None)

    def _nonpolar_energy(self) -> float:
        """The last calculation's surface term and constant shift, which tblite gives out only in its log."""
        found = re.findall(r"^interaction energy +(\S+) Eh", "\n".join(self._log), re.MULTILINE)
        if not found:
            raise CalculationError(f"{_SOURCE} does not print ALPB's nonpolar energy; set properties.continuum=ddcosmo")
        return float(found[-1])


def _is_polar_part(level: Level) -> bool:
    return bool(level.liquid and level.dielectric)


def _orbitals(calculator: Calculator, result: Result, probe_atoms: tuple[int, ...], unpaired: int) -> Orbitals:
    amplitudes = {}
    if probe_atoms:
        weights, vectors = np.linalg.eigh(result["overlap-matrix"])
        orthogonalised = (vectors * np.sqrt(weights)) @ vectors.T @ result["orbital-coefficients"]
        owners = calculator.get("shell-map")[calculator.get("orbital-map")]
        for atom in probe_atoms:
            s, py, pz, px = np.flatnonzero(owners == atom)[:4]
            amplitudes[atom] = orthogonalised[[s, px, py, pz]].T
    return Orbitals(result["orbital-energies"], round((result["orbital-occupations"].sum() + unpaired) / 2), amplitudes)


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

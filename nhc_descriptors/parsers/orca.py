"""ORCA logs, of versions 3 to 6. Each quantity is read from its own block, since cclib 1.8 fails on much of ORCA 6."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from nhc_descriptors.core.errors import OutputError, UnfinishedOptimisationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import anisotropy, at_centre_of_mass
from nhc_descriptors.parsers import logs
from nhc_descriptors.parsers.logs import readable
from nhc_descriptors.parsers.orca_level import orca_level
from nhc_descriptors.parsers.populations import natural_charges
from nhc_descriptors.parsers.record import Reading, Record, UnusableOutput
from nhc_descriptors.parsers.text import (
    REAL,
    by_atom,
    checked_charges,
    geometry_of,
    line_after,
    optional,
    reals,
    section,
    value_after,
)

_NEXT_JOB = re.compile(r"\n[ $]*(?:COMPOUND JOB|JOB NUMBER) +\d+[ $]*(?=\n)")
_COORDINATES, _ENERGY = "CARTESIAN COORDINATES (ANGSTROEM)", "FINAL SINGLE POINT ENERGY"
_CORRECTION = re.compile(rf"\n(Dispersion|gCP|gCP\+bas|SRB) correction +({REAL}) *(?=\n)")
_EXCITATIONS = re.compile(r"ORCA (?:TD-DFT\S*|CIS|ROCIS|sTD\S*) CALCULATION")
_NOT_READ = (
    (r"FINAL SINGLE POINT ENERGY \((?:QM|MM)", "QM/MM jobs are not read"),
    (r"ORCA-CASSCF|CAS-SCF ITERATIONS", "CASSCF jobs are not read"),
    (r"MP2 TOTAL ENERGY|MP2 CORRELATION ENERGY|E\(MP2\)|ORCA-MATRIX DRIVEN CI|M R C I", logs.CORRELATED),
)
_CHARGE_ROW = re.compile(rf"^ *(\d+) *([A-Za-z]{{1,2}}) *:? *({REAL})", re.MULTILINE)
_SHIELDING_ROW = re.compile(rf"^ *(\d+) +([A-Za-z]{{1,2}}) +({REAL}) +{REAL} *$", re.MULTILINE)
_CHARGE_TITLES = {
    "hirshfeld": "HIRSHFELD ANALYSIS",
    "lowdin": "LOEWDIN ATOMIC CHARGES",
    "mulliken": "MULLIKEN ATOMIC CHARGES",
}


def read_orca(path: str, text: str) -> Reading:
    """Return a record or a refusal for each job of the log."""
    head, *jobs = _NEXT_JOB.split("\n".join(map(str.rstrip, text.split("\n"))))
    version = next(iter(line_after(text[: text.find("INPUT FILE")], "Program Version").split()), "")
    # With $new_job the head echoes all inputs, and a job inherits what it does not set. A compound job echoes its own.
    inputs = re.split(r"(?i)\$new_job", _input(head))
    records, starts, refused = [], [], []
    for n, job in enumerate(jobs or [head]):
        own = _input(job)
        try:
            _check(job, is_over=n + 1 < len(jobs) or "ORCA TERMINATED NORMALLY" in job)
            records.append(_record(path, version, job, [own] if own else inputs[n::-1], job if own else head))
            starts.append(_geometry_if_any(job, last=False))
        except OutputError as error:
            refused.append(UnusableOutput.of(path, error, _geometry_if_any(job)))
    return Reading(logs.with_superseded(records, starts), refused)


def _input(text: str) -> str:
    """Return the input as ORCA echoes it, without its comments."""
    lines = re.findall(r"^\| *\d+>(.*)", section(text, "INPUT FILE", "END OF INPUT", last=False), re.MULTILINE)
    return "\n".join(re.sub(r"#[^#]*#?", " ", line).strip() for line in lines)


def _check(job: str, is_over: bool) -> None:
    last_scf = job[max(0, *map(job.rfind, (_COORDINATES, "SCF ITERATIONS", "SCF SETTINGS"))) :]
    if re.search(r"SCF NOT CONVERGED|SCF not fully converged|SCF has not converged", last_scf):
        raise OutputError("the SCF did not converge")
    if "The optimization did not converge" in job:
        raise UnfinishedOptimisationError
    if re.search(r"error termination|aborting the run|INPUT ERROR", job):
        raise OutputError("ORCA ended with an error")
    if not is_over:
        raise OutputError("ORCA was cut off, or is still running")
    for pattern, cause in _NOT_READ:
        if re.search(pattern, job):
            raise OutputError(cause)


def _record(path: str, version: str, job: str, inputs: Sequence[str], preamble: str) -> Record:
    # Only what follows the last geometry counts: an optimisation also analyses its start, and may take its Hessian.
    start = job.rfind(_COORDINATES, 0, max(0, job.rfind(_ENERGY)))
    if start < 0:
        raise OutputError("it holds no final energy with a geometry")
    last, notes = job[start:], list[str]()
    geometry = _geometry(last, last=False)
    level = orca_level(job, last, inputs, preamble, version)
    state = [re.findall(rf"\n {label} +\.+ +(-?\d+)", job) for label in ("Total Charge +Charge", "Multiplicity +Mult")]
    if not all(state):
        raise OutputError("it does not state its charge and multiplicity")
    charge, multiplicity = (int(values[-1]) for values in state)
    found = _energies(last, notes)
    charges = {}
    for scheme, title in _CHARGE_TITLES.items():
        if f"\n{title}" in last:
            with optional(f"{scheme} charges", notes):
                charges[scheme] = checked_charges(_per_atom(last, title, _CHARGE_ROW, geometry), charge)
    with optional("npa charges", notes):
        if (natural := natural_charges(last, geometry, charge)) is not None:
            charges["npa"] = natural
    readers: dict[tuple[str, str], Callable[[], dict[str, Any]]] = {
        ("orbital energies", "\nORBITAL ENERGIES"): lambda: _frontier_orbitals(last),
        ("dipole", "\nTotal Dipole Moment"): lambda: {"dipole": _row(last, "Total Dipole Moment +:", 3)},
        ("quadrupole", "\nQUADRUPOLE MOMENT"): lambda: _quadrupole(last, geometry, charge),
        ("shieldings", "\nCHEMICAL SHI"): lambda: {
            "shieldings": _per_atom(last, "CHEMICAL SHIELDING SUMMARY", _SHIELDING_ROW, geometry)
        },
        ("frequencies", "\nVIBRATIONAL FREQUENCIES"): lambda: _frequencies(last, geometry),
        ("thermochemistry", "\nTHERMOCHEMISTRY AT"): lambda: _thermochemistry(last, found["energy"]),
    }
    for (what, title), read in readers.items():
        if title in last:
            with optional(what, notes):
                found |= read()
    optimised = "OPTIMIZATION HAS CONVERGED" in job and "RELAXED SURFACE SCAN" not in job
    return Record(
        path, "ORCA", version, level, geometry, charge, multiplicity, optimised,
        charges=dict(sorted(charges.items())), notes=tuple(notes), **found,
    )  # fmt: skip


def _energies(last: str, notes: list[str]) -> dict[str, Any]:
    energy, scf = value_after(last, _ENERGY), value_after(last, "\nTotal Energy       :")
    printed = dict(_CORRECTION.findall(last))
    if energy is None or scf is None or "*" in "".join(printed.values()):
        raise OutputError("its SCF energy or its final energy is missing or has overflowed")
    corrections = {name: float(value) for name, value in printed.items()}
    ground_state = scf + sum(corrections.values())
    if _EXCITATIONS.search(last):
        if re.search(r"GRADIENT|STATIONARY POINT|OPTIMIZATION|VIBRATIONAL FREQ", last):
            raise OutputError(logs.EXCITED)
        notes.append("the energy is the ground state's, not ORCA's final one, which includes an excitation")
        energy = ground_state
    elif abs(energy - ground_state) > 0.02:  # a continuum's outlying charge adds far less
        raise OutputError(f"its final energy differs from that of its SCF by {energy - ground_state:.4f} hartree")
    return {"energy": energy, "dispersion_energy": corrections.get("Dispersion")}


def _row(text: str, label: str, count: int) -> Any:
    """Return the numbers of the first line that starts with the label, which is a pattern."""
    line = re.search(rf"\n *{label}(.*)", text)
    return np.array(readable(re.findall(REAL, line[1]) if line else [], count))


def _per_atom(last: str, title: str, row: re.Pattern[str], geometry: Geometry) -> Any:
    """Return the values of the first table after the title. ORCA counts atoms from 0."""
    first = row.search(last, last.find(title), last.find(title) + 1000) if title in last else None
    if not first:
        raise OutputError("their table is missing, or in a layout that is not known")
    table = re.split(r"\n\s*\n|\nSum of", last[first.start() :], maxsplit=1)[0]
    return by_atom([(str(int(n) + 1), symbol, value) for n, symbol, value in row.findall(table)], geometry)


def _frontier_orbitals(last: str) -> dict[str, Any]:
    """Return the HOMO and the LUMO over both spins."""
    table = re.search(r"\nORBITAL ENERGIES\n-+\n((?:[ \t]*\n|.*(?:SPIN|OCC|\*Only).*\n| *\d+ +\d\.\d+ .*\n)+)", last)
    rows = re.findall(rf"^ *\d+ +(\d\.\d+) *({REAL})", table[1] if table else "", re.MULTILINE)
    occupied = [energy for filling, energy in rows if float(filling) >= 0.5]
    empty = [energy for filling, energy in rows if float(filling) < 0.5]
    if not empty:
        raise OutputError("no empty orbital is listed")
    return {"homo": max(readable(occupied)), "lumo": min(readable(empty))}


def _quadrupole(last: str, geometry: Geometry, charge: int) -> dict[str, Any]:
    """The nuclei's share is computed again here, which confirms the origin, the axes and the convention."""
    block, order = last[last.find("\nQUADRUPOLE MOMENT") :], [[0, 3, 4], [3, 1, 5], [4, 5, 2]]
    nuclear, tensor = (_row(block, label, 6)[order] for label in ("NUC ", "TOT "))
    origin = _row(last, "(?:The origin for moment calculation|Position of electric origin)", 3)
    table = section(last, "CARTESIAN COORDINATES (A.U.)", "\n\n", last=False)
    atoms = np.array([row for line in table.splitlines() if len(row := reals(line)) == 5]).reshape(-1, 5)
    x = atoms[:, 2:] - origin
    if not np.allclose((atoms[:, 0] * x.T) @ x, nuclear, atol=1e-3 + 1e-5 * np.trace(nuclear)):
        raise OutputError("its nuclear part is not the second moment about the stated origin")
    dipole = _row(last, "Total Dipole Moment +:", 3)
    return {
        "quadrupole": at_centre_of_mass(tensor, dipole, charge, geometry, origin),
        "quadrupole_anisotropy_printed": anisotropy(tensor),
    }


def _frequencies(last: str, geometry: Geometry) -> dict[str, Any]:
    """ORCA lists the translations and rotations too, as exact zeros."""
    fields = re.findall(r"^ *\d+: *(\S+) cm\*\*-1", last[last.rfind("\nVIBRATIONAL FREQUENCIES") :], re.MULTILINE)
    values = np.array(readable(fields, 3 * len(geometry)))
    return {"frequencies": values[values != 0]}


def _thermochemistry(last: str, energy: float) -> dict[str, Any]:
    block = last[last.rfind("\nTHERMOCHEMISTRY AT") :]
    labels = ("Temperature", "Final Gibbs free e[a-z]+", "Total [Ee]nthalpy", "Zero point energy")
    fields = [field for label in labels for field in re.findall(rf"\n{label} +\.\.\. *(\S+)", block)[:1]]
    return {"zero_point_energy": readable(fields, 4)[3], "thermochemistry": logs.thermochemistry(energy, fields[:3])}


def _geometry(text: str, last: bool) -> Geometry:
    rows = [line.split() for line in section(text, _COORDINATES, "\n\n", last).splitlines()[2:]]
    if any(":" in "".join(row[:2]) for row in rows):
        raise OutputError(logs.GHOST_BASIS)
    if any(">" in "".join(row[:2]) for row in rows):
        raise OutputError("it is a cluster embedded in core potentials, which is not read")
    rows = [row for row in rows if row[:1] not in (["-"], ["XX"], ["DA"])]  # dummy atoms
    return geometry_of([re.sub(r"\(\d+\)", "", "".join(row[:-3])) for row in rows], [row[-3:] for row in rows], 1.0)


def _geometry_if_any(text: str, last: bool = True) -> Geometry | None:
    with suppress(OutputError):
        return _geometry(text, last)
    return None

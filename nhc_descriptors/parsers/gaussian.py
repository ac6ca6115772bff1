"""Gaussian logs. cclib reads each step; this adds the shieldings, the level, and the checks."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.parsers.cclib_logs import as_record, in_hartree, last_geometry, parse_log, size_setting
from nhc_descriptors.parsers.level import Level, continuum
from nhc_descriptors.parsers.record import Reading, Record, Refused, same_structure
from nhc_descriptors.parsers.text import REAL, by_atom, line_after, optional, value_after

_SHIELDING_ROW = re.compile(rf"^ *(\d+) +([A-Za-z]{{1,2}}) +Isotropic = *({REAL})", re.MULTILINE)
_DISPERSION = {"31": "d3", "41": "d3bj"}  # by IOp(3/124)
_FAILURES = (
    ("Convergence failure", "the SCF did not converge"),
    ("Number of steps exceeded", "the optimisation did not converge"),
    ("Error termination", "Error termination"),
)


def read_gaussian(path: str, text: str) -> Reading:
    """Steps at one level and geometry form one record."""
    *steps, rest = re.split(r" Normal termination of Gaussian.*\n", text)
    records: list[Record] = []
    refused = []
    for step in steps:
        try:
            record = _read_step(path, step)
        except OutputError as error:
            refused.append(Refused(path, str(error), _geometry_if_any(step)))
            continue
        if records and _continues(record, records[-1]):
            record = record.completed_by(records.pop())
        records.append(replace(record, version=record.version or (records[-1].version if records else "")))
    if not steps or re.search(r"Link1:|Entering Link|^ #|Error termination", rest, re.MULTILINE):
        cause = next((cause for mark, cause in _FAILURES if mark in rest), "Gaussian was cut off, or is still running")
        refused.append(Refused(path, cause, _geometry_if_any(rest) or (records[-1].geometry if records else None)))
    return Reading(records, refused)


def _continues(step: Record, earlier: Record) -> bool:
    states = [(record.level, record.charge, record.multiplicity) for record in (step, earlier)]
    return states[0] == states[1] and same_structure(step.geometry, earlier.geometry)


def _read_step(path: str, text: str) -> Record:
    from cclib.parser import Gaussian

    last_scf = text.rfind("SCF Done:")
    # With scf=xqc a second algorithm follows the first one's failure, and prints its own result.
    if "Convergence criterion not met" in text[max(0, last_scf - 200) : last_scf]:
        raise OutputError("the SCF did not converge")
    if "Optimization stopped" in text and text.rfind("Optimization stopped") > text.rfind("Optimization completed"):
        raise OutputError("the optimisation did not converge")
    if re.search(r"ONIOM: extrapolated|Counterpoise corrected| E2\(", text):
        raise OutputError("ONIOM, counterpoise and double-hybrid jobs are not read")
    data = parse_log(Gaussian, text)
    notes: list[str] = []
    found: dict[str, Any] = {"energy": value_after(text[last_scf : last_scf + 100], ") =")}
    if found["energy"] is None:
        raise OutputError("its energy has overflowed")
    if hasattr(data, "dispersionenergies"):
        found["dispersion_energy"] = in_hartree(data.dispersionenergies[-1])
    with optional("shieldings", notes):
        if rows := _SHIELDING_ROW.findall(text, max(0, text.rfind("Magnetic shielding tensor"))):
            found["shieldings"] = by_atom(rows, last_geometry(data))
    return as_record(path, text, data, _level(text, data), notes=notes, **found)


def _level(text: str, data: Any) -> Level:
    method = re.sub(r"^(RO|R|U)", "", line_after(text, "SCF Done:  E(").partition(")")[0])
    options = dict(re.findall(r"(\d+)=(-?\d+)", line_after(text, "\n 3/").partition("/")[0]))
    code = options.get("124")
    dispersion = _DISPERSION.get(code, f"disp{code}") if code else ""
    solvent = ""
    if model := data.metadata.get("solvent_model"):
        solvent = continuum(model.partition("-")[0], data.metadata.get("solvent_params", {}).get("epsilon", 0))
    if re.search(r"(?i)point charges:|external electric field", text):
        solvent += "-field"
    settings = (("grid", options.get("75", "default")), size_setting(data))
    return Level(
        f"gaussian-{method}", data.metadata.get("basis_set") or _own_basis(data), dispersion, solvent, settings
    )


def _own_basis(data: Any) -> str:
    """A log need not name a basis from the input's cards, so it is classed by its size beside def2-SVP's."""
    ratio = getattr(data, "nbasis", 0) / np.where(data.atomnos == 1, 5, np.where(data.atomnos > 10, 22, 14)).sum()
    return "gen-dz" if ratio < 1.25 else "gen-tz" if ratio < 3 else "gen-qz"


def _geometry_if_any(text: str) -> Geometry | None:
    """Only to tell which conformer has failed."""
    rows = re.findall(r"^ +\d+ +(\d+) +-?\d+((?: +-?\d+\.\d+){3})$", _last_orientation(text), re.MULTILINE)
    with suppress(ValueError):
        if rows:
            positions = np.array([row[1].split() for row in rows], dtype=np.float64)
            return Geometry(np.array([int(row[0]) for row in rows]), positions)
    return None


def _last_orientation(text: str) -> str:
    parts = text[max(0, text.rfind(" orientation:")) :].split("-" * 69, 3)
    return parts[2] if len(parts) == 4 else ""

"""Gaussian logs. cclib reads each step's last SCF; this adds the geometry, the level, the vibrations and checks."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from nhc_descriptors.core.errors import OutputError, UnfinishedOptimisationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level, continuum
from nhc_descriptors.parsers import logs
from nhc_descriptors.parsers.cclib_logs import GaussianData
from nhc_descriptors.parsers.populations import natural_charges
from nhc_descriptors.parsers.record import Reading, Record, UnusableOutput, same_structure
from nhc_descriptors.parsers.text import REAL, by_atom, line_after, optional, value_after

_SCF = "SCF Done:"
_ORIENTATION = re.compile(r"(?:Standard|Input|Z-Matrix) orientation:.*\n --.*\n.*\n.*\n --.*\n((?: +\d.*\n)+) --")
_SHIELDING_ROW = re.compile(rf"^ *(\d+) +([A-Za-z]{{1,2}}) +Isotropic = *({REAL})", re.MULTILINE)
_DISPERSION = {"31": "d3", "41": "d3bj"}  # by IOp(3/124)
_SEMI_EMPIRICAL = re.compile(r"AM1|PM\d.*|PDDG|[CIM]NDO|MINDO.*|ZINDO.*|DFTBA?")
_FAILURES: tuple[tuple[str, Callable[[], OutputError]], ...] = (
    ("Convergence failure", partial(OutputError, "the SCF did not converge")),
    ("Number of steps exceeded", UnfinishedOptimisationError),
    ("Error termination", partial(OutputError, "Error termination")),
)
_NOT_READ = (
    (r"ONIOM: extrapolated|Counterpoise corrected", "ONIOM and counterpoise jobs are not read"),
    (r" E2\(|EUMP2|E\(CORR\)|E\(Corr\)|E\(CI\)|ROHF-MBPT", logs.CORRELATED),
    (r"Population analysis using the CI|This state for optimization(?s:.*)Forces \(Hartrees/Bohr\)", logs.EXCITED),
)


def read_gaussian(path: str, text: str) -> Reading:
    """Steps at one level and geometry form one record."""
    *steps, rest = re.split(r" Normal termination of Gaussian.*\n?", text)
    records: list[Record] = []
    starts, refused, version = [], [], ""
    for step in steps:
        if banner := re.search(r"\n Gaussian \w+: .*G(\d\d)Rev(\S+)", step):
            version = f"{'19' if banner[1] > '9' else '20'}{banner[1]}+{banner[2]}"
        try:
            record = _read_step(path, step, version)
        except OutputError as error:
            refused.append(UnusableOutput.of(path, error, _geometry_if_any(step)))
            continue
        if records and _continues(record, records[-1]):
            records[-1] = record.completed_by(records[-1])
        else:
            records.append(record)
            starts.append(_geometry_if_any(step[: step.find(_SCF)]))
    if not steps or re.search(r"Link1:|Entering Link|^ #|Error termination", rest, re.MULTILINE):
        cut_off = OutputError("Gaussian was cut off, or is still running")
        failure = next((make() for mark, make in _FAILURES if mark in rest), cut_off)
        last = _geometry_if_any(rest) or (records[-1].geometry if records else None)
        refused.append(UnusableOutput.of(path, failure, last))
    return Reading(logs.with_superseded(records, starts), refused)


def _continues(step: Record, earlier: Record) -> bool:
    states = [(record.level, record.charge, record.multiplicity) for record in (step, earlier)]
    return states[0] == states[1] and same_structure(step.geometry, earlier.geometry)


def _check(text: str) -> None:
    last_scf = text.rfind(_SCF)
    # With scf=xqc a second algorithm follows the first one's failure, and prints its own result.
    if "Convergence criterion not met" in text[max(0, last_scf - 200) : max(0, last_scf)]:
        raise OutputError("the SCF did not converge")
    if text.rfind("Optimization stopped") > text.rfind("Optimization completed"):
        raise UnfinishedOptimisationError
    for pattern, cause in _NOT_READ:
        if re.search(pattern, text):
            raise OutputError(cause)
    if last_scf < 0:
        raise OutputError("it holds no SCF energy")


def _read_step(path: str, step: str, version: str) -> Record:
    _check(step)
    text = _undisturbed(step)
    before, _, after = text.rpartition(_SCF)
    energy = value_after(after.partition("\n")[0] + "\n", ") =")
    if energy is None:
        raise OutputError("its energy has overflowed")
    centres = _centres(before)
    is_atom = centres.numbers > 0
    geometry, notes = centres.subset(np.flatnonzero(is_atom)), list[str]()
    # An optimisation also analyses its start, which must not stand in for a result that is lost.
    data = GaussianData(before.partition(_SCF)[0], _SCF + after)
    found: dict[str, Any] = data.properties(geometry, is_atom, notes) | _vibrations(step, energy, notes)
    if "Dispersion energy=" in before:
        with optional("dispersion energy", notes):
            (found["dispersion_energy"],) = logs.readable(line_after(before, "Dispersion energy=").split()[:1])
    with optional("npa charges", notes):
        if (natural := natural_charges(after, geometry, data.charge)) is not None:
            found["charges"]["npa"] = natural
    if "Magnetic shielding tensor" in after:
        with optional("shieldings", notes):
            rows = _SHIELDING_ROW.findall(after, after.rfind("Magnetic shielding tensor"))
            if not rows:
                raise OutputError("their table is in a layout that is not known")
            found["shieldings"] = by_atom((row for row in rows if row[1] != "Bq"), centres)[is_atom]
    optimised = "Optimization completed" in text and not re.search(r"Potential Surface Scan|IRC-IRC", text)
    level = _level(text, data, geometry, version)
    return Record(
        path, "Gaussian", version, level, geometry, data.charge, data.multiplicity, optimised, energy,
        notes=tuple(notes), **found,
    )  # fmt: skip


def _undisturbed(step: str) -> str:
    """Return the step up to its numerical derivatives, whose SCFs are at displaced atoms or in a field."""
    for mark in ("Numerically differentiating", "finite field(s) will"):
        if (at := step.find(mark)) > step.find(_SCF):
            step = step[:at]
    return step


def _vibrations(step: str, energy: float, notes: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if (start := step.rfind("Harmonic frequencies (cm**-1)")) >= 0:
        with optional("frequencies", notes):
            rows = re.findall(r"\n Frequencies --(?!-)(.*)", step[start:])
            if rows:  # an atom has none
                found["frequencies"] = np.array(logs.readable(re.findall(rf"{REAL}|\S+", " ".join(rows))))
    if "Zero-point correction=" in step:
        with optional("thermochemistry", notes):
            labels = ("\n Temperature  ", "thermal Free Energies=", "thermal Enthalpies=", "Zero-point correction=")
            fields = [field for label in labels for field in re.findall(rf"{label} *(\S+)", step)[-1:]]
            found["zero_point_energy"] = logs.readable(fields, 4)[3]
            found["thermochemistry"] = logs.thermochemistry(energy, fields[:3])
    return found


def _level(text: str, data: GaussianData, geometry: Geometry, version: str) -> Level:
    # The O of RO-LYP, RO3LYP and RO-PBE is Handy's OPTX exchange, and not that of a restricted open shell.
    spin, method = re.findall(r"(RO(?![-+3])|R|U|)([^)]*)", line_after(text, "SCF Done:  E("))[0]
    method = re.sub(r"^O-", "O", method)
    route = _route(text)
    options = dict(re.findall(r"(\d+)=(-?\d+)", line_after(text, "\n 3/").partition("/")[0]))
    # A terse log (#T) prints no options, so its route has to say.
    named = re.search(r"\bem\w*[=(]+g?(d2|d3bj|d3|pfd)", route)
    code = options.get("124")
    dispersion = _DISPERSION.get(code, f"disp{code}") if code else named[1] if named else ""
    settings = {
        "grid": options.get("75", "-5" if version >= "2016" else "-4"),  # UltraFine became the default
        # This tells apart two basis sets of one name, wherever both were used on one compound.
        f"functions-{geometry.to_atoms().get_chemical_formula()}": str(data.functions),
    }
    if method == "HF" or _SEMI_EMPIRICAL.fullmatch(method):
        del settings["grid"]
    if data.multiplicity > 1:
        settings["spin"] = spin
    if own := [options[key] for key in ("76", "77", "78", "107", "108") if key in options]:
        settings["mixing"] = "-".join(own)
    basis = "" if _SEMI_EMPIRICAL.fullmatch(method) else data.basis or _unstated_basis(route, data.functions, geometry)
    relativity = "-dkh" * bool(re.search(r"dkh|douglaskroll", route) or "Using DK2" in text)
    return Level(f"gaussian-{method}{relativity}", basis, dispersion, _medium(text, route, data), (*settings.items(),))


def _route(text: str) -> str:
    """Return the route section on one line. Gaussian breaks it anywhere, and starts each line with a space."""
    found = re.search(r"\n (#(?:.*\n)+?) -+ *\n", text)
    return found[1].replace("\n ", "").casefold() if found else ""


def _medium(text: str, route: str, data: GaussianData) -> str:
    parts = []
    if data.solvent_model and data.dielectric:
        parts.append(continuum(data.solvent_model.partition("-")[0], data.dielectric))
    elif isodensity := re.search(rf"(Dielectric constant of solvent |Epsi)= *({REAL})", text):
        parts.append(continuum("ipcm" if isodensity[1] == "Epsi" else "scipcm", *logs.readable([isodensity[2]])))
    elif "Polarizable Continuum Model" in text or re.search(r"scrf(?![=(]+(check|none))", route):
        raise OutputError("it has a solvent, whose model and dielectric constant could not be read")
    if re.search(r"(?i)point charges:|external electric field|finite field\(s\) will", text):
        parts.append("field")
    return "-".join(parts)


def _unstated_basis(route: str, functions: int, geometry: Geometry) -> str:
    """A terse log names its basis set in the route only. One from the input's cards is classed beside def2-SVP."""
    named = re.search(r"(?<![^\s#])[a-z][\w-]*/([\w+*(),-]+)", route)
    if named and named[1] not in ("gen", "genecp", "chkbas", "chkbasis", "checkbasis", "readbasis", "rdbasis"):
        return named[1].replace("**", "(d,p)").replace("*", "(d)") if named[1].startswith("6-31") else named[1]
    ratio = functions / np.where(geometry.numbers == 1, 5, np.where(geometry.numbers > 10, 22, 14)).sum()
    return "gen-dz" if ratio < 1.25 else "gen-tz" if ratio < 3 else "gen-qz"


def _centres(text: str) -> Geometry:
    """Return the last geometry as Gaussian numbers it: without dummy atoms, and with ghost atoms as element 0."""
    start = max(text.rfind(f"{kind} orientation:") for kind in ("Standard", "Input", "Z-Matrix"))
    table = _ORIENTATION.match(text, max(0, start))
    rows = [line.split() for line in table[1].splitlines()] if table else []
    if not rows or min(map(len, rows)) < 5:
        raise OutputError("it prints no readable geometry")
    if any(row[1] == "-2" for row in rows):
        raise OutputError("periodic jobs are not read")
    if any(row[1] != "0" and row[2] == "1000" for row in rows):
        raise OutputError(logs.GHOST_BASIS)
    rows = [row for row in rows if row[1] != "-1"]
    positions = np.reshape(logs.readable(field for row in rows for field in row[-3:]), (-1, 3))
    return Geometry(np.array([int(row[1]) for row in rows], dtype=np.int64), positions)


def _geometry_if_any(text: str) -> Geometry | None:
    with suppress(OutputError, ValueError):
        centres = _centres(text)
        return centres.subset(np.flatnonzero(centres.numbers))
    return None

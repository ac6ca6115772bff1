"""ORCA logs. cclib reads them; this adds the natural charges, the level, and the checks."""

import re
from typing import Any

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.parsers.cclib_logs import as_record, last_geometry, parse_log, size_setting
from nhc_descriptors.parsers.level import Level, continuum
from nhc_descriptors.parsers.record import Reading, Record, Refused
from nhc_descriptors.parsers.text import REAL, by_atom, geometry_of, line_after, optional, section, value_after

_FAILURES = (
    ("SCF NOT CONVERGED", "the SCF did not converge"),
    ("SCF not fully converged", "the SCF did not converge"),
    ("The optimization did not converge", "the optimisation did not converge"),
    ("error termination", "ORCA ended with an error"),
    ("JOB NUMBER  2", "several jobs in one output are not read"),
    ("COMPOUND JOB", "several jobs in one output are not read"),
)
_FUNCTIONAL = re.compile(
    r"(?i)hf(-3c)?|(ri-)?(w|cam-|lc-|rev|r2?|mpw|[xo]3?)?(b3?\w*lyp|bp(86)?|b97|pbe|tpss|scan|m06|pw6b95|pw91).*"
)
# Remarks that cclib 1.8 takes for data.
_NEW_IN_ORCA_6 = re.compile(r"\*Only the first \d+ virtual orbitals.*\n|\nMethod {9,}: .*\n(?:.+\n){0,8}?Basis +: .*\n")
_SHIELDING_ROW = re.compile(rf"^ *(\d+) +([A-Za-z]{{1,2}}) +({REAL}) +{REAL} *$", re.MULTILINE)


def read_orca(path: str, text: str) -> Reading:
    try:
        return Reading([_record(path, text)])
    except OutputError as error:
        return Reading([], [Refused(path, str(error), _geometry_if_any(text))])


def _record(path: str, text: str) -> Record:
    last_scf = max(0, text.rfind("SCF ITERATIONS"), text.rfind("SCF SETTINGS"))
    for mark, cause in _FAILURES:
        if text.find(mark, last_scf if mark.startswith("SCF") else 0) >= 0:
            raise OutputError(cause)
    if "ORCA TERMINATED NORMALLY" not in text:
        raise OutputError("ORCA was cut off, or is still running")
    data = parse_log(_parser(), _NEW_IN_ORCA_6.sub("", text))
    energy = value_after(text, "FINAL SINGLE POINT ENERGY")
    dispersion = value_after(text, "\nDispersion correction")
    scf = value_after(text, "\nTotal Energy       :")
    # Dispersion and the corrections of the composite methods are small beside any correlation or excitation energy.
    beyond = (dispersion or 0.0) + (value_after(text, "gCP correction") or value_after(text, "gCP+bas") or 0.0)
    if energy is None or scf is None or abs(energy - scf - beyond) > 0.02:
        raise OutputError("its final energy is missing, or is not that of the SCF")
    notes: list[str] = []
    found: dict[str, Any] = {"energy": energy, "dispersion_energy": dispersion}
    with optional("shieldings", notes):
        if rows := _SHIELDING_ROW.findall(_summary(text)):
            found["shieldings"] = by_atom([(str(int(n) + 1), z, value) for n, z, value in rows], last_geometry(data))
    return as_record(path, text, data, _level(text, data), notes=notes, **found)


def _summary(text: str) -> str:
    """cclib's tensors have fewer digits, and it misses those of ORCA 6."""
    table = re.search(r"CHEMICAL SHIELDING SUMMARY(?s:.*?)-\n(( +\d+ .*\n)+)", text)
    return table[1] if table else ""


def _parser() -> Any:
    from cclib.parser import ORCA

    # cclib 1.8 fails on ORCA 6's SCF iterations, which are not needed here.
    return type("ORCA", (ORCA,), {"_append_scfvalues_scftargets": lambda *_: None})


def _level(text: str, data: Any) -> Level:
    keywords = [word.casefold() for word in data.metadata.get("keywords", ())]
    hamiltonian = section(text, "\nHamiltonian:", "General Settings:")
    parts = re.findall(r"(?:Exchange|Correlation|ScalHFX|LDAOpt|Method) +\.\.\.\. *(.*)", hamiltonian)
    method = next(filter(_FUNCTIONAL.fullmatch, keywords), "-".join(parts[1:3]) or "hf")
    dispersion = next((word for word in keywords if word in ("d2", "d3", "d3bj", "d3zero", "d4")), "")
    solvent = ""
    if model := data.metadata.get("solvent_model"):
        solvent = continuum(model.partition("-")[0], data.metadata.get("solvent_params", {}).get("epsilon", 0))
    elif "CPCM SOLVATION MODEL" in text:
        solvent = continuum("smd" if "SMD CDS" in text else "cpcm", value_after(text, "  Epsilon  ") or 0)
    if "Reading point charges" in text or "point charges found" in text:
        solvent += "-point-charges"
    grid = next((word for word in keywords if "grid" in word), "default")
    settings = (("functional", digest(" ".join(parts), 6)), ("grid", grid), size_setting(data))
    basis = next(iter(re.findall(r"utilizes the basis: *(\S+)", text)), "") or line_after(text, "basis set:").strip()
    return Level(f"orca-{method}", basis, {"d3": "d3bj", "d3zero": "d3"}.get(dispersion, dispersion), solvent, settings)


def _geometry_if_any(text: str) -> Geometry | None:
    """Only to tell which conformer has failed."""
    rows = [line.split() for line in section(text, "CARTESIAN COORDINATES (ANGSTROEM)", "\n\n").splitlines()[2:]]
    try:
        return geometry_of([row[0] for row in rows], [row[1:] for row in rows], 1.0)
    except (OutputError, IndexError):
        return None

"""The numbers that one finished run prints."""

import math
import re
from itertools import pairwise
from typing import Any

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import anisotropy, at_centre_of_mass
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KJ
from nhc_descriptors.parsers.populations import natural_charges
from nhc_descriptors.parsers.record import Cavity, Record
from nhc_descriptors.parsers.text import (
    REAL,
    by_atom,
    checked_charges,
    line_after,
    optional,
    real,
    reals,
    section,
    value_after,
)
from nhc_descriptors.parsers.turbomole.runs import SCF_PROGRAMS, Run, dielectric

Fields = dict[str, Any]

_POPULATIONS = "atomic populations from total density"
_SCHEMES = {"MULLIKEN": "mulliken", "LOEWDIN": "lowdin", "NATURAL": "npa", "NBO": "npa"}
_CHARGE_TABLE = re.compile(r"(?:(?! *\d+ *[a-zA-Z]).*\n){1,8}?((?: *\d+ *[a-zA-Z].*\n)+)")
_CHARGE_ROW = re.compile(rf"^ *(\d+) *([a-zA-Z]{{1,2}}) *({REAL})", re.MULTILINE)
_WIBERG_ROW = re.compile(rf"^ *[a-z]{{1,2}} *(\d+) +- +[a-z]{{1,2}} *(\d+) +({REAL})", re.MULTILINE)
_SHIELDING_ROW = re.compile(rf"ATOM +([a-z]{{1,2}}) *(\d+) +ISOTROPIC: *({REAL})")
_ORBITAL_ROWS = re.compile(r"eigenvalues H(.*)\n.*\n(?: occupation(.*))?")
_MOMENT_ROW = re.compile(r"^ +(x|y|z|xx|yy|zz|xy|xz|yz)( .*)", re.MULTILINE)
_TENSOR = (("xx", "xy", "xz"), ("xy", "yy", "yz"), ("xz", "yz", "zz"))


def read_run(run: Run, geometry: Geometry | None, level: Level | None) -> Record:
    notes: list[str] = []
    found: Fields = {}
    if run.program in SCF_PROGRAMS:
        if geometry is None or level is None:
            raise OutputError(f"{run.program} printed no geometry or no basis set")
        found = _scf(run, geometry, notes)
    elif run.program == "mpshift" and geometry:
        found = {"shieldings": _shieldings(run.text, geometry)}
    elif run.program == "force":
        found = _vibrations(run.text)
    elif run.program == "freeh":
        found = _thermochemistry(run.text)
    elif run.program == "eiger":
        found = {"homo": value_after(run.text, " HOMO:"), "lumo": value_after(run.text, " LUMO:")}
    if all(value is None for value in found.values()):
        raise OutputError(f"{run.program} printed no result that is read here, and no IBO charges")
    return Record(run.path, "TURBOMOLE", run.version, level, geometry, notes=tuple(notes), **found)


def _scf(run: Run, geometry: Geometry, notes: list[str]) -> Fields:
    found: Fields = {}
    text = run.text
    if run.is_scf:
        box = text.rfind("total energy      =")
        setup, text = text[:box], text[box:]
        found["energy"] = value_after(text[:80], "total energy      =")
        if found["energy"] is None or setup.rfind("convergence criteria satisfied") < 0:
            raise OutputError(f"{run.program} printed no converged energy")
        _check_core_potentials(setup, geometry)
        found["dispersion_energy"] = _dispersion(setup)
        found |= _frontier_orbitals(text, notes)
        found["spin_squared"] = value_after(text, "<S*S>")
        spins = reals(line_after(section(text, "alpha occ.", "<S*S>"), " sum "))
        open_shell = "UHF mod" in setup or "ROHF" in setup
        found["multiplicity"] = 1 + round(abs(spins[0] - spins[1])) if spins else None if open_shell else 1
        with optional("COSMO results", notes):
            found["cavity"] = _cavity(text)
    with optional("moments", notes):
        _add_moments(found, text, geometry)
    found["charges"] = _charges(text, geometry, found.get("charge"), notes)
    with optional("Wiberg indices", notes):
        found["bond_orders"] = _wiberg(text, geometry)
    return found


def _check_core_potentials(setup: str, geometry: Geometry) -> None:
    if geometry.numbers.max() > 36 and "ecp" not in setup.lower() and re.search(r" (def2?|dhf)-", setup):
        occupied = re.search(r"number of occupied orbitals : *(\d+)", setup)
        if occupied and 2 * int(occupied[1]) > geometry.numbers.sum() - 10:
            raise OutputError("no ECP was used, though its basis set needs one beyond krypton")


def _dispersion(setup: str) -> float | None:
    marks = (("Energy contribution               =", 0), ("energy correction    =", 0), ("Edisp /kcal,au:", 1))
    return next((found for mark in marks if (found := value_after(setup, *mark)) is not None), None)


def _frontier_orbitals(text: str, notes: list[str]) -> Fields:
    homo, lumo = value_after(text, " HOMO         :"), value_after(text, " LUMO         :")
    if homo is None or lumo is None:  # before 7.4
        occupied, empty = [], []
        for energies, occupations in _ORBITAL_ROWS.findall(text):
            row, filled = reals(energies), sum(number > 0 for number in reals(occupations))
            occupied += row[:filled]
            empty += row[filled:]
        # A deep core level may overflow, but only the last of its row could be the HOMO.
        homo = max(filter(math.isfinite, occupied), default=None) if math.isfinite(sum(occupied[-1:])) else None
        lumo = min(empty, default=None) if math.isfinite(sum(empty)) else None
    if homo is not None and lumo is not None and lumo < homo:
        notes.append("the LUMO lies below the HOMO, so this is probably not the ground state")
    return {"homo": homo, "lumo": lumo}


def _cavity(text: str) -> Cavity | None:
    results = section(text, "COSMO RESULTS", "ELEMENT RADIUS")
    if not results:
        return None
    marks = ("area:", "volume:", "Total energy + OC corr.", "Dielectric energy", "Diel. energy + OC corr.")
    values = [value_after(results, mark) for mark in marks]
    area, volume, *energies = (math.nan if value is None else value for value in values)
    if math.isnan(area + volume + sum(energies)):
        raise OutputError("a field is missing or has overflowed")
    return Cavity(dielectric(line_after(results, "epsilon:")), area * BOHR**2, volume * BOHR**3, *energies)


def _add_moments(found: Fields, text: str, geometry: Geometry) -> None:
    start = text.find("  electrostatic moments")
    if start < 0:
        return
    # Only the first table, if there are several reference points.
    table = text[start : text.find("anisotropy=", start) + 60] if "anisotropy=" in text else text[start : start + 1500]
    charge = reals(section(table, " charge  ", "dipole moment", last=False).partition("a-b")[0])[2:3]
    if not charge or not abs(charge[0] - round(np.nan_to_num(charge[0]))) < 0.01:
        raise OutputError("the total charge is not a whole number")
    found["charge"] = round(charge[0])
    if "point charges" in table:
        raise OutputError("they include the point charges around the molecule")
    # The last of three columns, which can touch the one before it.
    rows = {name: values[-1] if (values := reals(row)) else math.nan for name, row in _MOMENT_ROW.findall(table)}
    dipole = np.array([rows.get(axis, math.nan) for axis in "xyz"])
    origin = np.array(reals(line_after(table, "reference point for electrostatic moments:")) or [0.0] * 3)
    if not np.isfinite(dipole).all() or origin.shape != (3,) or not np.isfinite(origin).all():
        raise OutputError("a field of the dipole has overflowed")
    found["dipole"] = dipole
    if "xx" in rows:
        tensor = np.array([[rows.get(name, math.nan) for name in row] for row in _TENSOR])
        printed = value_after(table, "anisotropy=")
        if printed is None or not abs(anisotropy(tensor) - printed) < 1e-4:
            raise OutputError("the quadrupole has overflowed, or does not give the anisotropy that is printed")
        found["quadrupole_anisotropy_printed"] = printed
        found["quadrupole"] = at_centre_of_mass(tensor, dipole, found["charge"], geometry, origin)


def _charges(text: str, geometry: Geometry, total: int | None, notes: list[str]) -> dict[str, Floats]:
    """Every scheme's table has the same heading, so the scheme is the last one named above it."""
    charges, schemes = {}, []
    parts = text.split(_POPULATIONS)
    for above, below in pairwise(parts):
        titles = above.upper()
        title = max(_SCHEMES, key=titles.rfind)
        schemes.append(_SCHEMES[title] if title in titles else "atomic")
        with optional(f"{schemes[-1]} charges", notes):
            table = _CHARGE_TABLE.match(below)
            if title not in titles or not table:
                raise OutputError("their table has no known title or layout")
            rows = _CHARGE_ROW.findall(table[1])
            if len(rows) != len(geometry):
                raise OutputError(f"{len(rows)} rows for {len(geometry)} atoms")
            charges[_SCHEMES[title]] = checked_charges(by_atom(rows, geometry), total)
    if "npa" not in schemes:
        with optional("npa charges", notes):
            if (summary := natural_charges(text, geometry, total)) is not None:
                charges["npa"] = summary
    return charges


def _wiberg(text: str, geometry: Geometry) -> tuple[tuple[int, int, float], ...]:
    table = section(text, "WIBERG BOND INDICES", ": all done").split("\n ===", 2)[1:2]
    pairs = tuple((int(b) - 1, int(a) - 1, real(order)) for a, b, order in _WIBERG_ROW.findall("".join(table)))
    if len(pairs) != "".join(table).count(" - ") or not all(max(a, b) < len(geometry) and x == x for a, b, x in pairs):
        raise OutputError("a row has overflowed or fits no atom")
    return pairs


def _shieldings(text: str, geometry: Geometry) -> Floats | None:
    rows = [(index, symbol, value) for symbol, index, value in _SHIELDING_ROW.findall(text)]
    if len({index for index, _, _ in rows}) < len(rows):
        raise OutputError("mpshift printed several shieldings for one atom")
    group = line_after(text, "symmetry group of the molecule :").strip()
    return shieldings_by_atom(rows, geometry, group) if rows else None


def shieldings_by_atom(rows: list[tuple[str, str, str]], geometry: Geometry, point_group: str) -> Floats:
    """In a symmetric job, an atom that is not listed takes the value of its image."""
    values = by_atom(rows, geometry)
    if point_group not in ("", "c1"):
        surroundings = np.sort(geometry.distances() + 100 * geometry.numbers)
        for atom in np.flatnonzero(np.isfinite(values)):
            images = np.abs(surroundings - surroundings[atom]).max(axis=1) < 1e-6
            values[images & np.isnan(values)] = values[atom]
    return values


def _vibrations(text: str) -> Fields:
    rows = "".join(re.findall(r"\n {5}frequency( .*)", text))
    frequencies = np.array(reals(rows.replace("i", "-")))
    complete = len(frequencies) and np.isfinite(frequencies).all()
    return {
        "dispersion_energy": _dispersion(text),
        "frequencies": frequencies if complete else None,
        "zero_point_energy": value_after(text, "zero point VIBRATIONAL energy"),
    }


def _thermochemistry(text: str) -> Fields:
    """Return the corrections at the first temperature and pressure."""
    row = reals(section(text, "(kJ/mol/K)", "\n\n\n", last=False).strip().partition("\n")[0])
    if len(row) != 8 or math.isnan(sum(row)):
        return {}
    temperature, pressure, *_, gibbs, energy, entropy = row
    zero_point = value_after(text, "zpe=")
    return {
        "zero_point_energy": zero_point and zero_point / HARTREE_TO_KJ,
        "thermochemistry": {
            "temperature": temperature,
            "pressure_bar": 10 * pressure,
            "gibbs_correction": gibbs / HARTREE_TO_KJ,
            "energy_correction": energy / HARTREE_TO_KJ,
            "entropy": entropy / HARTREE_TO_KJ,
        },
    }

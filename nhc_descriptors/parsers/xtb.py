"""The xtb program's output."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError, OutputError, UnfinishedOptimisationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import anisotropy, at_centre_of_mass
from nhc_descriptors.core.structure_files import xyz_frames
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.record import Reading, Record, UnusableOutput
from nhc_descriptors.parsers.text import (
    REAL,
    by_atom,
    checked_charges,
    geometry_of,
    line_after,
    optional,
    read_output,
    real,
    reals,
    section,
    value_after,
)
from nhc_descriptors.parsers.turbomole.data_groups import read_coord

_FAILURES: tuple[tuple[str, Callable[[], OutputError]], ...] = (
    (r"FAILED TO CONVERGE GEOMETRY", UnfinishedOptimisationError),
    (
        r"convergence criteria cannot be satisfied|SCF not converged|iterator did not conv",
        partial(OutputError, "the SCF did not converge"),
    ),
    (r"Geometry optimization (failed|did not converge)", UnfinishedOptimisationError),
    (r"\[ERROR\]|abnormal termination", partial(OutputError, "xtb ended with an error")),
    (
        r"program call.* --?(vip|vea|vipea|vfukui|vomega|md|omd|metadyn|path|oniom)\b",
        partial(OutputError, "only single points, optimisations and frequencies are read"),
    ),
)
_CPCMX = "CPCM-X post-SCF"
_CHARGE_ROW = re.compile(rf"^ *(\d+) +\d+ +([A-Za-z]{{1,2}}) +{REAL} +({REAL})", re.MULTILINE)
_GFN1_CHARGE_ROW = re.compile(rf"^ *(\d+) *([A-Za-z]{{1,2}}) +({REAL})", re.MULTILINE)


def read_xtb(path: str, text: str) -> Reading:
    geometry = (
        _structure(text.rpartition(" final structure:\n")[2].partition("\n")[2]) if "final structure:" in text else None
    )
    try:
        return Reading([_record(path, _with_continuation(path, text), geometry)])
    except OutputError as error:
        return Reading([], [UnusableOutput.of(path, error, geometry or _input_structure(path, text))])


def _with_continuation(path: str, text: str) -> str:
    """From CPCM-X on, conda's xtb writes to fort.6 instead. That file is this run's if it began at the same time."""
    if _CPCMX not in text or "finished run on" in text:
        return text
    rest = read_output(Path(path).with_name("fort.6"))
    times = re.findall(r"(?:started|finished) run on (\S+ at \S+)", text + rest)
    took = re.search(r"wall-time: *(\d+) d, *(\d+) h, *(\d+) min, *(\S+) sec", rest)
    if len(times) != 2 or not took:
        raise OutputError("xtb was cut off, or is still running")
    start, end = (datetime.strptime(time, "%Y/%m/%d at %H:%M:%S.%f") for time in times)
    seconds = np.array(took.groups(), dtype=float) @ [86400, 3600, 60, 1]
    if abs((end - start).total_seconds() - seconds) > 0.05:
        raise OutputError("its CPCM-X result went to fort.6, which another run has overwritten")
    return text + rest


def _record(path: str, text: str, optimised: Geometry | None) -> Record:
    for pattern, error in _FAILURES:
        if re.search(pattern, text):
            raise error()
    energy = value_after(text, "| TOTAL ENERGY")
    if "finished run on" not in text[text.rfind("| TOTAL ENERGY") :] or energy is None:
        raise OutputError("xtb was cut off, or is still running")
    notes: list[str] = []
    charge = round(value_after(text, ":: total charge") or 0.0)
    geometry, properties = optimised, text[text.rfind("Property Printout") :]
    found: dict[str, Any] = {}
    if geometry is None:
        with optional("geometry", notes):
            if "final structure:" in text:
                raise OutputError("its final structure is not in the XYZ, MOL, PDB or TURBOMOLE format")
            geometry = _verified(_input_structure(path, text), properties)
    if geometry:
        with optional("mulliken charges", notes):
            if (charges := _charges(properties, geometry)) is not None:
                found["charges"] = {"mulliken": checked_charges(charges, charge, decimals=3)}
        found["bond_orders"] = _bond_orders(properties)
    for name in ("HOMO", "LUMO"):
        if orbital := re.search(rf"({REAL}) +{REAL} \({name}\)", properties):
            found[name.lower()] = real(orbital[1]) if "*" not in orbital[1] else None
    found |= _moments(properties, geometry, charge) | _vibrations(text, energy)
    if _CPCMX in text:  # which adds a free energy to the gas phase, and prints the properties of that
        found = {}
    unpaired = re.search(r"unpaired electrons +(\d+)|--uhf (\d+)", text)
    electrons = re.search(r"# electrons +(\d+)", text)
    multiplicity = 1 + (int(unpaired[1] or unpaired[2]) if unpaired else 0)
    if multiplicity == 1 and electrons and int(electrons[1]) % 2:
        multiplicity = 2
    version = next(iter(line_after(text, "* xtb version").split()), "")
    return Record(
        path, "xtb", version, _level(text), geometry, charge, multiplicity, optimised is not None, energy,
        notes=tuple(notes), **found,
    )  # fmt: skip


def _level(text: str) -> Level:
    hamiltonian = re.search(r"Hamiltonian +(\S+?)(?:-xTB)? +:", text)
    method = "gfnff" if "G F N - F F" in text else hamiltonian[1] if hamiltonian else "xtb"
    model, solvent = (next(iter(line_after(text, mark).split()), "") for mark in ("Solvation model:", "  Solvent   "))
    call = line_after(text, "program call")
    if other := re.search(r"--(cosmo|tmcosmo|cpcmx|gbe) +(\S+)", call):
        model, solvent = other.groups()
    settings = (
        ("etemp", f"{value_after(text, 'electronic temp.') or 300:g}"),
        ("restrained", "yes" if value_after(text, "add. restraining") else "no"),
        ("reference", next(iter(line_after(text, "Reference state").split()), "none")),
    )
    embedded = "point-charges" if re.search(r"PC potential +true", text) else ""
    return Level(
        method, solvent="-".join(filter(None, (model, solvent, embedded))), settings=settings[: 2 + bool(model)]
    )


def _structure(text: str) -> Geometry | None:
    """Return the first one. xtb prints a structure in the format that its input had."""
    with suppress(InputError, OutputError, ValueError):
        if "$coord" in text:
            return read_coord(text[text.index("$coord") :])
        if "\nM  END" in text or re.search(r"^(ATOM  |HETATM)", text, re.MULTILINE):
            return _mol_or_pdb(text)
        lines = text.lstrip().split("\n")
        return xyz_frames("\n".join(lines[: int(lines[0]) + 2]), Path())[0][0]
    return None


def _mol_or_pdb(text: str) -> Geometry | None:
    from rdkit import Chem, rdBase

    read = Chem.MolFromMolBlock if "\nM  END" in text else Chem.MolFromPDBBlock
    with rdBase.BlockLogs():
        molecule = read(text, sanitize=False, removeHs=False)
    if molecule is None:
        return None
    return geometry_of([atom.GetSymbol() for atom in molecule.GetAtoms()], molecule.GetConformer().GetPositions(), 1.0)


def _input_structure(path: str, text: str) -> Geometry | None:
    name = Path(line_after(text, "coordinate file").lstrip(" :").strip()).name
    for file in (Path(path).with_name(name + suffix) for suffix in ("", ".gz") if name):
        with suppress(OutputError):
            return _structure(read_output(file))
    return None


def _verified(geometry: Geometry | None, properties: str) -> Geometry:
    """A single point prints no geometry, and its input file may have changed since. The charges' dipole tells."""
    if geometry is None:
        raise OutputError("its input file is not beside it")
    charges = _charges(properties, geometry)
    printed = reals(section(properties, " q only:", "\n", last=False))[:3]
    if charges is None or len(printed) != 3:
        raise OutputError("only GFN2's output can be checked against its input file")
    x = geometry.positions / BOHR
    if not np.abs(charges @ x - printed).max() < 0.002 + 0.001 * np.linalg.norm(x, axis=0).max():
        raise OutputError("its input file has changed since")
    return geometry


def _charges(properties: str, geometry: Geometry) -> Floats | None:
    rows = _CHARGE_ROW.findall(section(properties, "covCN", "Mol. C6AA"))
    rows = rows or _GFN1_CHARGE_ROW.findall(section(properties, "Mulliken/CM5 charges", "\n\n"))
    return by_atom(rows, geometry) if rows else None


def _bond_orders(properties: str) -> tuple[tuple[int, int, float], ...]:
    orders = {}
    table = section(properties, "largest (>0.10) Wiberg", "\n\n\n")
    for atom, partners in re.findall(rf"(\d+) +\d+ +[A-Za-z]+ +{REAL} --((?:\s+\d+ [A-Za-z]+ +\d\.\d+)*)", table):
        for other, order in re.findall(r"(\d+) [A-Za-z]+ +(\S+)", partners):
            orders[min(int(atom), int(other)) - 1, max(int(atom), int(other)) - 1] = float(order)
    return tuple((a, b, order) for (a, b), order in sorted(orders.items()))


def _moments(properties: str, geometry: Geometry | None, charge: int) -> dict[str, Any]:
    """xtb's tensor is 1.5 times the traceless second moment, about the origin of the coordinates."""
    rows = [reals(row) for row in re.findall(r" full:(.*)", properties)]
    rows = rows or [[*reals(section(properties, "from electron density (au)", "total (Debye)")), 0.0]]
    if len(rows[0]) != 4 or not np.isfinite(rows[0]).all():
        return {}
    found: dict[str, Any] = {"dipole": np.array(rows[0][:3])}
    if len(rows) > 1 and len(rows[1]) == 6 and np.isfinite(rows[1]).all():
        tensor = np.array(rows[1])[[[0, 1, 3], [1, 2, 4], [3, 4, 5]]] / 1.5
        found["quadrupole_anisotropy_printed"] = anisotropy(tensor)
        if geometry:
            found["quadrupole"] = at_centre_of_mass(tensor, found["dipole"], charge, geometry)
    return found


def _vibrations(text: str, energy: float) -> dict[str, Any]:
    rows = re.findall(r"eigval :(.*)", section(text, "projected vibrational frequencies", "reduced masses"))
    totals = {"gibbs": value_after(text, "| TOTAL FREE ENERGY"), "enthalpy": value_after(text, "| TOTAL ENTHALPY")}
    if not rows:
        return {}
    return {
        "frequencies": np.array(reals(" ".join(rows))),
        "zero_point_energy": value_after(text, ":: zero point energy"),
        "thermochemistry": {f"{name}_correction": total - energy for name, total in totals.items() if total},
    }

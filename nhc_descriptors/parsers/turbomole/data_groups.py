"""TURBOMOLE's data files, made of ``$groups``: control, coord, energy and .cosmo."""

import math
import re

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level, continuum, functional_name
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.record import Cavity, Record
from nhc_descriptors.parsers.text import REAL, geometry_of, line_after, reals, value_after
from nhc_descriptors.parsers.turbomole.results import shieldings_by_atom
from nhc_descriptors.parsers.turbomole.runs import dielectric


def group(text: str, name: str) -> str | None:
    """Return the text from a group's name up to the next group, or None if the group is absent or cut off."""
    found = re.search(rf"\${name}(?!\S)([^$]*)\$", text)
    return found[1] if found and (found.start() == 0 or text[found.start() - 1] == "\n") else None


def read_coord(text: str) -> Geometry | None:
    """Read the geometry from a coord file, or from a control file that holds the coordinates itself."""
    options, *lines = (group(text, "coord") or "\n").splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not rows or min(map(len, rows)) < 4:
        return None
    return geometry_of([row[3] for row in rows], [row[:3] for row in rows], 1.0 if "angs" in options else BOHR)


def read_energies(text: str) -> list[float]:
    return [row[0] for line in (group(text, "energy") or "").splitlines()[1:] if (row := reals(line))]


def control_shieldings(path: str, control: str, geometry: Geometry | None) -> Record | None:
    """Read them only straight after mpshift, since a control file is often copied from one job to the next."""
    rows = re.findall(rf"^ *(\d+) +([a-z]+) +\d+ +({REAL})", group(control, "nmr") or "", re.MULTILINE)
    if not rows or geometry is None or (group(control, "last step") or "").strip() != "mpshift":
        return None
    shieldings = shieldings_by_atom(rows, geometry, (group(control, "symmetry") or "").strip())
    functional = line_after(group(control, "dft") or "", "functional").strip() or "hf"
    bases = dict(re.findall(r"\bbasis *= *([a-z]{1,2}) +(\S+)", group(control, "atoms") or ""))
    solvent = "" if group(control, "cosmo") is None else "cosmo"
    level = Level(functional_name(functional), bases.get("c", next(iter(bases.values()), "")), solvent=solvent)
    return Record(path, "TURBOMOLE", level=level, geometry=geometry, shieldings=shieldings)


def read_cosmo_file(path: str, text: str) -> Record:
    head, found, segments = text.partition("$segment_information")
    head += "$"
    rows = [line.split() for line in (group(head, "coord_rad") or "").splitlines()[1:] if line[:1] != "#"]
    data, energies = group(head, "cosmo_data") or "", group(head, "cosmo_energy") or ""
    stated = re.search(r"\bnps= *(\d+)", data)
    listed = segments.count("\n") - segments.count("\n#") - 1
    if not found or (stated and listed < int(stated[1])):
        raise OutputError("the .cosmo file is cut off")
    marks = ("Total energy [", "Total energy + OC corr.", "Dielectric energy", "Diel. energy + OC corr.")
    energy, *others, area = [*(value_after(energies, mark) for mark in marks), value_after(data, "area=")]
    if area is None or energy is None or None in others or min(map(len, rows), default=0) < 5:
        raise OutputError("a field of the .cosmo file is missing or has overflowed")
    geometry = geometry_of([row[4] for row in rows], [row[1:4] for row in rows], BOHR)
    epsilon = dielectric(line_after(group(head, "cosmo") or "", "epsilon=").strip() or "inf")
    info = (group(head, "info") or "").strip().split(";")
    solvent = "cosmo" if math.isnan(epsilon) else continuum("cosmo", epsilon)
    if "xtb" in info[0]:  # which writes its area in Å²
        program, level = "xtb", Level("xtb", solvent=solvent)
    else:
        # The functional and the basis set follow the program's name. The basis set can be missing.
        stated = re.search(r";(?:ridft|dscf);([^;]+);?([^;]*)", ";".join(info))
        functional, basis = stated.groups() if stated else ["unknown", "unknown", *info[1:]][-2:]
        # The file does not say which damping.
        dispersion = next((f"d{item[4:]}x" for item in info if item.startswith("disp")), "")
        program, level, area = (
            "TURBOMOLE",
            Level(functional_name(functional), basis, dispersion, solvent),
            area * BOHR**2,
        )
    volume = value_after(data, "volume=")
    cavity = Cavity(epsilon, area, volume and volume * BOHR**3, *(value or 0.0 for value in others))
    return Record(path, program, level=level, geometry=geometry, energy=energy, cavity=cavity)

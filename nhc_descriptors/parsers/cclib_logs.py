"""What cclib finds in a Gaussian or ORCA log, as a record."""

import io
import logging
from typing import Any

import numpy as np

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import anisotropy, at_centre_of_mass
from nhc_descriptors.core.units import AU_TO_DEBYE, BOHR
from nhc_descriptors.parsers.level import Level
from nhc_descriptors.parsers.populations import natural_charges
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.text import checked_charges, optional

_SCHEMES = ("mulliken", "lowdin", "hirshfeld", "cm5")


def parse_log(parser: Any, text: str) -> Any:
    try:
        data = parser(io.StringIO(text), loglevel=logging.CRITICAL).parse()
    except Exception as error:  # cclib fails in many ways on what it has not seen
        raise OutputError(f"cclib could not read it ({type(error).__name__}: {error})") from error
    if not hasattr(data, "scfenergies") or not hasattr(data, "atomcoords"):
        raise OutputError("it holds no SCF energy with a geometry")
    if any(hasattr(data, name) for name in ("mpenergies", "ccenergies")):
        raise OutputError("only Hartree-Fock and DFT are read, and this is a correlated method")
    if hasattr(data, "etenergies") and len(data.atomcoords) > 1:
        raise OutputError("an excited state's optimisation is not read")
    return data


def last_geometry(data: Any) -> Geometry:
    if data.atomnos.min() < 1 or len(data.atomnos) != len(data.atomcoords[-1]):
        raise OutputError("its geometry has a ghost or dummy atom")
    return Geometry(data.atomnos.astype(np.int64), np.array(data.atomcoords[-1], dtype=np.float64))


def size_setting(data: Any) -> tuple[str, str]:
    """Tells apart two basis sets of one name, which differ on some element, wherever both were used on one compound."""
    return f"functions-{last_geometry(data).to_atoms().get_chemical_formula()}", str(getattr(data, "nbasis", ""))


def as_record(path: str, text: str, data: Any, level: Level, **found: Any) -> Record:
    """``found`` holds what the program's own module has read."""
    geometry, notes, charges = last_geometry(data), list(found.pop("notes", ())), {}
    for scheme in set(_SCHEMES) & set(getattr(data, "atomcharges", ())):
        with optional(f"{scheme} charges", notes):
            if len(data.atomcharges[scheme]) != len(geometry):
                raise OutputError("not one for each atom")
            charges[scheme] = checked_charges(np.array(data.atomcharges[scheme], dtype=np.float64), data.charge)
    with optional("npa charges", notes):
        if (natural := natural_charges(text, geometry, data.charge)) is not None:
            charges["npa"] = natural
    if hasattr(data, "freeenergy") and found["energy"] is not None:
        corrections = {"gibbs_correction": data.freeenergy, "enthalpy_correction": data.enthalpy}
        found["thermochemistry"] = {"temperature": float(data.temperature)} | {
            name: float(total) - found["energy"] for name, total in corrections.items()
        }
    return Record(
        path,
        data.metadata["package"],
        data.metadata.get("package_version", ""),
        level,
        geometry,
        int(data.charge),
        int(data.mult),
        optimised=bool(np.any(getattr(data, "optdone", False))) and not hasattr(data, "scanenergies"),
        charges=dict(sorted(charges.items())),
        frequencies=getattr(data, "vibfreqs", None),
        zero_point_energy=getattr(data, "zpve", None),
        notes=tuple(notes),
        **_frontier_orbitals(data) | _moments(data, geometry) | found,
    )


def in_hartree(electronvolts: float) -> float:
    """By cclib's own factor, which gives back the printed number."""
    from cclib.parser.utils import convertor

    return round(float(convertor(electronvolts, "eV", "hartree")), 10)


def _frontier_orbitals(data: Any) -> dict[str, Any]:
    spins = list(zip(getattr(data, "moenergies", ()), getattr(data, "homos", ()), strict=False))
    occupied = [energies[homo] for energies, homo in spins if homo >= 0]
    empty = [energies[homo + 1] for energies, homo in spins if homo + 1 < len(energies)]
    if not occupied or not empty or not np.isfinite(occupied + empty).all():
        return {}
    return {"homo": in_hartree(max(occupied)), "lumo": in_hartree(min(empty))}


def _moments(data: Any, geometry: Geometry) -> dict[str, Any]:
    """Gaussian's quadrupole is the plain second moment, about the origin of the last geometry that it printed."""
    _, *moments = getattr(data, "moments", [None])
    if not moments or not np.isfinite(moments[0]).all():
        return {}
    dipole = np.array(moments[0], dtype=np.float64) / AU_TO_DEBYE
    if data.metadata["package"] != "Gaussian" or len(moments) < 2 or not np.isfinite(moments[1]).all():
        return {"dipole": dipole}
    tensor = np.array(moments[1])[[[0, 1, 2], [1, 3, 4], [2, 4, 5]]] / (AU_TO_DEBYE * BOHR)
    return {
        "dipole": dipole,
        "quadrupole": at_centre_of_mass(tensor, dipole, data.charge, geometry),
        "quadrupole_anisotropy_printed": anisotropy(tensor),
    }

"""Structure files: XYZ ensembles in CREST's layout, and whatever else ASE reads."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import atomic_numbers, chemical_symbols

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import MAX_FILE_BYTES, check_readable, read_text
from nhc_descriptors.core.geometry import Geometry

MAX_ATOMS = 5000
MOLFILE_SUFFIXES = (".mol", ".sdf")
NON_XYZ_SUFFIXES = (*MOLFILE_SUFFIXES, ".pdb")


def xyz_text(frames: Iterable[tuple[Geometry, str]]) -> str:
    """Geometries with their comment lines, as one XYZ file."""
    lines = []
    for geometry, comment in frames:
        lines += [str(len(geometry)), comment]
        lines += [
            f"{chemical_symbols[number]:<2} {x:15.8f} {y:15.8f} {z:15.8f}"
            for number, (x, y, z) in zip(geometry.numbers, geometry.positions.tolist(), strict=True)
        ]
    return "\n".join(lines) + "\n"


def ensemble_text(conformers: Iterable[Conformer]) -> str:
    """CREST's layout: each frame's comment is its energy in hartree."""
    return xyz_text((conformer.geometry, f"{conformer.energy:20.8f}") for conformer in conformers)


def read_geometries(path: Path) -> list[Geometry]:
    """Every frame of a structure file."""
    readers = {".xyz": _read_xyz} | dict.fromkeys(MOLFILE_SUFFIXES, _read_molfile_geometries)
    frames = readers.get(path.suffix.lower(), _read_with_ase)(path)
    if not frames or not all(len(frame) for frame in frames):
        raise InputError(f"{path}: holds no atoms")
    _check_size(path, max(map(len, frames)))
    return frames


def read_ensemble(path: Path, failed_too: bool = False) -> list[Conformer]:
    return ensemble_frames(read_text(path), path, failed_too)


def ensemble_frames(text: str, path: Path, failed_too: bool = False) -> list[Conformer]:
    """An XYZ file in CREST's or xtb's layout, where each frame's comment starts with its energy in hartree."""
    conformers = []
    for number, (geometry, comment) in enumerate(xyz_frames(text, path), start=1):
        energy = re.match(r"\s*(?:energy\s*[:=]\s*)?(-?\d+\.\d+)(?!\S)", comment, re.IGNORECASE)
        # An energy that is not negative is a relative one, or the mark of a failed optimisation.
        if not energy or (float(energy[1]) >= 0 and not failed_too):
            raise InputError(f"{path}: frame {number} has no total energy in hartree as its comment")
        conformers.append(Conformer(geometry, float(energy[1])))
    if not conformers:
        raise InputError(f"{path}: holds no atoms")
    return conformers


def read_molfile(path: Path) -> list[Any]:
    """Each record of a MOL or SDF file as an unchecked RDKit molecule. ASE would read only the first."""
    from rdkit import Chem, rdBase

    supplier = Chem.SDMolSupplier()
    with rdBase.BlockLogs():
        supplier.SetData(read_text(path), sanitize=False, removeHs=False)
        molecules = list(supplier)
    if not molecules or None in molecules:
        raise InputError(f"{path}: not a readable MOL or SDF file")
    return molecules


def _read_molfile_geometries(path: Path) -> list[Geometry]:
    molecules = read_molfile(path)
    if not all(mol.GetConformer().Is3D() for mol in molecules):
        raise InputError(f"{path}: a flat drawing, where 3D coordinates are needed")
    return [
        Geometry(np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()]), mol.GetConformer().GetPositions())
        for mol in molecules
    ]


def _read_with_ase(path: Path) -> list[Geometry]:
    import ase.io

    check_readable(path)
    try:
        with ase.io.formats.open_with_compression(str(path), "rb") as file:
            if file.seek(MAX_FILE_BYTES) and file.read(1):
                raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB when unzipped")
        return [Geometry.from_atoms(atoms) for atoms in ase.io.iread(path, do_not_split_by_at_sign=True)]
    except InputError:
        raise
    except Exception as error:  # each of ASE's readers fails in its own way
        raise InputError(f"{path}: not a readable structure file ({error!r})") from error


def _read_xyz(path: Path) -> list[Geometry]:
    return [geometry for geometry, _ in xyz_frames(read_text(path), path)]


def xyz_frames(text: str, path: Path) -> list[tuple[Geometry, str]]:
    """Each frame with its comment.

    ASE's reader stops without a word at a blank line between frames, and names no line in its errors.
    """
    lines = text.split("\n")
    frames: list[tuple[Geometry, str]] = []
    at = 0
    while at < len(lines):
        head = lines[at].strip()
        if not head:
            at += 1
            continue
        if not head.isdecimal():
            raise InputError(f"{path}, line {at + 1}: expected a frame's atom count, found {head[:40]!r}")
        _check_size(path, float(head))
        count, first = int(float(head)), at + 2
        body = lines[first : first + count]
        if len(body) < count or (body and not body[-1].strip()):
            raise InputError(f"{path}: frame {len(frames) + 1} ends before its {count} atoms")
        if (geometry := _xyz_atoms(body)) is None:
            number, line = next((n, line) for n, line in enumerate(body, first + 1) if _xyz_atoms([line]) is None)
            raise InputError(f"{path}, line {number}: expected an element and x y z, found {line.strip()[:60]!r}")
        frames.append((geometry, "".join(lines[at + 1 : first])))
        at = first + count
    return frames


def _xyz_atoms(lines: list[str]) -> Geometry | None:
    try:
        numbers = np.array([_atomic_number(line.split(None, 1)[0]) for line in lines], dtype=np.int64)
        positions = np.loadtxt(lines, usecols=(1, 2, 3), comments=None, ndmin=2) if lines else np.empty((0, 3))
    except (ValueError, KeyError, IndexError):
        return None
    return Geometry(numbers, positions) if np.isfinite(positions).all() else None


@lru_cache(maxsize=2 * MAX_ATOMS)
def _atomic_number(label: str) -> int:
    symbol = chemical_symbols[int(label)] if label.isdecimal() else re.sub(r"\d+$", "", label).capitalize()
    return int(atomic_numbers[symbol])


def _check_size(path: Path, atoms: float) -> None:
    if atoms > MAX_ATOMS:
        raise InputError(f"{path}: more than the limit of {MAX_ATOMS} atoms")

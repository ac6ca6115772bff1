"""Structure files: XYZ ensembles in CREST's layout, MOL, CIF, pasted coordinates, and whatever else ASE reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import chemical_symbols

from nhc_descriptors.core.cif import cif_crystals
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.crystals import Crystal
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import MAX_FILE_BYTES, check_readable, read_text
from nhc_descriptors.core.geometry import MAX_ATOMS, Geometry
from nhc_descriptors.core.pasted_coordinates import atomic_number, looks_like_atom, pasted_geometries

MOLFILE_SUFFIXES = (".mol", ".sdf")
_BARE_DUMMIES = ("R", "Du", "Xx")  # the symbols that programs write for an atom without an element
NON_XYZ_SUFFIXES = (*MOLFILE_SUFFIXES, ".pdb", ".cif")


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


def read_frames(path: Path) -> list[Geometry | Crystal]:
    """Return every frame of a structure file. A CIF has one for each data block."""
    readers: dict[str, Callable[[Path], Iterable[Geometry | Crystal]]] = {
        ".xyz": _read_xyz,
        ".txt": lambda path: pasted_geometries(read_text(path), path),
        ".cif": lambda path: cif_crystals(read_text(path), path),
        **dict.fromkeys(MOLFILE_SUFFIXES, _read_molfile_geometries),
    }
    frames = list(readers.get(path.suffix.lower(), _read_with_ase)(path))
    if not frames or not all(len(frame) for frame in frames):
        raise InputError(f"{path}: holds no atoms")
    _check_size(path, max(map(len, frames)))
    return frames


def read_geometries(path: Path) -> list[Geometry]:
    """Return one geometry for each frame of a structure file. A crystal gives its largest molecule."""
    return [frame if isinstance(frame, Geometry) else _largest_molecule(frame, path) for frame in read_frames(path)]


def _largest_molecule(crystal: Crystal, path: Path) -> Geometry:
    if not (molecules := crystal.molecules()):
        raise InputError(f"{path}: holds an endless chain or network, and no molecule")
    return crystal.molecule_at(max(molecules, key=lambda molecule: len(molecule.sites)).sites[0]).geometry


def frame_of(atoms: Atoms) -> Geometry | Crystal:
    return Crystal.from_atoms(atoms) or Geometry.from_atoms(atoms)


def read_ensemble(path: Path, any_sign: bool = False) -> list[Conformer]:
    return ensemble_frames(read_text(path), path, any_sign)


def ensemble_frames(text: str, path: Path, any_sign: bool = False) -> list[Conformer]:
    """An XYZ file in CREST's or xtb's layout, where each frame's comment starts with its energy in hartree.

    Unless it may have ``any_sign``, an energy that is not negative is a relative one, or marks a failed optimisation.
    """
    conformers = []
    for number, (geometry, comment) in enumerate(xyz_frames(text, path), start=1):
        energy = re.match(r"\s*(?:energy\s*[:=]\s*)?(-?\d+\.\d+)(?!\S)", comment, re.IGNORECASE)
        if not energy or (float(energy[1]) >= 0 and not any_sign):
            raise InputError(f"{path}: frame {number} has no total energy in hartree as its comment")
        conformers.append(Conformer(geometry, float(energy[1])))
    if not conformers:
        raise InputError(f"{path}: holds no atoms")
    return conformers


def molfile_records(path: Path) -> list[Any]:
    """Return each record of a MOL or SDF file as an unchecked RDKit molecule, or None where it is damaged."""
    from rdkit import Chem, rdBase

    supplier = Chem.SDMolSupplier()
    with rdBase.BlockLogs():
        # Strict parsing refuses an abbreviation in the place of an element.
        supplier.SetData(read_text(path), sanitize=False, removeHs=False, strictParsing=False)
        molecules = [supplier[n] for n in range(len(supplier))]
    if not any(molecules):
        raise InputError(f"{path}: not a readable MOL or SDF file")
    return molecules


def molfile_labels(mol: Any) -> dict[int, str]:
    """Return the text of each atom that is drawn as something else than its element, such as ``Mes``."""
    from rdkit import Chem

    labels = {
        atom.GetIdx(): atom.GetProp(key).strip()
        for atom in mol.GetAtoms()
        for key in ("dummyLabel", "atomLabel", "molFileAlias")
        if atom.HasProp(key) and not (key == "dummyLabel" and atom.GetProp(key) in _BARE_DUMMIES)
    }
    for group in Chem.GetMolSubstanceGroups(mol):
        if group.GetProp("TYPE") == "SUP" and group.HasProp("LABEL") and len(group.GetAtoms()) == 1:
            labels[group.GetAtoms()[0]] = group.GetProp("LABEL")
    return {index: text for index, text in labels.items() if not _names_itself(mol.GetAtomWithIdx(index), text)}


def _names_itself(atom: Any, label: str) -> bool:
    """``NH``, ``N+`` and ``C12`` name the atom itself, but at a chain's end ``C12`` may mean dodecyl."""
    may_be_chain = atom.GetAtomicNum() == 6 and atom.GetDegree() < 2
    number = "" if may_be_chain else r"|\(?\d+[A-Za-z']?\)?"
    return bool(
        re.fullmatch(
            rf"\*?|_AP\d|star_e|(H\d?)?{re.escape(chemical_symbols[atom.GetAtomicNum()])}((H\d?)?[+-]?{number})", label
        )
    )


def molfile_geometry(mol: Any) -> Geometry:
    numbers = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()], dtype=np.int64)
    return Geometry(numbers, mol.GetConformer().GetPositions())


def _read_molfile_geometries(path: Path) -> Iterator[Geometry]:
    for number, mol in enumerate(molfile_records(path), start=1):
        if mol is None:
            raise InputError(f"{path}: record {number} is not a readable MOL record")
        if not mol.GetConformer().Is3D():
            raise InputError(f"{path}: a flat drawing, where 3D coordinates are needed")
        for atom, label in molfile_labels(mol).items():
            raise InputError(f"{path}: atom {atom + 1} stands for {label!r}, whose atoms have no coordinates")
        yield molfile_geometry(mol)


def _read_with_ase(path: Path) -> Sequence[Geometry | Crystal]:
    import ase.io

    check_readable(path)
    try:
        with ase.io.formats.open_with_compression(str(path), "rb") as file:
            if file.seek(MAX_FILE_BYTES) and file.read(1):
                raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB when unzipped")
            if Path(path.stem).suffix.lower() == ".cif":
                file.seek(0)
                return cif_crystals(file.read().decode(errors="replace"), path)
        return [frame_of(atoms) for atoms in ase.io.iread(path, do_not_split_by_at_sign=True)]
    except InputError:
        raise
    except Exception as error:  # each of ASE's readers fails in its own way
        raise InputError(f"{path}: not a readable structure file ({error!r})") from error


def _read_xyz(path: Path) -> Iterator[Geometry | Crystal]:
    for geometry, comment in xyz_frames(read_text(path), path):
        lattice = re.search(r'Lattice="((?:\s*-?\d+\.?\d*(?:e[-+]?\d\d?)?(?![^\s"])){9})\s*"', comment, re.IGNORECASE)
        if lattice and not re.search(r'pbc="[^"]*F', comment):
            cell = np.array(lattice[1].split(), dtype=float).reshape(3, 3)
            yield frame_of(Atoms(geometry.numbers, geometry.positions, cell=cell, pbc=True))
        else:
            yield geometry


def xyz_frames(text: str, path: Path) -> list[tuple[Geometry, str]]:
    """Return each frame with its comment. Text between and after the frames is passed over, unless it is an atom.

    ASE's reader stops without a word at a blank line between frames, and names no line in its errors.
    """
    lines = text.split("\n")
    frames: list[tuple[Geometry, str]] = []
    at = 0
    while at < len(lines):
        head = lines[at].strip()
        if head and not head.isdecimal() and not frames:
            return [(geometry, "") for geometry in pasted_geometries(text, path)]
        if not head.isdecimal() and not looks_like_atom(head):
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
        numbers = np.array([atomic_number(line.split(None, 1)[0]) for line in lines], dtype=np.int64)
        positions = np.loadtxt(lines, usecols=(1, 2, 3), comments=None, ndmin=2) if lines else np.empty((0, 3))
    except ValueError, KeyError, IndexError:
        return None
    return Geometry(numbers, positions) if np.isfinite(positions).all() else None


def _check_size(path: Path, atoms: float) -> None:
    if atoms > MAX_ATOMS:
        raise InputError(f"{path}: more than the limit of {MAX_ATOMS} atoms")

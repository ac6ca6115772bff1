"""Blocks of coordinates without an atom count, as they are pasted from a paper's supporting information."""

import re
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers, chemical_symbols

from nhc_descriptors.core.bonds import all_bonds, covalent_bonds, overfilled_atoms
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import MAX_ATOMS, Geometry

_PLAIN = str.maketrans("\u2212\u2010\u2011\u2013,;", "----  ")
_DECIMAL = r"[-+]?\d{0,6}\.\d+(?:[Ee][-+]?\d\d?)?"
# Only after an element's symbol may a coordinate be a whole number.
_NUMBER = rf"{_DECIMAL}|(?(symbol)[-+]?\d{{1,6}}\.?|(?!))"
# The element may follow a serial number, and may come before Gaussian's atom type or freezing flag.
_ATOM = re.compile(
    r"(?:(?:\d+\s+)?(?P<symbol>[A-Za-z]{1,2})(?:\d+[A-Za-z']?|\(\w+\))?(?:\s+(?:0|-1))?"
    r"|\d+\s+(?P<typed>\d{1,3})\s+0|(?P<number>\d{1,3})(?:\s+0)?)"
    rf"\s+(?P<x>{_NUMBER})(?:\s+|(?=-))(?P<y>{_NUMBER})(?:\s+|(?=-))(?P<z>{_NUMBER})"
)
_DAMAGED_ATOM = re.compile(
    rf"(?:\d+\s+)?(?:[A-Z][A-Za-z]?(?:[\d(]\S*)?|\d{{1,3}})\s+"
    rf"(?:[-+]?\d*\.?\d+\s+[-+.\d]\S*\s+[-+.\d]|(?:[^\s=]+\s+)?{_DECIMAL}\s+{_DECIMAL}|{_DECIMAL}\s+\S+\s+{_DECIMAL})"
)
_CLASH = 0.7  # Å


@lru_cache(maxsize=2 * MAX_ATOMS)
def atomic_number(label: str) -> int:
    """Return the element of ``C``, ``c12`` or ``6``."""
    symbol = chemical_symbols[int(label)] if label.isdecimal() else re.sub(r"\d+$", "", label).capitalize()
    return int(atomic_numbers[symbol])


def looks_like_atom(line: str) -> bool:
    """Say whether a line is an atom with its coordinates, whole or damaged."""
    return bool(_atom(line) or _DAMAGED_ATOM.match(line.translate(_PLAIN).strip()))


def holds_coordinates(text: str) -> bool:
    """Tell coordinates from a table of ligands by three atoms in a row near the top."""
    lines = filter(str.strip, text[:100_000].split("\n"))
    return any(is_atom and len(list(run)) > 2 for is_atom, run in groupby(_atom(line) is not None for line in lines))


def pasted_geometries(text: str, path: Path) -> list[Geometry]:
    """Return the structures between the titles, energies and page numbers of a text."""
    blocks: list[list[tuple[int, list[float]]]] = [[]]
    has_title = [True]
    for number, line in enumerate(text.split("\n"), start=1):
        if atom := _atom(line):
            blocks[-1].append(atom)
            if len(blocks[-1]) > MAX_ATOMS:
                raise InputError(f"{path}: more than the limit of {MAX_ATOMS} atoms")
            continue
        if looks_like_atom(line):
            raise InputError(f"{path}, line {number}: expected one element and x y z, found {line.strip()[:60]!r}")
        if blocks[-1]:
            blocks.append([])
            has_title.append(False)
        has_title[-1] |= not re.fullmatch(r"\s*(S-?\d+\s*)?", line)
    geometries: list[Geometry] = []
    for block, is_titled in zip(blocks, has_title, strict=True):
        if block:
            geometry = Geometry(np.array([element for element, _ in block]), np.array([place for _, place in block]))
            whole = _joined(geometries[-1], geometry, is_titled) if geometries else None
            geometries[len(geometries) - bool(whole) :] = [whole or geometry]
    for number, geometry in enumerate(geometries, start=1):
        if (geometry.numbers == 6).sum() > 1 and not len(covalent_bonds(geometry)):
            raise InputError(f"{path}: no two atoms of structure {number} are bonded; give the coordinates in Å")
    return geometries


def _joined(first: Geometry, second: Geometry, is_titled: bool) -> Geometry | None:
    """Return the one structure that a page break has cut in two, or None for two structures.

    The halves of one structure never overlap. Across a title, which may be a page's header, they must also be bonded.
    """
    if len(first) + len(second) > MAX_ATOMS:
        return None
    whole = Geometry(np.r_[first.numbers, second.numbers], np.vstack([first.positions, second.positions]))
    if whole.distances()[: len(first), len(first) :].min() < _CLASH or overfilled_atoms(whole):
        return None
    bonds = all_bonds(whole)
    return whole if not is_titled or ((bonds[:, 0] < len(first)) & (bonds[:, 1] >= len(first))).any() else None


def _atom(line: str) -> tuple[int, list[float]] | None:
    found = _ATOM.fullmatch(line.translate(_PLAIN).strip())
    element = _element(found["symbol"] or found["typed"] or found["number"]) if found else None
    return (element, [float(found[axis]) for axis in "xyz"]) if found and element is not None else None


def _element(label: str) -> int | None:
    try:
        return atomic_number(label)
    except KeyError, IndexError:
        return None

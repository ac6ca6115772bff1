"""A job's ``mos`` and ``basis`` as a PySCF molecule with its orbitals."""

import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import chemical_symbols

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.text import opened, read_output, real
from nhc_descriptors.parsers.turbomole.data_groups import group
from nhc_descriptors.populations.iao import Spin, Wavefunction

_SHELLS = "spdfghi"
_HEADER = re.compile(r" *(\d+) +(\S+) +eigenvalue= *(\S+) +nsaos= *(\d+)")
# The real harmonics' m in TURBOMOLE's order, and those that have the other sign than PySCF's.
_ORDER = (0, 1, -1, -2, 2, 3, -3, -4, 4)
_FLIPPED = {(3, -3), (4, 2), (4, -3)}
# Each point group without degenerate orbitals: its generators as signs of x, y and z, and each irrep's characters.
_C2Z, _C2X, _XZ, _XY, _INVERSION = (-1, -1, 1), (1, -1, -1), (1, -1, 1), (1, 1, -1), (-1, -1, -1)
_D2: dict[str, tuple[int, ...]] = {"a": (1, 1), "b1": (1, -1), "b2": (-1, -1), "b3": (-1, 1)}
_GROUPS: dict[str, tuple[tuple[tuple[int, int, int], ...], dict[str, tuple[int, ...]]]] = {
    "cs": ((_XY,), {"a'": (1,), 'a"': (-1,)}),
    "ci": ((_INVERSION,), {"ag": (1,), "au": (-1,)}),
    "c2": ((_C2Z,), {"a": (1,), "b": (-1,)}),
    "c2v": ((_C2Z, _XZ), {"a1": (1, 1), "a2": (1, -1), "b1": (-1, 1), "b2": (-1, -1)}),
    "c2h": ((_C2Z, _INVERSION), {"ag": (1, 1), "bg": (-1, 1), "au": (1, -1), "bu": (-1, -1)}),
    "d2": ((_C2Z, _C2X), _D2),
    "d2h": ((_C2Z, _C2X, _INVERSION), {n + p: (*c, s) for n, c in _D2.items() for p, s in (("g", 1), ("u", -1))}),
}


def load_wavefunction(folder: Path, geometry: Geometry, empty: int = 0) -> Wavefunction:
    """The occupied orbitals, and up to ``empty`` empty ones of each symmetry."""
    control = read_output(_file(folder, "control"))
    molecule, cores = _molecule(control, read_output(_file(folder, "basis")), geometry)
    symmetry = (group(control, "symmetry") or "c1").strip().lower()
    if symmetry != "c1" and symmetry not in _GROUPS:
        raise OutputError(f"orbitals in {symmetry} symmetry are not read; D2h and its subgroups are")
    if group(control, "open shells") is not None:
        raise OutputError("restricted open shells are not read")
    places, signs = _pyscf_order(molecule)
    expansions = {} if symmetry == "c1" else _symmetry_functions(molecule, geometry, symmetry, places)
    unrestricted = group(control, "uhf") is not None
    spins = []
    for name, shells, electrons in (
        (("alpha", "alpha", 1), ("beta", "beta", 1)) if unrestricted else (("mos", "closed", 2),)
    ):
        occupied = _occupied(group(control, f"{shells} shells") or "", electrons)
        rows = []
        for irrep, number, energy, column in _orbitals(_file(folder, name), occupied, empty, symmetry == "c1"):
            expansion = expansions.get(irrep)
            if len(column) != (molecule.nao if expansion is None else expansion.shape[1]):
                raise OutputError(f"{name} does not fit the basis set")
            rows.append(
                (number not in occupied.get(irrep, ()), energy, column if expansion is None else expansion @ column)
            )
        rows.sort(key=lambda row: row[:2])
        filled = sum(not row[0] for row in rows)
        if filled != sum(map(len, occupied.values())):
            raise OutputError(f"{name} lacks some occupied orbitals")
        coefficients = np.zeros((molecule.nao, len(rows)))
        coefficients[places] = signs[:, None] * np.array([row[2] for row in rows]).reshape(len(rows), molecule.nao).T
        spins.append(Spin(coefficients, np.array([row[1] for row in rows]), filled, electrons))
    return Wavefunction(molecule, cores, spins)


def _file(folder: Path, name: str) -> Path:
    return folder / name if (folder / name).exists() else folder / f"{name}.gz"


def _numbers(listing: str) -> list[int]:
    """``1-3,7`` as a list."""
    return [
        n for first, last in re.findall(r"(\d+)(?:-(\d+))?", listing) for n in range(int(first), int(last or first) + 1)
    ]


def _occupied(shells: str, electrons: int) -> dict[str, set[int]]:
    occupied: dict[str, set[int]] = {}
    for irrep, listing, count in re.findall(r"^ *(\S+) +([\d, -]+)\((.*)\)", shells, re.MULTILINE):
        if not re.fullmatch(rf" *{electrons}(\.0*)? *", count):
            raise OutputError("fractional occupations are not read")
        occupied.setdefault(irrep, set()).update(_numbers(listing))
    return occupied


def _molecule(control: str, basis: str, geometry: Geometry) -> tuple[Any, Floats]:
    """Return the PySCF molecule, and the number of electrons that an ECP replaces on each atom."""
    from pyscf import gto

    symbols = [chemical_symbols[number].lower() for number in geometry.numbers]
    sets, potentials = _entries(group(basis, "basis") or ""), _entries(group(basis, "ecp") or "")
    chosen: list[dict[str, str]] = [{} for _ in symbols]
    # Without a list of atoms, an entry holds for all.
    for entry in re.split(r"\n(?= *[a-z]{1,2} +\d)", "\n" + (group(control, "atoms") or "")):
        listing = re.match(r" *[a-z]{1,2} +([\d,\s\\-]+)", entry)  # a backslash continues the line
        assigned = dict(re.findall(r"\b(basis|ecp) *= *(?:[a-z]{1,2} +(?=[^\s\\]))?(\S+)", entry))
        for atom in _numbers(listing[1]) if listing else range(1, len(symbols) + 1):
            chosen[atom - 1] |= assigned
    labels, shells, cores = [], {}, []
    for symbol, names in zip(symbols, chosen, strict=True):
        key = (symbol, names.get("basis", "").lower())
        if key not in sets:
            raise OutputError(f"the basis file has no set {' '.join(key)}")
        labels.append(f"{symbol.capitalize()}{list(sets).index(key) + 1}")
        if labels[-1] not in shells:
            shells[labels[-1]] = _shells(sets[key])
        own = [
            text
            for (element, name), text in potentials.items()
            if element == symbol and names.get("ecp", name).lower() == name
        ]
        cores.append(int(re.findall(r"ncore *= *(\d+)", own[0])[0]) if own else 0)
    atoms = list(zip(labels, geometry.positions / BOHR, strict=True))
    return gto.M(atom=atoms, basis=shells, unit="bohr", spin=None, verbose=0, parse_arg=False), np.array(
        cores, dtype=float
    )


def _entries(text: str) -> dict[tuple[str, str], str]:
    parts = re.split(r"^\* *$", re.sub(r"(?m)^ *#.*\n", "", text), flags=re.MULTILINE)[1:]
    titles = [title.lower().split() for title in parts[::2]]
    return {(title[0], title[1]): body for title, body in zip(titles, parts[1::2], strict=False)}


def _shells(text: str) -> list[list[Any]]:
    _, *parts = re.split(r"(?m)^ *\d+ +([a-z]) *$", text)
    shells: list[list[Any]] = [
        [_SHELLS.index(letter), *([*map(real, line.split())] for line in body.strip().splitlines())]
        for letter, body in zip(parts[::2], parts[1::2], strict=True)
    ]
    momenta = [shell[0] for shell in shells]
    if momenta != sorted(momenta) or momenta[-1] > 4:
        raise OutputError("only basis sets up to g functions, in the order s, p, d, are read")
    return shells


def _functions(molecule: Any) -> Iterator[tuple[int, int, int, int]]:
    """Each function in TURBOMOLE's order: its atom, l, m and place in PySCF's order."""
    for shell, start in enumerate(molecule.ao_loc[:-1].tolist()):
        atom, momentum = molecule.bas_atom(shell), molecule.bas_angular(shell)
        for n, m in enumerate((1, -1, 0) if momentum == 1 else _ORDER[: 2 * momentum + 1]):
            yield atom, momentum, m, start + (n if momentum == 1 else m + momentum)


def _pyscf_order(molecule: Any) -> tuple[list[int], Floats]:
    functions = list(_functions(molecule))
    return [place for *_, place in functions], np.array([-1.0 if f[1:3] in _FLIPPED else 1.0 for f in functions])


def _symmetry_functions(molecule: Any, geometry: Geometry, symmetry: str, places: list[int]) -> dict[str, Floats]:
    """Each irrep's symmetry-adapted functions as columns, in TURBOMOLE's order of the plain ones."""
    generators, irreps = _GROUPS[symmetry]
    powers = np.array(list(product((0, 1), repeat=len(generators))))
    operations = np.prod(np.array(generators) ** powers[:, :, None], axis=1)
    x, first = geometry.positions, molecule.aoslice_by_atom()[:, 2]
    gaps = np.linalg.norm(operations[:, None, None] * x[:, None] - x, axis=3)
    if gaps.min(axis=2).max() > 1e-4:
        raise OutputError(f"the geometry has not {symmetry} symmetry about the usual axes")
    images = gaps.argmin(axis=2)
    columns: dict[str, list[Floats]] = {irrep: [] for irrep in irreps}
    for index, (atom, momentum, m, _) in enumerate(_functions(molecule)):
        if images[:, atom].min() == atom:
            odd = ((abs(m) + (m < 0)) % 2, m < 0, (momentum + m) % 2)  # in x, y and z
            for irrep, characters in irreps.items():
                column = np.zeros(len(places))
                weights = np.prod(np.array(characters) ** powers, axis=1) * np.prod(operations ** np.array(odd), axis=1)
                np.add.at(column, index + first[images[:, atom]] - first[atom], weights)
                if column.any():
                    columns[irrep].append(column / np.linalg.norm(column))
    return {irrep: np.array(found).reshape(-1, len(places)).T for irrep, found in columns.items()}


def _orbitals(
    path: Path, occupied: dict[str, set[int]], empty: int, one_irrep: bool
) -> Iterator[tuple[str, int, float, Floats]]:
    """The wanted orbitals' irrep, number, energy and coefficients. Most of a large file is never read."""
    with opened(path) as file:
        layout = re.search(r"format\((\d+)d(\d+)\.", file.readline())
        if not layout:
            raise OutputError(f"{path.name} states no format")
        per_line, width = int(layout[1]), int(layout[2])
        for line in file:
            if header := _HEADER.match(line):
                number, irrep, count = int(header[1]), header[2], int(header[4])
                lines = list(islice(file, -(-count // per_line)))
                if number <= max(occupied.get(irrep, {0})) + empty:
                    fields = "".join(map(str.rstrip, lines)).replace("D", "E").encode()
                    if len(fields) != count * width:
                        raise OutputError(f"{path.name} is cut off")
                    yield irrep, number, real(header[3]), np.frombuffer(fields, f"S{width}").astype(np.float64)
                elif one_irrep:
                    return

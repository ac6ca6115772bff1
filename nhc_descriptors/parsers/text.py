"""Output files as text, and finding numbers in it."""

import gzip
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from ase.data import atomic_numbers

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.files import MAX_FILE_BYTES
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import MAX_ATOMS

#: A Fortran real, or the asterisks of a field that was too narrow for it.
REAL = r"(?:[-+]?\d*\.\d+(?:[EeDd][-+]?\d+)?|\*{3,}|NaN)"
_REAL = re.compile(REAL)


@contextmanager
def opened(path: str | Path) -> Iterator[TextIO]:
    """Programs copy users' titles into their output, in any encoding, but all that is read here is ASCII."""
    try:
        with (gzip.open if str(path).endswith(".gz") else open)(
            path, "rt", encoding="utf-8-sig", errors="replace"
        ) as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise OutputError(f"{Path(path).name} cannot be read ({getattr(error, 'strerror', None) or error})") from error


def read_output(path: str | Path, start: str = "", file: TextIO | None = None) -> str:
    """A file's text. With ``file``, it is open already and ``start`` has been read from it."""
    if file is None:
        with opened(path) as file:
            return read_output(path, "", file)
    parts, size = [start], len(start)
    while part := file.read(1 << 20):
        parts.append(part)
        if (size := size + len(part)) > MAX_FILE_BYTES:
            raise OutputError(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    return "".join(parts)


def real(text: str) -> float:
    """Return the number, or NaN for a field that has overflowed."""
    return math.nan if text.startswith("*") else float(text.replace("D", "E").replace("d", "e"))


def reals(text: str) -> list[float]:
    return [*map(real, _REAL.findall(text))]


def line_after(text: str, marker: str) -> str:
    """The rest of the last line that holds the marker, or nothing."""
    at = text.rfind(marker)
    return text[at + len(marker) : text.find("\n", at + len(marker))] if at >= 0 else ""


def value_after(text: str, marker: str, index: int = 0) -> float | None:
    """A number on the last line that holds the marker. None if there is none, or it has overflowed."""
    found = reals(line_after(text, marker))[index:]
    return found[0] if found and math.isfinite(found[0]) else None


def section(text: str, marker: str, end: str, last: bool = True) -> str:
    """The text between a marker and the next ``end``. Nothing if either is absent."""
    start = text.rfind(marker) if last else text.find(marker)
    stop = text.find(end, start + len(marker)) if start >= 0 else -1
    return text[start + len(marker) : stop] if stop >= 0 else ""


def geometry_of(symbols: Sequence[str], coordinates: Sequence[Sequence[str]] | Floats, unit: float) -> Geometry:
    """``unit`` is the coordinates' unit in Å."""
    if not 0 < len(symbols) <= MAX_ATOMS:
        raise OutputError(f"holds {len(symbols)} atoms, where 1 to {MAX_ATOMS} are read")
    try:
        numbers = [atomic_numbers[symbol.capitalize()] for symbol in symbols]
        positions = unit * np.array(coordinates, dtype=np.float64)
    except (KeyError, ValueError) as error:
        raise OutputError(f"its geometry has a ghost atom or an unreadable field: {error}") from None
    if not np.isfinite(positions).all():
        raise OutputError("its geometry has a coordinate that is not a number")
    return Geometry(np.array(numbers, dtype=np.int64), positions)


def by_atom(rows: Iterable[tuple[str, str, str]], geometry: Geometry) -> Floats:
    """Values in atom order from rows of (atom number from 1, element, value). NaN for an atom without a row."""
    numbers, values = geometry.numbers.tolist(), [math.nan] * len(geometry)
    for index, symbol, value in rows:
        atom = int(index) - 1
        if not 0 <= atom < len(numbers) or atomic_numbers.get(symbol.capitalize()) != numbers[atom]:
            raise OutputError(f"the row of {symbol}{index} fits no atom of the geometry")
        values[atom] = real(value)
    return np.array(values)


def checked_charges(charges: Floats, total: int | None, decimals: int = 5) -> Floats:
    if not np.isfinite(charges).all():
        raise OutputError(f"atom {np.flatnonzero(~np.isfinite(charges))[0] + 1} has no readable value")
    if abs(charges.sum() - (round(charges.sum()) if total is None else total)) > 0.01 + len(charges) * 10**-decimals:
        raise OutputError(f"they sum to {charges.sum():.3f}, which is not the molecule's charge")
    return charges


@contextmanager
def optional(what: str, notes: list[str]) -> Iterator[None]:
    """One unreadable quantity costs that quantity alone."""
    try:
        yield
    except OutputError as error:
        notes.append(f"no {what}: {error}")

"""Reading and writing files safely, and naming folders after users' text."""

import errno
import hashlib
import os
import re
import tomllib
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeIs

import charset_normalizer

from nhc_descriptors.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 200_000_000
#: The shipped study, and the word that stands for it in the place of a table, a study or ligands.
LIBRARY_ARCHIVE, LIBRARY = Path(__file__).parents[1] / "library.zip", "library"
STUDY_TABLES = ("descriptors.csv", "conformers.csv", "columns.csv", "failures.csv")
#: A study's manifest, and the spare copy that stands in for it when it is damaged.
MANIFEST, SPARE_MANIFEST = "study.json", ".study.json"
_STUDY_NAMES = (MANIFEST, SPARE_MANIFEST, *STUDY_TABLES, "ligands", "calculations", "ensembles", "jobs", "earlier")
#: The files that a folder stands for, where it is given as a model or as a table.
_READ_IN_FOLDER = ("model.json", "descriptors.csv", "conformers.csv")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PORTABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,199}")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def is_frame(source: object) -> "TypeIs[pd.DataFrame]":
    """Return whether it is a DataFrame, without importing pandas."""
    return hasattr(type(source), "iloc") and hasattr(source, "columns")


def as_list(items: object) -> list[Any]:
    """Return a list, for a call that takes either one path, name or table, or several."""
    return list(items) if isinstance(items, Iterable) and not (isinstance(items, str) or is_frame(items)) else [items]


def digest(text: str, length: int = 32) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def file_digest(path: Path, length: int = 32) -> str:
    """Return the `digest` of a file's content, or an empty text if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:length]


def folder_name(name: str) -> str:
    """A folder name that is valid on every system, and different for every name."""
    if _PORTABLE.fullmatch(name) and not _WINDOWS_DEVICES.fullmatch(name):
        return name
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:60] or "ligand"
    return f"{readable}~{digest(name, 8)}"


def library_or(path: PathLike) -> Path:
    """A file or folder named ``library`` comes before the shipped one."""
    return LIBRARY_ARCHIVE if os.fspath(path) == LIBRARY and not Path(path).exists() else Path(path)


def located(path: Path) -> Traversable:
    """A path as something to read, also where it leads into the library's archive."""
    if not path.is_relative_to(LIBRARY_ARCHIVE):
        return path
    return _archive() if path == LIBRARY_ARCHIVE else _archive() / path.relative_to(LIBRARY_ARCHIVE).as_posix()


@cache
def _archive() -> zipfile.Path:
    return zipfile.Path(LIBRARY_ARCHIVE)


def check_readable(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    file = located(path)
    if not file.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if file.is_dir() else 'no such file'}")
    if isinstance(file, Path) and file.stat().st_size > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 10**6} MB; split it")


def check_not_input(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    """Refuse an output that would replace an input, or one of any study's own files.

    ``inputs`` may hold anything that the user gave. Only what names an existing file or folder counts.
    """
    paths = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    read = {_identity(path / name): path / name for path in paths for name in ("", *_READ_IN_FOLDER)}
    for output in outputs:
        if (identity := _identity(output)) and identity in read:
            raise InputError(
                f"{read[identity]}: the output would replace this input; choose another name for the output"
            )
        for path in (output.parent.resolve() / output.name, output.resolve()):
            for part in (path, *path.parents):
                if part.name.lower() in _STUDY_NAMES and any(
                    part.with_name(name).is_file() for name in (MANIFEST, SPARE_MANIFEST)
                ):
                    raise InputError(
                        f"{output}: belongs to the study in {part.parent}; choose another name for the output"
                    )


def _identity(path: Path) -> tuple[int, int] | None:
    """Return what is equal for all names of one file, such as links and other letter cases, or None for no file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    check_readable(path, limit)
    readings = charset_normalizer.from_bytes(located(path).read_bytes(), cp_isolation=_ENCODINGS, threshold=1)
    # The library may rank Windows-1252 first for a short text, but bytes that are valid UTF-8 were meant as that.
    decoded = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if decoded is None:
        raise InputError(f"{path}: not a text file in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML ({error})") from None


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """Replace a file in one step, so that a killed run leaves the old text or the new, never half."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " (what was finished is kept, so make room and run again)" if is_full else ""
        raise OSError(error.errno, f"{error.strerror}{advice}", str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text)


@cache
def shipped_toml(name: str) -> dict[str, Any]:
    """Return a file of ``templates``. All callers share the result, so none may change it."""
    return tomllib.loads(files("nhc_descriptors.templates").joinpath(name).read_text(encoding="utf-8"))

"""Walking a tree for the groups of files that have to be read together."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nhc_descriptors.core.errors import InputError

# What programs leave that is large and holds nothing to read as output.
_SCRATCH_SUFFIXES = (
    ".chk",
    ".fchk",
    ".rwf",
    ".gbw",
    ".tmp",
    ".cube",
    ".cub",
    ".plt",
    ".ccf",
    ".molden",
    ".wfn",
    ".trj",
)
#: Among prepared jobs, this folder holds those that compute a solvent for COSMOtherm, and that only run on demand.
SOLVENTS_FOLDER = "_solvents"
_JOB_MARKS = {"control", "coord", "energy", "job.last", "crest_conformers.xyz"}
_MOST_IN_ONE_JOB = 20


@dataclass(frozen=True)
class Source:
    """Files of one folder, each as its name, size and a mark of its last change. ``named`` is one asked for."""

    folder: str
    files: tuple[tuple[str, int, int], ...]
    named: bool = False


def plain_name(name: str) -> str:
    return name.removesuffix(".gz")


def find_sources(paths: Iterable[Path], skipped: Collection[Path] = ()) -> list[Source]:
    """List the sources in a fixed order. A folder that several paths or links lead to is read once."""
    seen = {path.resolve() for path in skipped}
    sources: list[Source] = []
    for path in paths:
        if path.is_dir():
            sources += _walk(path, seen)
        elif not path.is_file():
            raise InputError(f"{path}: no such file or folder")
        elif plain_name(path.name) in ("control", "coord", "energy"):  # these mean nothing without their folder
            sources += _walk(path.parent, seen, deep=False)
        else:
            sources.append(Source(str(path.parent), (_state(path.name, path.stat()),), named=True))
    return list(dict.fromkeys(sources))


def _walk(top: Path, seen: set[Path], deep: bool = True) -> Iterator[Source]:
    waiting = [(top, top.resolve())]
    while waiting:
        folder, real = waiting.pop()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted((entry for entry in os.scandir(folder) if entry.name[0] != "."), key=lambda e: e.name)
        except OSError as error:
            raise InputError(f"{folder}: cannot be listed ({error.strerror}), so jobs could be missed") from error
        names = {entry.name for entry in entries}
        for name in names:
            if name != name.encode(errors="replace").decode():
                raise InputError(f"{folder}: the name {name!a} is not UTF-8; rename it")
        inside = [entry for entry in entries if deep and entry.is_dir()]
        if "study.json" in names:  # a study's own files are no outputs
            inside = [entry for entry in inside if entry.name not in ("ligands", "calculations", "scratch")]
        elif {"run.sh", "conformers.txt"} <= names:
            inside = [entry for entry in inside if entry.name != SOLVENTS_FOLDER]
        elif "crest_conformers.xyz" in names:  # nor are a search's intermediate steps
            inside = [entry for entry in inside if not entry.name.startswith(("METADYN", "NORMMD", "OPTIM", "MRMSD"))]
        for entry in reversed(inside):
            below = real / entry.name
            waiting.append((folder / entry.name, below.resolve() if entry.is_symlink() else below))
        yield from _groups(folder, [entry for entry in entries if entry.is_file()])


def _state(name: str, status: os.stat_result) -> tuple[str, int, int]:
    """A copy can keep a file's time of modification, but not that of its status."""
    return name, status.st_size, status.st_mtime_ns ^ status.st_ctime_ns << 1


def _groups(folder: Path, entries: list[os.DirEntry[str]]) -> Iterator[Source]:
    """A job's folder is one group. A pile of loose outputs is split, so that it is read in parallel."""
    is_job = len(entries) <= _MOST_IN_ONE_JOB or any(plain_name(entry.name) in _JOB_MARKS for entry in entries)
    groups: dict[str, list[tuple[str, int, int]]] = {}
    for entry in entries:
        name = plain_name(entry.name)
        if not name.endswith(_SCRATCH_SUFFIXES):
            stem = "" if is_job else name.rpartition(".")[0] or name
            groups.setdefault(stem, []).append(_state(entry.name, entry.stat()))
    for files in groups.values():
        yield Source(str(folder), tuple(files))

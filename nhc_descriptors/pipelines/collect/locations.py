"""Where a parsed study's outputs are. A study knows them from its own place, so a copied project reads its own."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Parsed


def output_paths(study: Study, earlier: Parsed, folders: Iterable[PathLike]) -> list[Path]:
    """Return the paths that the study was read from, and then the new ``folders``."""
    here = study.path.resolve()
    given = [_settled(Path(os.path.abspath(folder)), here) for folder in folders]  # noqa: PTH100  # keeps links' names
    before = [_found_again(folder, here, earlier, given) for folder in earlier.folders]
    for path in before:
        if not path.exists():
            raise InputError(
                f"{path}: this study was read from it, and it is gone; restore it, parse into a new folder, "
                f"or take it out of {study.manifest_path}"
            )
    return list(dict.fromkeys(before + given))


def as_stored(path: Path, study: Study) -> str:
    here = study.path.resolve()
    return Path(os.path.relpath(path, here)).as_posix() if path.drive == here.drive else str(path)


def _settled(path: Path, here: Path) -> Path:
    """Follow the links on the way to a folder, so that its place relative to the study is the true one."""
    return path.resolve() if here.is_relative_to(path.resolve()) else path.parent.resolve() / path.name


def _found_again(folder: str, here: Path, earlier: Parsed, given: list[Path]) -> Path:
    beside = Path(os.path.normpath(here / folder))
    if earlier.location is None:
        return _original_or_copy(beside, here, earlier, given) if Path(folder).is_absolute() else beside
    original = Path(os.path.normpath(Path(earlier.location, folder)))
    if original == beside:
        return beside
    found = original if original.exists() and not _is_copy(beside, original, here) else beside
    logging.getLogger(__name__).info("the study was moved or copied from %s, and reads %s", earlier.location, found)
    return found


def _is_copy(beside: Path, original: Path, here: Path) -> bool:
    """A folder that holds the study exists wherever the study goes, so it must also share a name with the original."""
    if not here.is_relative_to(beside):
        return beside.exists()
    names = {path.name for path in original.glob("[!.]*")} - set(here.relative_to(beside).parts[:1])
    return any((beside / name).exists() for name in names) or beside == here


def _original_or_copy(path: Path, here: Path, earlier: Parsed, given: list[Path]) -> Path:
    """A study that holds whole paths and not its own place cannot tell whether it has been copied."""
    beside = here.parent / path.name
    if not beside.exists() or beside.resolve() == path.resolve() or str(beside) in earlier.folders:
        return path
    if chosen := [each for each in (path, beside) if each in given]:
        return chosen[0]
    raise InputError(
        f"{here}: was read from {path}, but may be a copy that should read {beside}; give the right folder once"
    )

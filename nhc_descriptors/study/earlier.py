"""Keeping what a run is about to replace, and might never give again, in the study's ``earlier`` folder."""

import logging
import shutil
import tempfile
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from nhc_descriptors.core.files import digest, file_digest
from nhc_descriptors.study.folder import TABLES, Study

_LOG = logging.getLogger(__name__)


def _tables(study: Study) -> list[Path]:
    return [study.path / name for name in TABLES if (study.path / name).is_file()]


def tables_digest(study: Study) -> str:
    """Return a digest of the study's tables, which is empty if it has none."""
    sums = [
        _table_digest(path, (status := path.stat()).st_ino, status.st_size, status.st_ctime_ns)
        for path in _tables(study)
    ]
    return digest(str(sums)) if sums else ""


@lru_cache(maxsize=16)
def _table_digest(path: Path, *state: int) -> str:
    """Tables can be large, and each ligand that changes asks again. ``state`` changes when the file does."""
    return file_digest(path, 64)


def keep_earlier(study: Study, whole: bool = False) -> None:
    """Copy the tables, once, to a folder in ``earlier``. If ``whole``, that opens as a study."""
    content = tables_digest(study)
    if not content or any(study.path.glob(f"earlier/*-{content[:8]}")):
        return
    files = _tables(study)
    if whole:
        others = [study.manifest_path, *study.path.glob("ligands/*/*"), *study.path.glob("ensembles/*")]
        files += filter(Path.is_file, others)
    _LOG.info("the tables are being replaced; the old ones are in %s", _copied(study, files, content))


def keep_changed(study: Study, path: Path, *own_digests: str) -> None:
    """Copy a file to ``earlier``, once, unless it has one of the digests of what the study itself writes there."""
    content, name = file_digest(path), path.relative_to(study.path).as_posix()
    if content and content not in own_digests and content not in map(file_digest, study.path.glob(f"earlier/*/{name}")):
        folder = _copied(study, [path], digest(name + content))
        _LOG.info("%s is not as the study wrote it, so it is kept as %s", path, folder / name)


def _copied(study: Study, files: list[Path], content: str) -> Path:
    parent = study.path / "earlier"
    folder = parent / f"{datetime.fromtimestamp(files[0].stat().st_mtime):%Y-%m-%d}-{content[:8]}"
    while folder.exists():  # the user has changed or emptied that copy
        folder = folder.with_name(f"{folder.name}+")
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=parent) as scratch:
        for path in files:
            copy = Path(scratch, "copy", path.relative_to(study.path))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        Path(scratch, "copy").rename(folder)
    return folder

"""Keeping tables that a run is about to replace, and might never give again."""

import hashlib
import logging
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from nhc_descriptors.core.files import digest
from nhc_descriptors.study.folder import TABLES, Study


def _tables(study: Study) -> list[Path]:
    return [study.path / name for name in TABLES if (study.path / name).is_file()]


def tables_digest(study: Study) -> str:
    """Empty if the study has no tables."""
    sums = []
    for path in _tables(study):
        with path.open("rb") as file:
            sums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(str(sums)) if sums else ""


def keep_earlier(study: Study, whole: bool = False) -> None:
    """Copy the tables, once, to a folder in ``earlier``. If ``whole``, that opens as a study."""
    content, parent = tables_digest(study), study.path / "earlier"
    if not content or any(parent.glob(f"*-{content[:8]}")):
        return
    files = _tables(study)
    folder = parent / f"{datetime.fromtimestamp(files[0].stat().st_mtime):%Y-%m-%d}-{content[:8]}"
    files += [study.manifest_path, *study.path.glob("ligands/*/*")] if whole else []
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=parent) as scratch:
        for path in files:
            copy = Path(scratch, "copy", path.relative_to(study.path))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        Path(scratch, "copy").rename(folder)
    logging.getLogger(__name__).info("the tables are being replaced; the old ones are in %s", folder)

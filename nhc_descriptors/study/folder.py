"""A study on disk, and reading it."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ase import Atoms
from pydantic import ValidationError

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import DamagedStudyError, InputError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import (
    LIBRARY_ARCHIVE,
    MANIFEST,
    SPARE_MANIFEST,
    STUDY_TABLES,
    PathLike,
    folder_name,
    library_or,
    located,
    write_atomically,
)
from nhc_descriptors.core.level import Levels
from nhc_descriptors.core.structure_files import ensemble_frames
from nhc_descriptors.core.text import unescaped
from nhc_descriptors.execution.store import json_codec
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.study.locking import exclusively
from nhc_descriptors.study.manifest import FORMAT_VERSION, Manifest
from nhc_descriptors.study.migrations import migrated_manifest, summary_of_result
from nhc_descriptors.study.results import LigandResult, Summary

if TYPE_CHECKING:
    import pandas as pd

TABLES = STUDY_TABLES
_OWN_NAMES = (*TABLES, "ligands", "calculations")
_UNREADABLE = (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError)
_TEXT_COLUMNS = ("ligand", "meta__smiles", "meta__core", "meta__wingtip", "meta__fingerprint")


@dataclass(frozen=True)
class Study:
    """A study folder. Its tables are read when they are asked for, and `columns` gives the unit of each descriptor.

    Args:
        path: The folder. `open` also checks that it is a study.

    Example:
        >>> study = nhc.Study.open("library")
        >>> study.status().loc["IMe", "state"], len(study.ensemble("IMe", "free")[0])
        ('done', 15)
    """

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def open(cls, path: PathLike) -> "Study":
        """``library`` opens the shipped one, unless there is a folder of that name."""
        study = cls(library_or(path))
        study.manifest()
        return study

    @property
    def descriptors(self) -> "pd.DataFrame":
        """One row for each ligand, indexed by its name."""
        return self.table("descriptors").set_index("ligand")

    @property
    def conformers(self) -> "pd.DataFrame":
        """One row for each conformer, with its unaggregated descriptors."""
        return self.table("conformers")

    @property
    def columns(self) -> "pd.DataFrame":
        """Each column's family, unit, level, convention and meaning, indexed by its name."""
        return self.table("columns").set_index("column")

    @property
    def failures(self) -> "pd.DataFrame":
        """What failed, was rejected or is undefined, and why."""
        return self.table("failures")

    @property
    def levels(self) -> Levels:
        """The names of the main level, the ranking level and the geometries' level."""
        return self.manifest().levels

    def ensemble(self, ligand: str, species: str) -> list[Atoms]:
        """The optimised conformers, in the order of ``conformers.csv``."""
        manifest = self.manifest()
        if ligand not in [known.name for known in manifest.ligands]:
            raise InputError(f"{self.path}: no ligand {ligand!r} in this study")
        return [
            each.geometry.to_atoms()
            for each in self.stored_conformers(ligand, manifest.workflow.chemistry.named(species).name)
        ]

    def stored_conformers(self, ligand: str, species: str) -> list[Conformer]:
        """Return a species' conformers, with their energies in hartree at the ranking level."""
        name = f"ligands/{folder_name(ligand)}/{species}.xyz"
        if not self._file(name).is_file():
            summary = self.stored_summary(ligand)
            if summary and species in summary.counts:
                raise InputError(f"{self.path / name}: missing; run the study again to restore it")
            raise InputError(f"{self.path}: {ligand} has no conformers of {species}")
        return ensemble_frames(self._file(name).read_text(encoding="utf-8"), self.path / name, any_sign=True)

    def status(self) -> "pd.DataFrame":
        """Each ligand's state (done, incomplete, failed or pending) and conformer counts, also during a run."""
        import pandas as pd

        manifest = self.manifest()
        species, summaries = manifest.workflow.chemistry.species, self.summaries(manifest)
        rows = [
            [ligand.name, found.state, *(found.counts.get(name, 0) for name in species)]
            if (found := summaries.get(ligand))
            else [ligand.name, "pending", *[0] * len(species)]
            for ligand in manifest.ligands
        ]
        return pd.DataFrame(rows, columns=["ligand", "state", *species]).set_index("ligand")

    def problems(self) -> list[Failure]:
        """The records behind `failures`, up to date also during a run."""
        manifest = self.manifest()
        return manifest.failures(self.summaries(manifest).values())

    @property
    def manifest_path(self) -> Path:
        return self.path / MANIFEST

    @property
    def is_library(self) -> bool:
        return self.path == LIBRARY_ARCHIVE

    @property
    def is_started(self) -> bool:
        return self._file(MANIFEST).is_file()

    @property
    def was_started(self) -> bool:
        """Whether the folder holds what only a study writes, whatever has become of its ``study.json``."""
        marks = (SPARE_MANIFEST, ".tables", f"calculations/??/{'[0-9a-f]' * 32}.json")
        return any(any(self.path.glob(mark)) for mark in marks)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it. A folder of other files is never written over."""
        if self.is_library:
            raise InputError("the library cannot be changed; `nhc run library --set search.program=library` copies it")
        if self.path.is_file():
            raise InputError(f"{self.path}: is a file; a study needs a folder")
        for name in () if self.is_started or self.was_started else _OWN_NAMES:
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path}: not a study, and its {name} would be overwritten; choose another folder"
                )
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusively(self.path):
            yield

    def save_manifest(self, manifest: Manifest) -> None:
        text = manifest.model_dump_json(indent=2, exclude_none=True) + "\n"
        for name in (MANIFEST, SPARE_MANIFEST):
            write_atomically(self.path / name, text)

    def ligand_folder(self, name: str) -> Path:
        return self.path / "ligands" / folder_name(name)

    def manifest(self) -> Manifest:
        if not (self.is_started or self.was_started):
            raise InputError(f"{self.path}: not a study, as it has no study.json")
        try:
            return self._read_manifest(MANIFEST)
        except _UNREADABLE as error:
            state = f"damaged ({error})" if self.is_started else "missing"
            raise DamagedStudyError(f"{self.manifest_path}: {state}{self._way_back()}") from error

    def spare_manifest(self) -> Manifest | None:
        """Return the manifest as the last run wrote it, or None if there is no sound copy."""
        with suppress(*_UNREADABLE):
            return self._read_manifest(SPARE_MANIFEST)
        return None

    def _read_manifest(self, name: str) -> Manifest:
        stored = json.loads(self._file(name).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path}: made by a newer release; upgrade nhc_descriptors to open it")
        stored["workflow"]["cluster"] = None
        manifest = Manifest.model_validate(migrated_manifest(stored))
        return manifest.model_copy(update={"workflow": manifest.workflow.as_stored})

    def _way_back(self) -> str:
        if spare := self.spare_manifest():
            return f"; `nhc {'run' if spare.can_run else 'parse'} -o {self.path}` restores it"
        if self.was_started:
            return (
                "; repeat the command that made the study, with its ligands or folders and its settings, and the "
                "stored jobs are used again. The study's descriptors.csv serves as a list of its ligands"
            )
        return ""

    def summaries(self, manifest: Manifest) -> dict[Ligand, Summary]:
        """Return the summaries of those stored results that are for these structures, settings and programs."""
        found = {ligand: self.stored_summary(ligand.name) for ligand in manifest.ligands}
        return {ligand: each for ligand, each in found.items() if each and each.key == manifest.key(ligand)}

    def result(self, ligand: Ligand) -> LigandResult:
        """Return the stored result of a ligand that has a summary."""
        path = self.ligand_folder(ligand.name) / "result.json"
        try:
            return cast(LigandResult, json_codec(tuple[str, LigandResult]).validate_json(path.read_bytes())[0][1])
        except FileNotFoundError, ValidationError:
            path.with_name("summary.json").unlink(missing_ok=True)
            raise InputError(f"{path}: missing or damaged; run the study again to restore it") from None

    def stored_summary(self, ligand: str) -> Summary | None:
        """Return the summary that is stored under this name, whichever structure and settings it is for."""
        folder = f"ligands/{folder_name(ligand)}"
        with suppress(FileNotFoundError, ValidationError):
            found: Summary = json_codec(Summary).validate_json(self._file(f"{folder}/summary.json").read_bytes())[0]
            # A power cut can cut the result short. The library has summaries alone.
            if self.is_library or (self.path / folder / "result.json").stat().st_size == found.size:
                return found
        with suppress(FileNotFoundError, ValueError):
            return summary_of_result(self._file(f"{folder}/result.json").read_text(encoding="utf-8"))
        return None

    def _file(self, name: str) -> Traversable:
        return located(self.path / name)

    def table(self, name: str, columns: Collection[str] | None = None) -> "pd.DataFrame":
        """One of the four tables, or only those of ``columns`` that it has, which is quicker."""
        import pandas as pd

        if not self._file(f"{name}.csv").is_file():
            raise InputError(f"{self.path / name}.csv: not written yet; run the study to its end")
        with self._file(f"{name}.csv").open("rb") as file:
            if name in ("columns", "failures"):
                return pd.read_csv(file, dtype=str, na_filter=False).map(unescaped)
            text: dict[Any, Any] = dict.fromkeys((*_TEXT_COLUMNS, "species"), unescaped)
            wanted = None if columns is None else set(columns).__contains__
            return pd.read_csv(
                file, usecols=wanted, converters=text, keep_default_na=False, na_values=[""], low_memory=False
            ).copy()

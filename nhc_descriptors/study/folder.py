"""A study on disk, and reading it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import filelock
from ase import Atoms
from pydantic import BaseModel, ConfigDict, ValidationError

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, digest, folder_name, read_text, write_atomically
from nhc_descriptors.core.structure_files import ensemble_text, read_geometries
from nhc_descriptors.core.tables import unescaped
from nhc_descriptors.engines.levels import GAS
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.structures.species import LIGAND_SPECIES, ligand_species
from nhc_descriptors.study.results import Failure, LigandResult
from nhc_descriptors.study.store import json_codec
from nhc_descriptors.study.workflow import METHOD_VERSION, Workflow

if TYPE_CHECKING:
    import pandas as pd

#: Version 2 only adds optional entries, so a study of version 1 reads as it is.
FORMAT_VERSION = 2
_OWN_NAMES = ("descriptors.csv", "conformers.csv", "columns.csv", "failures.csv", "ligands", "calculations")
_TEXT_COLUMNS = ("ligand", "meta__smiles", "meta__core", "meta__wingtip", "meta__fingerprint")


class Levels(BaseModel):
    """The names of the levels of the plain columns, of the conformers' ranking and of their geometries."""

    main: str
    ranking: str
    geometry: str


class Parsed(BaseModel):
    """What a study of other programs' output was read from, and with which choices."""

    folders: list[str] = []
    names: list[Ligand] = []
    level: str | None = None
    #: Taken as the main level if it is found, and `level` is not given.
    preferred_level: str | None = None
    ranking_level: str | None = None
    ibo: Literal["main", "all", "none"] = "main"
    #: The levels that were taken, all that were found, and the versions of the libraries that read them.
    levels: Levels | None = None
    found: list[str] = []
    readers: dict[str, str] = {}


class OwnEnsemble(BaseModel):
    """A user's frames of one species, as a ``file`` in the study, with why any others were dropped."""

    model_config = ConfigDict(frozen=True)

    smiles: str
    species: str
    file: str
    dropped: tuple[str, ...]


class Manifest(BaseModel):
    """``study.json``."""

    format_version: int = FORMAT_VERSION
    fingerprint: str
    workflow: Workflow
    programs: dict[str, str]
    ligands: list[Ligand]
    #: The inputs that the last run refused.
    refused: list[Failure]
    parsed: Parsed | None = None
    ensembles: list[OwnEnsemble] = []

    @classmethod
    def of(cls, workflow: Workflow, programs: dict[str, str], **others: Any) -> "Manifest":
        return cls(fingerprint=workflow.fingerprint, workflow=workflow, programs=programs, **others)

    def ensembles_of(self, ligand: Ligand) -> list[OwnEnsemble]:
        return [ensemble for ensemble in self.ensembles if ensemble.smiles == ligand.smiles]

    @property
    def levels(self) -> Levels:
        if self.parsed and self.parsed.levels:
            return self.parsed.levels
        return Levels(main=self.workflow.properties.main_level.name, ranking=GAS.name, geometry=GAS.name)

    @property
    def versions(self) -> str:
        """What a stored calculation depends on beside its input. This package counts by its method's version."""
        return json.dumps(self.programs | {"nhc_descriptors": METHOD_VERSION})

    def key(self, ligand: Ligand) -> str:
        """Made of stored values alone, so that a later release still recognises this study's results."""
        programs = self.programs | {"nhc_descriptors": None}  # the fingerprint stands for this package
        own = [ensemble.file for ensemble in self.ensembles_of(ligand)]
        return digest(json.dumps([ligand.name, ligand.smiles, self.fingerprint, self.workflow.seed, programs, *own]))


@dataclass(frozen=True)
class Study:
    """A study folder. Its tables are read when asked for."""

    path: Path

    @classmethod
    def open(cls, path: PathLike) -> "Study":
        study = cls(Path(path))
        study.manifest()
        return study

    @property
    def descriptors(self) -> "pd.DataFrame":
        """One row for each ligand, indexed by its name."""
        return self._table("descriptors").set_index("ligand")

    @property
    def conformers(self) -> "pd.DataFrame":
        """One row for each conformer, with its unaggregated descriptors."""
        return self._table("conformers")

    @property
    def columns(self) -> "pd.DataFrame":
        """Each column's family, unit, level, convention and meaning, indexed by its name."""
        return self._table("columns", all_text=True).set_index("column")

    @property
    def failures(self) -> "pd.DataFrame":
        """What failed, was rejected or is undefined, and why."""
        return self._table("failures", all_text=True)

    @property
    def levels(self) -> Levels:
        """The names of the main level, the ranking level and the geometries' level."""
        return self.manifest().levels

    def ensemble(self, ligand: str, species: str) -> list[Atoms]:
        """The optimised conformers, in the order of ``conformers.csv``."""
        if ligand not in [known.name for known in self.manifest().ligands]:
            raise InputError(f"{self.path}: no ligand {ligand!r} in this study")
        path = self.ligand_folder(ligand) / f"{ligand_species(species).name}.xyz"
        return [geometry.to_atoms() for geometry in read_geometries(path)]

    def status(self) -> "pd.DataFrame":
        """Each ligand's state (done, incomplete, failed or pending) and conformer counts, also during a run."""
        import pandas as pd

        manifest, rows = self.manifest(), []
        for ligand in manifest.ligands:
            result = self.result(manifest, ligand)
            rows.append([ligand.name, result.state, *result.counts] if result else [ligand.name, "pending", 0, 0, 0, 0])
        return pd.DataFrame(rows, columns=["ligand", "state", *LIGAND_SPECIES]).set_index("ligand")

    def problems(self) -> list[Failure]:
        """The records behind `failures`, up to date also during a run."""
        manifest = self.manifest()
        results = (self.result(manifest, ligand) for ligand in manifest.ligands)
        return manifest.refused + [failure for result in results if result for failure in result.failures]

    @property
    def manifest_path(self) -> Path:
        return self.path / "study.json"

    @property
    def is_started(self) -> bool:
        return self.manifest_path.is_file()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it. A folder of other files is never written over."""
        if self.path.is_file():
            raise InputError(f"{self.path}: is a file; a study needs a folder")
        for name in () if self.is_started else _OWN_NAMES:
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path}: not a study, and its {name} would be overwritten; choose another folder"
                )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.path / ".lock", timeout=0):
                yield
        except filelock.Timeout:
            raise InputError(f"{self.path}: another run is working on this study; wait for it to end") from None

    def save_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.manifest_path, manifest.model_dump_json(indent=2, exclude_none=True) + "\n")

    def ligand_folder(self, name: str) -> Path:
        return self.path / "ligands" / folder_name(name)

    def manifest(self) -> Manifest:
        if not self.is_started:
            raise InputError(f"{self.path}: not a study, as it has no study.json")
        try:
            stored = json.loads(read_text(self.manifest_path))
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{self.path}: made by a newer release; upgrade nhc_descriptors to open it")
            return Manifest.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.manifest_path}: damaged ({error})") from error

    def result(self, manifest: Manifest, ligand: Ligand) -> LigandResult | None:
        """The stored result, if it is for this structure, these settings and these programs."""
        with suppress(FileNotFoundError, ValidationError):
            text = (self.ligand_folder(ligand.name) / "result.json").read_bytes()
            key, result = json_codec(tuple[str, LigandResult]).validate_json(text)[0]
            return result if key == manifest.key(ligand) else None
        return None

    def save(
        self, manifest: Manifest, ligand: Ligand, result: LigandResult, conformers: dict[str, list[Conformer]]
    ) -> None:
        folder = self.ligand_folder(ligand.name)
        # The result vouches for the ensembles beside it, so it goes first and comes back last.
        (folder / "result.json").unlink(missing_ok=True)
        for species in LIGAND_SPECIES:
            if species in conformers:
                write_atomically(folder / f"{species}.xyz", ensemble_text(conformers[species]))
            else:
                (folder / f"{species}.xyz").unlink(missing_ok=True)
        text = json_codec(tuple[str, LigandResult]).dump_json(((manifest.key(ligand), result),))
        write_atomically(folder / "result.json", text.decode())

    def _table(self, name: str, all_text: bool = False) -> "pd.DataFrame":
        import pandas as pd

        path = self.path / f"{name}.csv"
        if not path.is_file():
            raise InputError(f"{path}: not written yet; run the study to its end")
        if all_text:
            return pd.read_csv(path, dtype=str, na_filter=False).map(unescaped)
        text: dict[Any, Any] = dict.fromkeys(_TEXT_COLUMNS, unescaped)
        return pd.read_csv(path, converters=text, keep_default_na=False, na_values=[""], low_memory=False).copy()

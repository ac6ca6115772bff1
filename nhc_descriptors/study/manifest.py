"""What ``study.json`` holds: a study's settings, programs and ligands, and the keys that follow from them."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from nhc_descriptors.core.files import digest
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.study.results import Failure, Summary
from nhc_descriptors.settings.workflow import DEFINITIONS_VERSION, Levels, Workflow

#: Version 2 only adds optional entries, so a study of version 1 reads as it is.
FORMAT_VERSION = 2


class Parsed(BaseModel):
    """What a study of other programs' output was read from, and with which choices."""

    #: These are relative to the study, which lay at `location` when it read them.
    folders: list[str] = []
    location: str | None = None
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
    #: Users' own ensembles enter `fingerprint`. This is the one without them, which keeps other ligands' keys.
    method_fingerprint: str | None = None
    workflow: Workflow
    programs: dict[str, str]
    ligands: list[Ligand]
    #: The inputs that the last run refused.
    refused: list[Failure]
    parsed: Parsed | None = None
    ensembles: list[OwnEnsemble] = []

    @classmethod
    def of(cls, workflow: Workflow, programs: dict[str, str], **others: Any) -> "Manifest":
        plugins = [version for name, version in programs.items() if name.startswith(("descriptors ", "engines "))]
        fingerprint = digest(str([workflow.fingerprint, *plugins]), 12) if plugins else workflow.fingerprint
        stored = workflow.model_copy(update={"cluster": None})
        manifest = cls(fingerprint=fingerprint, workflow=stored, programs=programs, **others)
        listed = {ligand.smiles for ligand in manifest.ligands}
        if own := sorted({ensemble.file for ensemble in manifest.ensembles if ensemble.smiles in listed}):
            manifest.fingerprint, manifest.method_fingerprint = digest(str([fingerprint, *own]), 12), fingerprint
        return manifest

    @property
    def has_own_jobs(self) -> bool:
        """Whether ``nhc run`` made this study from jobs that it wrote itself. Only then is a level preferred."""
        return bool(self.parsed and self.parsed.preferred_level and self.workflow.turbomole)

    @property
    def can_run(self) -> bool:
        """Whether a run would give all the rows again. It reads no outputs but those in the study's ``jobs``."""
        if not self.parsed:
            return True
        return self.has_own_jobs and all(folder.split("/")[0] in (".", "jobs") for folder in self.parsed.folders)

    def ensembles_of(self, ligand: Ligand) -> list[OwnEnsemble]:
        return [ensemble for ensemble in self.ensembles if ensemble.smiles == ligand.smiles]

    def failures(self, summaries: Iterable[Summary]) -> list[Failure]:
        """The refused inputs, then what went wrong with each ligand."""
        return [*self.refused, *(failure for summary in summaries for failure in summary.failures)]

    @property
    def levels(self) -> Levels:
        if self.format_version == 1 and (dielectric := self.workflow.properties.dielectric) > 1:
            return self.workflow.levels.model_copy(update={"main": f"gfn2-gbe{dielectric:g}"})
        return self.parsed.levels if self.parsed and self.parsed.levels else self.workflow.levels

    @property
    def definitions(self) -> str:
        """What a conformer's descriptors depend on beside its calculations."""
        plugins = [version for name, version in self.programs.items() if name.startswith("descriptors ")]
        return json.dumps([DEFINITIONS_VERSION, plugins, [each.model_dump() for each in self.workflow.species]])

    @property
    def method(self) -> list[object]:
        """What results are made by. Of stored values alone, so that a later release still recognises them."""
        programs = self.programs | {"nhc_descriptors": None}  # the fingerprint stands for this package
        return [self.method_fingerprint or self.fingerprint, self.workflow.seed, programs]

    def key(self, ligand: Ligand) -> str:
        own = [ensemble.file for ensemble in self.ensembles_of(ligand)]
        return digest(json.dumps([ligand.name, ligand.smiles, *self.method, *own]))

"""What ``study.json`` holds: a study's settings, programs and ligands, and the keys that follow from them."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.level import Levels
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.settings.fingerprints import computed_fingerprint
from nhc_descriptors.settings.workflow import DEFINITIONS_VERSION, Workflow
from nhc_descriptors.study.results import Summary

#: ``migrations.py`` reads the earlier ones.
FORMAT_VERSION = 3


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
    #: All the levels that were found, and the versions of the libraries that read them.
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
    levels: Levels
    programs: dict[str, str]
    ligands: list[Ligand]
    #: The inputs that the last run refused.
    refused: list[Failure]
    parsed: Parsed | None = None
    ensembles: list[OwnEnsemble] = []

    @classmethod
    def of(cls, workflow: Workflow, levels: Levels, programs: dict[str, str], **others: Any) -> Manifest:
        plain = str(computed_fingerprint(workflow, programs, levels))
        manifest = cls(fingerprint=plain, workflow=workflow.as_stored, levels=levels, programs=programs, **others)
        listed = {ligand.smiles for ligand in manifest.ligands}
        if own := sorted({ensemble.file for ensemble in manifest.ensembles if ensemble.smiles in listed}):
            manifest.fingerprint = str(computed_fingerprint(workflow, programs, levels, own))
            manifest.method_fingerprint = plain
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
    def definitions(self) -> str:
        """The versions of the code that turns a conformer's calculations into descriptors."""
        plugins = [self.programs[f"descriptors {name}"] for name in self.workflow.plugins.descriptors]
        return json.dumps([DEFINITIONS_VERSION, plugins])

    @property
    def method(self) -> list[object]:
        """All that the results were made by.

        It uses stored values alone, so that a later release still recognises them.
        """
        programs = self.programs | {"nhc_descriptors": None}  # the fingerprint stands for this package
        return [self.method_fingerprint or self.fingerprint, self.workflow.seed, programs]

    def key(self, ligand: Ligand) -> str:
        own = [ensemble.file for ensemble in self.ensembles_of(ligand)]
        return digest(json.dumps([ligand.name, ligand.smiles, *self.method, *own]))

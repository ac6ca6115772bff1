"""The shipped library: a study of the default workflow in one archive, without its stored jobs."""

import zipfile
from functools import cache
from pathlib import Path

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY_ARCHIVE, PathLike, check_not_input, read_text, write_atomically
from nhc_descriptors.study.folder import Study
from nhc_descriptors.settings.workflow import Workflow


def library(output: PathLike | None = None, *, geometries: PathLike | None = None) -> Study:
    """Known NHCs' descriptors and conformers, which read like any study's.

    ``output`` is a CSV file for the descriptors, and ``geometries`` a new folder for the conformers and all tables.
    """
    if output is not None and Path(output).suffix.lower() != ".csv":
        raise InputError(f"{output}: the table is written as CSV, so end its name with .csv")
    if geometries is not None and Path(geometries).exists() and any(Path(geometries).iterdir()):
        raise InputError(f"{geometries}: is not empty; choose a new folder")
    check_not_input([Path(path) for path in (output, geometries) if path is not None], [])
    if output is not None:
        write_atomically(Path(output), read_text(LIBRARY_ARCHIVE / "descriptors.csv"))
    if geometries is not None:
        with zipfile.ZipFile(LIBRARY_ARCHIVE) as archive:
            archive.extractall(geometries, [name for name in archive.namelist() if not name.endswith(".json")])
    return Study(LIBRARY_ARCHIVE)


def check_reusable(workflow: Workflow) -> None:
    own = library().manifest().workflow
    search = workflow.search.model_copy(update={"program": own.search.program})
    if (workflow.seed, search, workflow.conformers) != (own.seed, own.search, own.conformers):
        raise InputError(
            "the library's conformers are those of the default seed, [search] and [conformers] settings; "
            "restore these, or set search.program=builtin"
        )


def library_conformers(smiles: str, species: str) -> list[Conformer]:
    """None for a ligand or a species that the library lacks."""
    study, names, known_species = _contents()
    return study.stored_conformers(names[smiles], species) if smiles in names and species in known_species else []


@cache
def _contents() -> tuple[Study, dict[str, str], list[str]]:
    study = library()
    manifest = study.manifest()
    return study, {ligand.smiles: ligand.name for ligand in manifest.ligands}, manifest.workflow.species_names

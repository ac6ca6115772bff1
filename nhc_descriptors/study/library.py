"""The shipped library: a study of the default workflow in one archive, without its stored jobs."""

import zipfile
from functools import cache
from pathlib import Path

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY_ARCHIVE, PathLike, check_not_input, read_text, write_atomically
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.chemistry import Chemistry
from nhc_descriptors.structures.species import Species
from nhc_descriptors.study.folder import Study


def library(output: PathLike | None = None, *, geometries: PathLike | None = None) -> Study:
    """Open the shipped library: known NHCs' descriptors and conformers, which read like any study's.

    Args:
        output: A CSV file to write the descriptors to.
        geometries: A new folder to write the conformers and all the tables to.

    Returns:
        The library as a study.

    Example:
        >>> nhc.library().columns.loc["free__homo__boltz", "unit"]
        'eV'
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


def library_conformers(smiles: str, species: Species, chemistry: Chemistry) -> list[Conformer]:
    """Return none for a ligand that the library lacks, or for a species that it has not made in this way."""
    study, names, own = _contents()
    is_same = all(own.species.get(name) == chemistry.species[name] for name in (species.name, *species.starts_from))
    return study.stored_conformers(names[smiles], species.name) if smiles in names and is_same else []


@cache
def _contents() -> tuple[Study, dict[str, str], Chemistry]:
    study = library()
    manifest = study.manifest()
    return study, {ligand.smiles: ligand.name for ligand in manifest.ligands}, manifest.workflow.chemistry

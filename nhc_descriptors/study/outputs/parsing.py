"""A study from existing output: the call behind ``nhc parse``."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.parsers.discovery import Source, find_sources
from nhc_descriptors.structures.species import with_species
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.installed import is_late, library_versions, plugin_versions
from nhc_descriptors.study.manifest import Manifest, Parsed
from nhc_descriptors.study.outputs.tabulating import tabulate
from nhc_descriptors.study.results import Failure, Progress
from nhc_descriptors.study.workers import Workers
from nhc_descriptors.study.workflow import Workflow, load_workflow

#: A table of this name in a tree names its ligands. `prepare` writes one.
NAMES_FILE = "nhc_ligands.csv"


def parse(
    folders: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    ligands: LigandSources = (),
    level: str | None = None,
    ranking_level: str | None = None,
    ibo: str | None = None,
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Make a study in ``output`` of all the outputs below ``folders``. ``ligands`` gives names to their structures.

    An existing study keeps its folders and choices, and reads only the files that have changed.
    """
    study = Study(Path(output).absolute())
    stored = study.manifest() if study.is_started else None
    if stored and not stored.parsed:
        raise InputError(f"{output}: holds the results of `nhc run`, which these would replace; choose another folder")
    earlier = stored.parsed if stored and stored.parsed else Parsed()
    paths = _all_paths(study, earlier, folders)
    sources = find_sources(paths, skipped=[] if study.path in paths else [study.path])
    names, refusals = earlier.names, []
    for tables in (_name_tables(sources), ligands):  # each renames what came before
        given, refused = resolve_some(tables, may_be_empty=True)
        taken = {text for each in given for text in (each.smiles, each.name.casefold())}
        names = [each for each in names if not taken & {each.smiles, each.name.casefold()}] + given
        refusals += refused
    try:
        wanted = Parsed(
            folders=[str(path.relative_to(study.path) if path.is_relative_to(study.path) else path) for path in paths],
            names=names,
            level=earlier.level if level is None else level,
            preferred_level=earlier.preferred_level,
            ranking_level=earlier.ranking_level if ranking_level is None else ranking_level,
            ibo=ibo or earlier.ibo,  # type: ignore[arg-type]
        )
    except ValidationError:
        raise InputError(f"IBO charges are computed at main, all or none of the levels, not {ibo!r}") from None
    chosen = load_workflow(workflow or (stored.workflow if stored else None), settings)
    manifest = Manifest.of(
        chosen,
        {name: found for name, found in (stored.programs if stored else {}).items() if not is_late(name)}
        | library_versions()
        | plugin_versions("descriptors", chosen.plugins.descriptors),
        ligands=[],
        refused=[*map(Failure.of_input, refusals)],
        parsed=wanted,
        ensembles=stored.ensembles if stored else [],
    )
    workers = Workers(jobs, chosen.limits.job_seconds)
    # A study of the paper's workflow keeps the ligands whose jobs have not run yet.
    expected = {ligand: [] for ligand in stored.ligands} if stored and stored.workflow.turbomole else {}  # type: ignore[var-annotated]
    with study.held(), with_species(chosen.species):
        if not stored:  # so that an interrupted first attempt can be resumed
            study.save_manifest(manifest.model_copy(update={"parsed": Parsed()}))
        workers.drive(tabulate(study, manifest, sources, workers, progress, expected))
    return study


def _all_paths(study: Study, earlier: Parsed, folders: PathLike | Iterable[PathLike]) -> list[Path]:
    given = [Path(os.path.abspath(folder)) for folder in as_list(folders)]  # noqa: PTH100  # keeps links' names
    before = [study.path / folder for folder in earlier.folders]
    for path in before:
        if not path.exists():
            raise InputError(
                f"{path}: this study was read from it, and it is gone; restore it, parse into a new folder, "
                f"or take it out of {study.manifest_path}"
            )
    if not given and not before:
        raise InputError("no folder of outputs was given")
    if not study.is_started and any(path.resolve() == study.path.resolve() for path in given):
        raise InputError(f"{study.path}: is a folder of outputs, which is never written to; give the study its own")
    return list(dict.fromkeys(before + given))


def _name_tables(sources: list[Source]) -> list[Path]:
    return [Path(source.folder, name) for source in sources for name, _, _ in source.files if name == NAMES_FILE]

"""A study from existing output: the call behind ``nhc parse``."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.core.level import Levels
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.parsers.discovery import Source, find_sources
from nhc_descriptors.pipelines.collect.locations import as_stored, output_paths
from nhc_descriptors.pipelines.collect.tabulating import tabulate
from nhc_descriptors.pipelines.resuming import name_changed_settings, resumed_workflow, stored_manifest
from nhc_descriptors.settings.versions import SEARCH_PROGRAMS, descriptor_versions
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest, Parsed
from nhc_descriptors.study.results import Progress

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
    """Make a study of all the outputs below some folders.

    An existing study keeps its folders and choices, and reads only the files that have changed. A ligand whose outputs
    are gone is listed as failed, and the tables that hold its row are kept in ``earlier``.

    Args:
        folders: Folders of TURBOMOLE, COSMOtherm, Gaussian, ORCA, xtb or CREST output, in any layout.
        output: The study's folder.
        ligands: A table or list of ligands, which gives names to the structures that are found.
        level: The name of the main level. By default the best one that most species have is chosen.
        ranking_level: The name of the level that ranks conformers. The default is the main one in the gas phase.
        ibo: The levels that get IBO charges: ``main``, which is the default, ``all`` or ``none``.
        workflow: A shipped workflow's name or a TOML file. The default is ``xtb``.
        settings: Changes to the workflow, such as ``{"search.effort": 2}``.
        jobs: The number of cores to use. The default is all.
        progress: A function that is told the share of the work that is done, the finished ligands and their total.

    Returns:
        The study, whose ``descriptors`` has a row for each ligand. Its ``columns`` gives their units.

    Example:
        >>> nhc.parse("my_dft_folders", "dft").descriptors.index.tolist()
        ['IMe']
    """
    study = Study(Path(output).absolute())
    given_folders = as_list(folders)
    stored = stored_manifest(study, may_start_again=bool(given_folders))
    if stored and not stored.parsed:
        raise InputError(f"{output}: holds the results of `nhc run`, which these would replace; choose another folder")
    earlier = stored.parsed if stored and stored.parsed else Parsed()
    paths, here = output_paths(study, earlier, given_folders), study.path.resolve()
    if not paths:
        raise InputError("no folder of outputs was given")
    if not stored and here in paths:
        raise InputError(f"{study.path}: is a folder of outputs, which is never written to; give the study its own")
    sources = find_sources(paths, skipped=[] if here in paths else [here])
    names, refusals = earlier.names, []
    for tables in (_name_tables(sources), ligands):  # each renames what came before
        given, refused = resolve_some(tables, may_be_empty=True)
        taken = {text for each in given for text in (each.smiles, each.name.casefold())}
        names = [each for each in names if not taken & {each.smiles, each.name.casefold()}] + given
        refusals += refused
    try:
        wanted = Parsed(
            folders=[as_stored(path, study) for path in paths],
            location=str(here),
            names=names,
            level=earlier.level if level is None else level,
            preferred_level=earlier.preferred_level,
            ranking_level=earlier.ranking_level if ranking_level is None else ranking_level,
            ibo=ibo or earlier.ibo,  # type: ignore[arg-type]
        )
    except ValidationError:
        raise InputError(f"IBO charges are computed at main, all or none of the levels, not {ibo!r}") from None
    chosen = resumed_workflow(stored, workflow, settings)
    manifest = Manifest.of(
        chosen,
        Levels(main="", ranking="", geometry=""),  # the outputs will tell
        {name: found for name, found in (stored.programs if stored else {}).items() if name in SEARCH_PROGRAMS}
        | descriptor_versions(chosen),
        ligands=[],
        refused=refusals,
        parsed=wanted,
        ensembles=stored.ensembles if stored else [],
    )
    workers = Workers(jobs, chosen.limits.job_seconds)
    # A study of the paper's workflow keeps the ligands whose jobs have not run yet.
    expected = {ligand: [] for ligand in stored.ligands} if stored and stored.has_own_jobs else {}  # type: ignore[var-annotated]
    with study.held():
        stored_manifest(study, may_start_again=True, repair=True)
        if stored:
            name_changed_settings(stored, chosen)
        else:  # so that an interrupted first attempt can be resumed
            study.save_manifest(manifest.model_copy(update={"parsed": Parsed()}))
        workers.drive(tabulate(study, manifest, sources, workers, progress, expected))
    return study


def _name_tables(sources: list[Source]) -> list[Path]:
    return [Path(source.folder, name) for source in sources for name, _, _ in source.files if name == NAMES_FILE]

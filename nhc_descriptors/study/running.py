"""Running a study: the call behind ``nhc run``."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path

from rdkit import Chem

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.study.export import row_count, write_tables
from nhc_descriptors.study.folder import Manifest, Study
from nhc_descriptors.study.installed import needed_versions
from nhc_descriptors.study.own_ensembles import keep_own, read_own
from nhc_descriptors.study.results import Failure, LigandResult, Progress
from nhc_descriptors.study.store import Store
from nhc_descriptors.study.workers import Workers
from nhc_descriptors.study.workflow import Workflow, load_workflow


def run(
    ligands: LigandSources,
    output: PathLike,
    *,
    ensembles: PathLike | Iterable[PathLike] = (),
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Compute the ligands' descriptors in the folder ``output``, on ``jobs`` cores or on all.

    An existing study is resumed and extended, with its own settings unless a ``workflow`` is given. A ligand
    that fails stops no other: see `Study.failures`. The frames of the ``ensembles`` files take the place of their
    ligand's search for their species.
    """
    study = Study(Path(output).absolute())
    files = as_list(ensembles)
    given, refusals = resolve_some(ligands, may_be_empty=study.is_started or bool(files))
    stored = study.manifest() if study.is_started else None
    if stored and stored.parsed and not stored.workflow.turbomole:
        raise InputError(f"{output}: holds parsed outputs, which a run would replace; choose another folder")
    chosen = load_workflow(workflow or (stored.workflow if stored else None), settings)
    programs = needed_versions(chosen, stored.programs if stored else {})
    own, unlisted = read_own(files, given + (stored.ligands if stored else []))
    workers = Workers(jobs, chosen.limits.job_seconds, study.path / "scratch")
    with study.held():
        stored = study.manifest() if study.is_started else None  # another run may have ended since
        by_name = {each.name.casefold(): each for each in (stored.ligands if stored else []) + given + unlisted}
        keep_own(study, own)
        manifest = Manifest.of(
            chosen,
            programs,
            ligands=list(by_name.values()),
            refused=[*map(Failure.of_input, refusals)],
            ensembles=list({(e.smiles, e.file): e for e in [*(stored.ensembles if stored else []), *own]}.values()),
        )
        if chosen.turbomole:
            from nhc_descriptors.study.protocol.running import run_protocol

            workers.drive(run_protocol(study, manifest, workers, progress))
            return study
        study.save_manifest(manifest)
        results = {each: found for each in manifest.ligands if (found := study.result(manifest, each))}
        try:
            workers.drive(_compute(study, manifest, results, workers, progress))
        except BaseException:
            # Leave the table of what is finished, unless that would replace a fuller one.
            if len(results) >= row_count(study.path):
                write_tables(study.path, manifest, results)
            raise
        write_tables(study.path, manifest, results)
    return study


async def _compute(
    study: Study, manifest: Manifest, results: dict[Ligand, LigandResult], workers: Workers, progress: Progress | None
) -> None:
    """Add the unfinished ligands to ``results``."""
    waiting = [ligand for ligand in manifest.ligands if ligand not in results or not results[ligand].complete]
    if not waiting:
        return
    from nhc_descriptors.study.pipeline import Pipeline  # loads the engines

    store = Store(study.path / "calculations", workers, manifest.versions)
    costs = {ligand: Chem.MolFromSmiles(ligand.smiles).GetNumAtoms(onlyExplicit=False) ** 2.5 for ligand in waiting}
    total, done, left = sum(costs.values()), 0.0, len(waiting)
    # Enough ligands at once to keep every worker busy, and no more, so that results come in steadily.
    turns = asyncio.Semaphore(workers.count)

    async def compute(ligand: Ligand) -> None:
        nonlocal left
        remaining = 1.0

        def advance(share: float) -> None:
            nonlocal done, remaining
            share = min(share, remaining)
            remaining, done = remaining - share, done + share * costs[ligand] / total
            if progress:
                progress(done, len(manifest.ligands) - left, len(manifest.ligands))

        async with turns:
            advance(0.0)
            result, conformers = await Pipeline(ligand, study, manifest, store, advance).run()
        study.save(manifest, ligand, result, conformers)
        results[ligand], left = result, left - 1
        advance(remaining)

    await asyncio.gather(*map(compute, waiting))

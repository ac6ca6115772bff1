"""Running a study: the call behind ``nhc run``."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.structures.species import with_species
from nhc_descriptors.pipelines.compute.costs import announcement, costs_of
from nhc_descriptors.study.earlier import keep_earlier
from nhc_descriptors.study.export import row_count, write_tables
from nhc_descriptors.study.folder import Study
from nhc_descriptors.settings.versions import extra_version, needed_versions
from nhc_descriptors.study.library import check_reusable
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.pipelines.compute.own_ensembles import keep_own, read_own
from nhc_descriptors.study.results import Failure, Progress
from nhc_descriptors.pipelines.resuming import name_changed_settings, resumed_workflow, stored_manifest, without_lookalikes
from nhc_descriptors.study.saving import has_its_conformers, save_ligand
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Pool, Workers, in_turns
from nhc_descriptors.settings.workflow import Workflow


def run(
    ligands: LigandSources,
    output: PathLike,
    *,
    ensembles: PathLike | Iterable[PathLike] = (),
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Compute the ligands' descriptors in the folder ``output``, on ``jobs`` cores or on all.

    An existing study is resumed and extended. It keeps the settings that ``settings`` or a ``workflow`` file do not
    name, while a shipped method replaces them all. A ligand that fails stops no other: see `Study.failures`. The
    frames of the ``ensembles`` files take the place of their ligand's search for their species. With the address of
    a Dask ``scheduler``, its workers run the jobs.
    """
    study = Study(Path(output).absolute())
    files = as_list(ensembles)
    given, refusals = resolve_some(ligands, may_be_empty=study.is_started or study.was_started or bool(files))
    stored = _runnable(stored_manifest(study, may_start_again=bool(given or files)), output)
    chosen = resumed_workflow(stored, workflow, settings)
    programs = needed_versions(chosen, stored.programs if stored else {})
    if chosen.search.program == "library":
        check_reusable(chosen)
    if scheduler or chosen.cluster:
        extra_version("distributed" if scheduler else "dask-jobqueue")
    with with_species(chosen.species):
        own, unlisted = read_own(files, given + (stored.ligands if stored else []))
    workers = Workers(jobs, chosen.limits.job_seconds, study.path / "scratch")

    def pool() -> AbstractAsyncContextManager[Pool]:
        if not (scheduler or chosen.cluster):
            return nullcontext(workers)
        from nhc_descriptors.execution.dask_pool import dask_pool

        return dask_pool(scheduler, chosen, programs, study.path / "cluster-logs")

    with study.held(), with_species(chosen.species):
        stored = _runnable(stored_manifest(study, True, repair=True), output)  # another run may have ended since
        known = stored.ligands if stored else []
        given, lookalikes = without_lookalikes(given + unlisted, known)
        refusals += lookalikes
        if lookalikes and not given:
            raise InputError("\n".join(map(str, refusals)))
        by_name = {each.name.casefold(): each for each in known + given}
        manifest = Manifest.of(
            chosen,
            programs,
            ligands=list(by_name.values()),
            refused=[*map(Failure.of_input, refusals)],
            ensembles=list({(e.smiles, e.file): e for e in [*(stored.ensembles if stored else []), *own]}.values()),
        )
        keep_own(study, manifest, own)
        if stored:
            _keep_what_changes(study, stored, manifest)
        if chosen.turbomole:
            from nhc_descriptors.pipelines.protocol.running import run_protocol

            workers.drive(run_protocol(study, manifest, workers, pool(), progress))
            return study
        study.save_manifest(manifest)
        summaries = study.summaries(manifest).items()
        finished = {ligand for ligand, each in summaries if each.complete and has_its_conformers(study, ligand, each)}
        waiting = [ligand for ligand in manifest.ligands if ligand not in finished]
        try:
            if waiting:
                workers.drive(_compute(study, manifest, waiting, pool(), progress))
        except BaseException:
            # Leave the table of what is finished, unless that would replace a fuller one.
            if len(study.summaries(manifest)) >= row_count(study.path):
                write_tables(study, manifest)
            raise
        write_tables(study, manifest)
    return study


def _runnable(stored: Manifest | None, output: PathLike) -> Manifest | None:
    if stored and not stored.can_run:
        raise InputError(
            f"{output}: holds parsed outputs, which a run would replace; read them again with `nhc parse`, "
            "or choose another folder"
        )
    return stored


def _keep_what_changes(study: Study, stored: Manifest, manifest: Manifest) -> None:
    """Name the settings and structures that this run replaces, and copy the study if its rows will differ."""
    name_changed_settings(stored.workflow, manifest.workflow)
    structures = {ligand.name: ligand.smiles for ligand in manifest.ligands}
    replaced = [ligand for ligand in stored.ligands if structures.get(ligand.name) != ligand.smiles]
    for ligand in replaced:
        logging.getLogger(__name__).info("%s: a new structure replaces %s", ligand.name, ligand.smiles)
    if stored.parsed:  # its fingerprint is that of the levels that were read, which the new manifest lacks so far
        stored = Manifest.of(
            stored.workflow, stored.programs, ligands=stored.ligands, refused=[], ensembles=stored.ensembles
        )
    if replaced or (stored.fingerprint, stored.method) != (manifest.fingerprint, manifest.method):
        keep_earlier(study, whole=True)


async def _compute(
    study: Study,
    manifest: Manifest,
    waiting: list[Ligand],
    pool: AbstractAsyncContextManager[Pool],
    progress: Progress | None,
) -> None:
    from nhc_descriptors.pipelines.compute.pipeline import Pipeline  # loads the engines

    costs = {ligand: costs_of(ligand, manifest.workflow) for ligand in waiting}
    if manifest.workflow.pyscf:
        logging.getLogger(__name__).info(announcement(list(costs.values())))
    total, done, left = sum(cost.most_core_hours for cost in costs.values()), 0.0, len(waiting)

    async def compute(ligand: Ligand) -> None:
        nonlocal left
        remaining = 1.0

        def advance(share: float) -> None:
            nonlocal done, remaining
            share = min(share, remaining)
            remaining, done = remaining - share, done + share * costs[ligand].most_core_hours / total
            if progress:
                progress(done, len(manifest.ligands) - left, len(manifest.ligands))

        advance(0.0)
        save_ligand(study, manifest, ligand, *await Pipeline(ligand, study, manifest, store, advance).run())
        left -= 1
        advance(remaining)

    async with pool as workers:
        store = Store(study.path / "calculations", workers, manifest.programs)
        await in_turns(compute, waiting, workers)

"""Running a study: the call behind ``nhc run``."""

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Pool, Workers, in_turns
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, input_error, resolve_some
from nhc_descriptors.pipelines.compute.costs import announcement, costs_of
from nhc_descriptors.pipelines.compute.own_ensembles import keep_own, read_own
from nhc_descriptors.pipelines.pools import check_pool, pool_of
from nhc_descriptors.pipelines.resuming import (
    name_changed_settings,
    resumed_workflow,
    stored_manifest,
    without_lookalikes,
)
from nhc_descriptors.settings.loading import flattened
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.study.earlier import keep_earlier
from nhc_descriptors.study.export import row_count, write_tables
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.library import check_reusable
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import Progress
from nhc_descriptors.study.saving import has_its_conformers, save_ligand


def run(
    ligands: LigandSources,
    output: PathLike,
    *,
    ensembles: PathLike | Iterable[PathLike] = (),
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    calculator: object = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Compute the ligands' descriptors in a study folder.

    An existing study is resumed and extended. It keeps the settings that ``settings`` or a ``workflow`` file do not
    name, while a shipped method replaces them all. A ligand that fails stops no other: see `Study.failures`.

    Args:
        ligands: Catalogue names, SMILES, structure files, tables or `Ligand` objects. It may be empty to resume.
        output: The study's folder.
        ensembles: Files whose frames take the place of their ligand's search for their species.
        workflow: A shipped workflow's name or a TOML file. The default is ``xtb``.
        settings: Changes to the workflow, such as ``{"search.effort": 2}``.
        calculator: An ASE calculator that optimises and ranks the conformers, or a function that makes one.
        jobs: The number of cores to use. The default is all.
        scheduler: The address of a Dask scheduler, whose workers then run the jobs.
        progress: A function that is told the share of the work that is done, the finished ligands and their total.

    Returns:
        The study, whose ``descriptors`` has a row for each ligand. Its ``columns`` gives their units.

    Example:
        >>> study = nhc.run("IMe", "study", settings={"paper_species": "free"})
        >>> round(study.descriptors.loc["IMe", "free__vbur_sambvca__M2.00__boltz"].item())
        26
    """
    study = Study(Path(output).absolute())
    files = as_list(ensembles)
    given, refusals = resolve_some(ligands, may_be_empty=study.is_started or study.was_started or bool(files))
    stored = _runnable(stored_manifest(study, may_start_again=bool(given or files)), output)
    chosen = resumed_workflow(stored, workflow, _with_calculator(settings or {}, calculator))
    method = Method.of(chosen, calculator)
    programs = needed_versions(chosen, method, stored.programs if stored else {})
    if chosen.search.program == "library":
        check_reusable(chosen)
    check_pool(scheduler, chosen)
    own, unlisted = read_own(files, given + (stored.ligands if stored else []), chosen.chemistry)
    workers = Workers(jobs, chosen.limits.job_seconds, study.path / "scratch")
    pool = pool_of(workers, scheduler, chosen, programs, study.path / "cluster-logs")
    with study.held():
        stored = _runnable(stored_manifest(study, True, repair=True), output)  # another run may have ended since
        known = stored.ligands if stored else []
        given, lookalikes = without_lookalikes(given + unlisted, known)
        refusals += lookalikes
        if lookalikes and not given:
            raise input_error(refusals)
        by_name = {each.name.casefold(): each for each in known + given}
        manifest = Manifest.of(
            chosen,
            method.levels,
            programs,
            ligands=list(by_name.values()),
            refused=refusals,
            ensembles=list({(e.smiles, e.file): e for e in [*(stored.ensembles if stored else []), *own]}.values()),
        )
        keep_own(study, manifest, own)
        if stored:
            _keep_what_changes(study, stored, manifest)
        if chosen.turbomole:
            from nhc_descriptors.pipelines.protocol.running import run_protocol

            workers.drive(run_protocol(study, manifest, method, workers, pool, progress))
            return study
        study.save_manifest(manifest)
        summaries = study.summaries(manifest).items()
        finished = {ligand for ligand, each in summaries if each.complete and has_its_conformers(study, ligand, each)}
        waiting = [ligand for ligand in manifest.ligands if ligand not in finished]
        try:
            if waiting:
                workers.drive(_compute(study, manifest, method, waiting, pool, progress))
        except BaseException:
            # Leave the table of what is finished, unless that would replace a fuller one.
            if len(study.summaries(manifest)) >= row_count(study.path):
                write_tables(study, manifest)
            raise
        write_tables(study, manifest)
    return study


def _with_calculator(settings: Mapping[str, object], calculator: object) -> Mapping[str, object]:
    """A calculator from Python is named after its class or function, unless the settings name it."""
    if calculator is None:
        return settings
    name = re.sub(r"[^A-Za-z0-9]+", " ", getattr(calculator, "__name__", type(calculator).__name__)).strip()
    return {"calculator.name": name, "calculator.source": "", **flattened(settings)}


def _runnable(stored: Manifest | None, output: PathLike) -> Manifest | None:
    if stored and not stored.can_run:
        raise InputError(
            f"{output}: holds parsed outputs, which a run would replace; read them again with `nhc parse`, "
            "or choose another folder"
        )
    return stored


def _keep_what_changes(study: Study, stored: Manifest, manifest: Manifest) -> None:
    """Name the settings and structures that this run replaces, and copy the study if its rows will differ."""
    name_changed_settings(stored, manifest.workflow)
    structures = {ligand.name: ligand.smiles for ligand in manifest.ligands}
    replaced = [ligand for ligand in stored.ligands if structures.get(ligand.name) != ligand.smiles]
    for ligand in replaced:
        logging.getLogger(__name__).info("%s: a new structure replaces %s", ligand.name, ligand.smiles)
    if stored.parsed:  # its fingerprint is that of the levels that were read, which the new manifest lacks so far
        stored = Manifest.of(
            stored.workflow,
            Method.of(stored.workflow).levels,
            stored.programs,
            ligands=stored.ligands,
            refused=[],
            ensembles=stored.ensembles,
        )
    if replaced or (stored.fingerprint, stored.method) != (manifest.fingerprint, manifest.method):
        keep_earlier(study, whole=True)


async def _compute(
    study: Study,
    manifest: Manifest,
    method: Method,
    waiting: list[Ligand],
    pool: AbstractAsyncContextManager[Pool],
    progress: Progress | None,
) -> None:
    from nhc_descriptors.pipelines.compute.pipeline import Pipeline  # loads the engines

    costs = {ligand: costs_of(ligand, manifest.workflow, method) for ligand in waiting}
    if method.ranks_by_properties:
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
        save_ligand(study, manifest, ligand, *await Pipeline(ligand, study, manifest, method, store, advance).run())
        left -= 1
        advance(remaining)

    async with pool as workers:
        store = Store(study.path / "calculations", workers, manifest.programs)
        await in_turns(compute, waiting, workers)

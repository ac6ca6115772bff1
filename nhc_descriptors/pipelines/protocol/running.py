"""``nhc run -w paper``: search, write the jobs, run their script where the programs are, and parse what is there."""

import asyncio
import shutil
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from nhc_descriptors.core.errors import NhcError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.execution.programs import execute
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Pool, Workers
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.parsers.discovery import find_sources
from nhc_descriptors.pipelines.collect.tabulating import tabulate
from nhc_descriptors.pipelines.protocol.preparing import JOBS_FOLDER, reference_starts, searched_starts
from nhc_descriptors.pipelines.protocol.steps import main_level
from nhc_descriptors.pipelines.protocol.writing import SCRIPT, write_jobs
from nhc_descriptors.settings.method import Method
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest, Parsed
from nhc_descriptors.study.results import Progress


async def run_protocol(
    study: Study,
    manifest: Manifest,
    method: Method,
    workers: Workers,
    pool: AbstractAsyncContextManager[Pool],
    progress: Progress | None,
) -> None:
    """The ``pool`` searches. The jobs' folders are on this machine, so its own ``workers`` run and read them."""
    assert manifest.workflow.turbomole
    # The choices that `nhc parse` made in this study hold on.
    earlier = study.manifest().parsed if study.is_started else None
    choices = earlier.model_dump(include={"level", "ranking_level", "ibo"}) if earlier else {}
    preferred = main_level(manifest.workflow.turbomole)
    if earlier and earlier.preferred_level != preferred:  # the levels that were chosen may be computed no more
        choices = {"ibo": earlier.ibo}
    wanted = Parsed(folders=[JOBS_FOLDER], names=manifest.ligands, preferred_level=preferred, **choices)
    manifest = manifest.model_copy(update={"parsed": wanted})
    study.save_manifest(manifest)
    folder = study.path / JOBS_FOLDER
    async with pool as searchers:
        store = Store(study.path / "calculations", searchers, manifest.programs)
        starts, failures = await searched_starts(study, manifest, method, store, searchers, progress)
        written = write_jobs(folder, manifest.workflow, starts, await reference_starts(manifest, method, store))
    can_run = shutil.which("jobex") is not None
    total, ended = sum(map(len, written.values())), 0

    async def run(ligand: Ligand | None, conformer: str) -> None:
        nonlocal ended
        try:
            cause = await workers.call(_run_script, folder, conformer) if _is_unfinished(folder / conformer) else ""
        except NhcError as error:
            cause = f"{conformer}: {error}"
        if cause:
            failure = Failure(ligand.name if ligand else "", "", "jobs", "failed", cause)
            (failures[ligand] if ligand else manifest.refused).append(failure)
        ended += 1
        if progress:
            progress(ended / total, 0, len(manifest.ligands))

    if can_run:
        await asyncio.gather(*(run(ligand, name) for ligand, names in written.items() for name in names))
    for ligand in starts:
        if not can_run and (waiting := sum(_is_unfinished(folder / name) for name in written[ligand])):
            cause = (
                f"the jobs of {waiting} conformers are written, but TURBOMOLE's jobex is not on the PATH; "
                f"run {folder / SCRIPT} where it is, then this command again"
            )
            failures[ligand].append(Failure(ligand.name, "", "jobs", "failed", cause))
    # Only the present settings' jobs, and of those only the conformers that have begun.
    begun = [folder / name for names in written.values() for name in names if _has_begun(folder / name)]
    sources = find_sources(dict.fromkeys(conformer / job for conformer in begun for _, job in _steps(conformer)))
    await tabulate(study, manifest, sources, workers, progress, failures)


def _steps(conformer: Path) -> list[list[str]]:
    return [line.split()[:2] for line in (conformer / "steps").read_text(encoding="utf-8").splitlines()]


def _is_unfinished(conformer: Path) -> bool:
    return not all((conformer / job / f".{step}.done").exists() for step, job in _steps(conformer))


def _has_begun(conformer: Path) -> bool:
    return any(path.name not in ("control", "coord") for path in (conformer / "optimisation").iterdir())


def _run_script(folder: Path, conformer: str) -> str:
    """Run one conformer's script, and return what it says has failed, if anything."""
    if not execute(["sh", str(folder / SCRIPT), conformer], folder / conformer, ".run"):
        return ""
    return (
        "; ".join((folder / conformer / ".run.err").read_text(errors="replace").splitlines()[:3]) or "the script failed"
    )

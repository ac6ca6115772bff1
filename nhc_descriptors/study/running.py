"""Running a study: the call behind ``nhc run``."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

import filelock
from rdkit import Chem

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, write_atomically
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.study.export import row_count, write_tables
from nhc_descriptors.study.folder import Manifest, Study
from nhc_descriptors.study.results import Failure, LigandResult
from nhc_descriptors.study.store import Store
from nhc_descriptors.study.workers import Workers
from nhc_descriptors.study.workflow import Workflow, load_workflow

#: Is told the share of the work that is done, the ligands finished, and their total.
Progress = Callable[[float, int, int], None]

_OWN_NAMES = ("descriptors.csv", "conformers.csv", "columns.csv", "failures.csv", "ligands", "calculations")


def run(
    ligands: LigandSources,
    output: PathLike,
    *,
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Compute the ligands' descriptors in the folder ``output``, on ``jobs`` cores or on all.

    An existing study is resumed and extended, with its own settings unless a ``workflow`` is given. A ligand
    that fails stops no other: see `Study.failures`.
    """
    study = Study(Path(output).absolute())
    given, refusals = resolve_some(ligands, may_be_empty=_is_started(study))
    chosen = load_workflow(workflow or (study.manifest().workflow if _is_started(study) else None), settings)
    workers = Workers(jobs, chosen.limits.job_seconds)
    _refuse_foreign_folder(study)
    study.path.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(study.path / ".lock", timeout=0):
            earlier = study.manifest().ligands if _is_started(study) else []
            by_name = {each.name.casefold(): each for each in earlier + given}
            manifest = Manifest.of(chosen, list(by_name.values()), [*map(Failure.of_input, refusals)])
            write_atomically(study.manifest_path, manifest.model_dump_json(indent=2) + "\n")
            results = {each: found for each in manifest.ligands if (found := study.result(manifest, each))}
            try:
                workers.drive(_compute(study, manifest, results, workers, progress))
            except BaseException:
                # Leave the table of what is finished, unless that would replace a fuller one.
                if len(results) >= row_count(study.path):
                    write_tables(study.path, manifest, results)
                raise
            write_tables(study.path, manifest, results)
    except filelock.Timeout:
        raise InputError(f"{output}: another run is working on this study; wait for it to end") from None
    return study


def _is_started(study: Study) -> bool:
    return study.manifest_path.is_file()


def _refuse_foreign_folder(study: Study) -> None:
    if study.path.is_file():
        raise InputError(f"{study.path}: is a file; a study needs a folder")
    for name in () if _is_started(study) else _OWN_NAMES:
        if (study.path / name).exists():
            raise InputError(f"{study.path}: not a study, and its {name} would be overwritten; choose another folder")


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
            result, conformers = await Pipeline(ligand, manifest.workflow, store, advance).run()
        study.save(manifest, ligand, result, conformers)
        results[ligand], left = result, left - 1
        advance(remaining)

    await asyncio.gather(*map(compute, waiting))

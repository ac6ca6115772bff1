"""Writing a study's conformers out as jobs: the call behind ``nhc prepare``."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nhc_descriptors.conformers.selection import representatives
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, library_or, read_text
from nhc_descriptors.descriptors.energy import REFERENCES
from nhc_descriptors.engines.levels import GeometryLevel
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.structures.species import with_species
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.pipelines.compute.pipeline import Pipeline, lowest_of_template
from nhc_descriptors.pipelines.protocol.writing import SCRIPT, Starts, write_jobs
from nhc_descriptors.study.results import Failure, Progress
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Pool, Workers, in_turns
from nhc_descriptors.settings.workflow import PAPER_WORKFLOW, Workflow, load_workflow

JOBS_FOLDER = "jobs"


class Prepared(NamedTuple):
    """The script that runs the jobs, the conformers' folders beside it, and what has no jobs."""

    script: Path
    conformers: list[str]
    failures: list[Failure]


def prepare(
    study: PathLike,
    output: PathLike | None = None,
    *,
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    template: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Prepared:
    """Write TURBOMOLE and COSMOtherm jobs for the study's conformers, in ``output`` or in its own ``jobs`` folder.

    A study that xTB has ranked also gives those that it left out and DFT may keep. The settings are those of
    the study if it has any for these programs, and else the paper's. ``template`` replaces that of the Slurm array
    script.
    """
    opened = Study.open(library_or(study).absolute())
    manifest = opened.manifest()
    chosen = load_workflow(workflow or (manifest.workflow if manifest.workflow.turbomole else PAPER_WORKFLOW), settings)
    if not chosen.turbomole:
        raise InputError(f"the workflow {workflow} has no [turbomole] settings; `paper` has")
    array_template = read_text(Path(template)) if template else None
    folder = Path(output) if output else opened.path / JOBS_FOLDER
    workers = Workers(jobs, chosen.limits.job_seconds, opened.path / "scratch")
    store = Store(opened.path / "calculations", workers, manifest.programs)
    for_dft = _for_dft(manifest, chosen)
    level = for_dft.workflow.xtb_level

    async def gathered() -> tuple[dict[Ligand, Starts], list[Failure], Starts]:
        # Stored ensembles will not do if they are these jobs' results, or only what xTB's narrow window kept.
        if manifest.workflow.turbomole or not (manifest.parsed or manifest.workflow.pyscf):
            starts, failures = await searched_starts(opened, for_dft, store, workers, progress)
            return starts, [each for found in failures.values() for each in found], await reference_starts(store, level)
        return *_stored_starts(opened, manifest, chosen), await reference_starts(store, level)

    with opened.held(), with_species(manifest.workflow.species):
        starts, failures, references = workers.drive(gathered())
        if not any(found for by_species in starts.values() for found in by_species.values()):
            raise InputError(f"{opened.path}: no ligand has conformers yet; run the study first")
        written = write_jobs(folder, chosen, starts, references, array_template)
    return Prepared(folder / SCRIPT, [name for names in written.values() for name in names], failures)


def _for_dft(manifest: Manifest, chosen: Workflow) -> Manifest:
    """The study as if DFT were to rank its conformers, which widens xTB's window. Its stored jobs still serve."""
    search = manifest.workflow.search
    if search.program == "library":  # which holds only the low ones
        search = search.model_copy(update={"program": "builtin"})
    workflow = load_workflow(manifest.workflow).model_copy(update={"search": search, "turbomole": chosen.turbomole})
    return manifest.model_copy(update={"workflow": workflow})


async def reference_starts(store: Store, level: GeometryLevel) -> Starts:
    templates = [template for templates in REFERENCES.values() for template in templates]
    return {template: [(await lowest_of_template(store, template, level)).geometry] for template in templates}


async def searched_starts(
    study: Study, manifest: Manifest, store: Store, pool: Pool, progress: Progress | None = None
) -> tuple[dict[Ligand, Starts], dict[Ligand, list[Failure]]]:
    starts: dict[Ligand, Starts] = {ligand: {} for ligand in manifest.ligands}
    failures: dict[Ligand, list[Failure]] = {ligand: [] for ligand in manifest.ligands}
    finished = 0

    async def search(ligand: Ligand) -> None:
        nonlocal finished
        conformers, failures[ligand] = await Pipeline(ligand, study, manifest, store, lambda share: None).conformers()
        starts[ligand] = {species: [each.geometry for each in found] for species, found in conformers.items()}
        finished += 1
        if progress:
            progress(finished / len(starts), finished, len(starts))

    await in_turns(search, manifest.ligands, pool)
    return starts, failures


def _stored_starts(study: Study, manifest: Manifest, workflow: Workflow) -> tuple[dict[Ligand, Starts], list[Failure]]:
    starts: dict[Ligand, Starts] = {}
    failures = []
    count, lowest = workflow.conformers.representatives, workflow.conformers.lowest
    summaries = study.summaries(manifest)
    for ligand in manifest.ligands:
        result = summaries.get(ligand)
        if not result or not result.complete:
            cause = "its conformers are not all there; `nhc status` says why"
            failures.append(Failure(ligand.name, "", "prepare", "failed", cause))
        if result and result.counts:
            ensembles = {name: study.stored_conformers(ligand.name, name) for name in result.counts}
            # A parsed ensemble can be large, where a run has thinned its own.
            starts[ligand] = {
                name: [each.geometry for each in (representatives(found, count, lowest) if manifest.parsed else found)]
                for name, found in ensembles.items()
            }
    return starts, failures

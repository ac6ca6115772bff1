"""Writing a study's conformers out as jobs: the call behind ``nhc prepare``."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nhc_descriptors.conformers.selection import representatives
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import PathLike, library_or, read_text
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Pool, Workers, in_turns
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.pipelines.compute.geometry_work import GeometryWork
from nhc_descriptors.pipelines.compute.pipeline import Pipeline
from nhc_descriptors.pipelines.protocol.writing import SCRIPT, Starts, write_jobs
from nhc_descriptors.settings.loading import PAPER_WORKFLOW, load_workflow
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.perception import Structure, as_species, perceive
from nhc_descriptors.structures.species import Species
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import Progress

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
    """Write TURBOMOLE and COSMOtherm jobs for a study's conformers.

    A study that xTB has ranked also gives the conformers that it left out and DFT may keep.

    Args:
        study: A study, its folder, or ``library`` for the shipped one.
        output: The folder to write to. The default is the study's ``jobs``.
        workflow: A workflow with settings for these programs. The default is the study's own, or else ``paper``.
        settings: Changes to that workflow, such as ``{"turbomole.basis": "def2-TZVPP"}``.
        template: A file that replaces the template of the Slurm array script.
        jobs: The number of cores to use. The default is all.
        progress: A function that is told the share of the work that is done, the finished ligands and their total.

    Returns:
        The ``script`` that runs the jobs, the folders of the ``conformers`` beside it, and the ``failures``.

    Example:
        >>> nhc.prepare("my_study").script.name
        'run.sh'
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
    method = Method.of(for_dft.workflow)
    # Stored ensembles will not do if they are these jobs' results, or only what xTB's narrow window kept.
    has_own_ranking = manifest.parsed or method.ranks_by_properties or manifest.workflow.calculator
    searches_again = bool(manifest.workflow.turbomole and not manifest.workflow.calculator) or not has_own_ranking

    async def gathered() -> tuple[dict[Ligand, Starts], list[Failure], Starts]:
        references = await reference_starts(for_dft, method, store)
        if not searches_again:
            return *_stored_starts(opened, manifest, chosen), references
        starts, failures = await searched_starts(opened, for_dft, method, store, workers, progress)
        return starts, [each for found in failures.values() for each in found], references

    with opened.held():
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
    # A study stores no calculator, so the reference species take the default level.
    workflow = manifest.workflow.model_copy(
        update={"search": search, "turbomole": chosen.turbomole, "calculator": None}
    )
    return manifest.model_copy(update={"workflow": workflow})


async def reference_starts(manifest: Manifest, method: Method, store: Store) -> Starts:
    """A bare proton has no electrons, and so no job."""
    work, references = GeometryWork(manifest, method, store), manifest.workflow.chemistry.references
    templates = [
        each for isomers in references.values() for each in isomers if each.molecule(each.fragment()).electrons
    ]
    return {each.name: [perceive((await work.lowest_of_template(each)).geometry, each.isomers)] for each in templates}


def _structures(conformers: list[Conformer], species: Species) -> list[Structure]:
    return [as_species(conformer.geometry, species) for conformer in conformers]


async def searched_starts(
    study: Study, manifest: Manifest, method: Method, store: Store, pool: Pool, progress: Progress | None = None
) -> tuple[dict[Ligand, Starts], dict[Ligand, list[Failure]]]:
    starts: dict[Ligand, Starts] = {ligand: {} for ligand in manifest.ligands}
    failures: dict[Ligand, list[Failure]] = {ligand: [] for ligand in manifest.ligands}
    species, finished = manifest.workflow.chemistry.species, 0

    async def search(ligand: Ligand) -> None:
        nonlocal finished
        conformers, failures[ligand] = await Pipeline(ligand, study, manifest, method, store).conformers()
        starts[ligand] = {name: _structures(found, species[name]) for name, found in conformers.items()}
        finished += 1
        if progress:
            progress(finished / len(starts), finished, len(starts))

    await in_turns(search, manifest.ligands, pool)
    return starts, failures


def _stored_starts(study: Study, manifest: Manifest, workflow: Workflow) -> tuple[dict[Ligand, Starts], list[Failure]]:
    starts: dict[Ligand, Starts] = {}
    failures = []
    count, lowest = workflow.conformers.representatives, workflow.conformers.lowest
    summaries, species = study.summaries(manifest), manifest.workflow.chemistry.species
    for ligand in manifest.ligands:
        result = summaries.get(ligand)
        if not result or not result.complete:
            cause = "its conformers are not all there; `nhc status` says why"
            failures.append(Failure(ligand.name, "", "prepare", "failed", cause))
        if result and result.counts:
            ensembles = {name: study.stored_conformers(ligand.name, name) for name in result.counts}
            if manifest.parsed:  # its ensembles can be large, where a run has thinned its own
                ensembles = {n: representatives(found, species[n], count, lowest) for n, found in ensembles.items()}
            starts[ligand] = {name: _structures(found, species[name]) for name, found in ensembles.items()}
    return starts, failures

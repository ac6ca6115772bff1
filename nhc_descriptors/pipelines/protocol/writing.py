"""The jobs folder. A conformer's folder is named after its start and its optimisation, so none is reused wrongly."""

import filecmp
import io
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jinja2

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import digest, file_digest, folder_name, write_atomically
from nhc_descriptors.core.own_files import OwnFiles
from nhc_descriptors.core.tables.writing import write_csv
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.pipelines.collect.parsing import NAMES_FILE
from nhc_descriptors.pipelines.protocol.steps import (
    Run,
    conformer_runs,
    solvent_folder,
    solvent_runs,
    start_digest,
    template_text,
)
from nhc_descriptors.settings.sections import CosmothermSettings, TurbomoleSettings
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.solvents import solvent_conformers, solvent_smiles

#: Structures by species.
Starts = Mapping[str, Sequence[Structure]]
_Write = Callable[[Path, str], None]

SCRIPT, LISTING, ARRAY_SCRIPT = "run.sh", "conformers.txt", "array.sh"
_MOST_TASKS = 1000  # Slurm's default limit
_REFERENCES = "_references"  # no ligand's folder starts so


def write_jobs(
    folder: Path,
    workflow: Workflow,
    starts: Mapping[Ligand, Starts],
    references: Starts,
    array_template: str | None = None,
) -> dict[Ligand | None, list[str]]:
    """Each ligand's conformer folders, and under None those of the reference species. No job's file is replaced."""
    write = _writer(folder)
    write_csv(names := io.StringIO(), ["name", "smiles"], [(ligand.name, ligand.smiles) for ligand in starts])
    write(folder / SCRIPT, template_text(SCRIPT))
    (folder / SCRIPT).chmod(0o755)
    write(folder / NAMES_FILE, names.getvalue())
    written = {
        ligand: [
            _write_conformer(
                folder, f"{folder_name(ligand.name) if ligand else _REFERENCES}/{species}", start, workflow, write
            )
            for species, structures in by_species.items()
            for start in structures
        ]
        for ligand, by_species in [(None, references), *starts.items()]
    }
    if workflow.turbomole and workflow.cosmotherm:
        _write_solvents(folder, workflow.turbomole, workflow.cosmotherm, write)
    write(folder / LISTING, "".join(f"{name}\n" for names in written.values() for name in names))
    _write_array_script(folder, sum(map(len, written.values())), array_template)
    return written


def _writer(folder: Path) -> _Write:
    """Return a function that writes a file below the folder, and refuses to replace one that the user has changed."""
    own = OwnFiles(folder, "prepare")
    # Version 0.3.0 kept no record of what it wrote, so its files may or may not have been edited.
    is_unrecorded = (folder / NAMES_FILE).exists() and not own.has_record

    def write(path: Path, text: str) -> None:
        if is_unrecorded and file_digest(path) not in ("", digest(text)):
            path.rename(path.with_name(f"{path.name}.{file_digest(path)[:8]}.earlier"))
        own.write(path, text)

    return write


def _write_array_script(folder: Path, conformers: int, template: str | None) -> None:
    """A script that was edited, or made from the user's template, stays. It serves any number of conformers."""
    path, as_shipped = folder / ARRAY_SCRIPT, folder / f".{ARRAY_SCRIPT}"
    if template is None and path.exists() and not (as_shipped.exists() and filecmp.cmp(path, as_shipped, False)):
        return
    try:
        text = jinja2.Template(
            template or template_text(ARRAY_SCRIPT), keep_trailing_newline=True, undefined=jinja2.StrictUndefined
        ).render(tasks=min(conformers, _MOST_TASKS), folder=shlex.quote(str(folder.absolute())))
    except jinja2.TemplateError as error:
        raise InputError(
            f"the array script's template cannot be filled ({error}); it may use tasks and folder"
        ) from error
    for file in (path,) if template else (as_shipped, path):
        write_atomically(file, text)


def _write_conformer(folder: Path, stem: str, start: Structure, workflow: Workflow, write: _Write) -> str:
    assert workflow.turbomole
    name = f"{stem}-{start_digest(start, workflow.turbomole)}"
    _write_steps(folder / name, conformer_runs(start, workflow.turbomole, workflow.cosmotherm), write)
    return name


def _write_solvents(folder: Path, settings: TurbomoleSettings, solvation: CosmothermSettings, write: _Write) -> None:
    """The script runs a solvent's jobs only if it finds no .cosmo file of that solvent."""
    for solvent in solvation.solvents:
        smiles, home = solvent_smiles(solvent, solvation.smiles), folder / solvent_folder(solvent, settings, solvation)
        if smiles and not (home / "smiles").exists():
            if not (starts := solvent_conformers(smiles)):
                raise InputError(f"RDKit could not build the solvent {solvent} from {smiles}")
            for n, start in enumerate(starts):
                _write_steps(home / f"c{n}", solvent_runs(start, settings, solvation), write)
            write_atomically(home / "smiles", f"{smiles}\n")


def _write_steps(conformer: Path, runs: Sequence[Run], write: _Write) -> None:
    for run in runs:
        for file, text in run.inputs.items():
            if not (path := conformer / run.folder / file).exists():
                write_atomically(path, text)
    lines = [" ".join(map(str, (run.step, run.folder, *run.arguments))) + "\n" for run in runs]
    write(conformer / "steps", "".join(lines))

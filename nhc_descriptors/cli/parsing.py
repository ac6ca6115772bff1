"""The commands for other programs' output, and for their input."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import nhc_descriptors as nhc
from nhc_descriptors.cli.options import AsJson, Jobs, Settings, StudyFolder, WorkflowName, assignments
from nhc_descriptors.cli.printing import progress_bar, report, say, show_study, show_table

app = typer.Typer()
# Each column of `nhc read`, with its decimals.
_SHOWN = {"energy": 8, "homo": 5, "lumo": 5, "dipole_debye": 3, "quadrupole_anisotropy": 3}
_FURTHER = ("shieldings", "bond_orders", "cosmo", "cosmo_rs", "frequencies", "thermochemistry")


@app.command()
def parse(
    output: StudyFolder,
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR...", help="Folders of output, in any layout.")
    ] = None,
    ligands: Annotated[
        list[str] | None, typer.Option(metavar="TABLE", help="A table of name and smiles, to name the ligands by.")
    ] = None,
    level: Annotated[str | None, typer.Option(help="The main level, by its name.", show_default="chosen")] = None,
    ranking_level: Annotated[
        str | None, typer.Option(help="The level that ranks conformers.", show_default="the main one in the gas phase")
    ] = None,
    ibo: Annotated[
        str | None, typer.Option(help="Levels with IBO charges: main, all or none.", show_default="main")
    ] = None,
    workflow: WorkflowName = None,
    jobs: Jobs = None,
    settings: Settings = None,
) -> None:
    """Make a study from existing output. Run again to read what has changed."""
    changes = assignments("--set", settings)
    with progress_bar() as progress:
        study = nhc.parse(
            folders or [], output, ligands=ligands or [], level=level, ranking_level=ranking_level, ibo=ibo,
            workflow=workflow, settings=changes, jobs=jobs, progress=progress,
        )  # fmt: skip
    show_study(study, output / "descriptors.csv")


@app.command()
def read(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Output files, or folders of them.")],
    ibo: Annotated[bool, typer.Option(help="Compute IBO charges from TURBOMOLE's orbital files.")] = True,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Read any molecule's output. Energies are in hartree."""
    records, refused = nhc.read(paths, ibo=ibo, jobs=jobs)
    if as_json:
        typer.echo("[" + ",".join(f"\n{json.dumps(record)}" for record in records) + "\n]")
    elif records:
        rows = [
            [
                record["path"],
                record.get("level") or record.get("cosmo_rs", {}).get("name", ""),
                *(f"{record[name]:.{decimals}f}" if name in record else "" for name, decimals in _SHOWN.items()),
                " ".join([*record.get("charges", ()), *(name for name in _FURTHER if name in record)]),
            ]
            for record in records
        ]
        show_table(["path", "level", *_SHOWN, "also, with --json"], rows, right=range(2, 2 + len(_SHOWN)))
        for note in Counter(f"{record['path']}: {note}" for record in records for note in record.get("notes", ())):
            say(f"note: {note}")
    for path, cause in refused:
        say(f"refused: {path}: {cause}")
    if refused:
        raise typer.Exit(1)


@app.command()
def prepare(
    folder: Annotated[Path, typer.Argument(metavar="STUDY", help="A study that has conformers.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.", show_default="STUDY/jobs"),
    ] = None,
    workflow: Annotated[
        str | None, typer.Option("--workflow", "-w", help="A workflow's name or TOML file.", show_default="paper")
    ] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own template for the Slurm array script.")
    ] = None,
    jobs: Jobs = None,
    settings: Settings = None,
) -> None:
    """Write a study's TURBOMOLE and COSMOtherm jobs. They follow the paper's protocol."""
    changes = assignments("--set", settings)
    with progress_bar() as progress:
        prepared = nhc.prepare(
            folder, output, workflow=workflow, settings=changes, template=template, jobs=jobs, progress=progress
        )
    say(f"The jobs of {len(prepared.conformers)} structures are in {prepared.script.parent}")
    say(f"Run {prepared.script} where the programs are, or submit array.sh beside it to Slurm")
    say("Then `nhc parse` that folder into a new study")
    report(prepared.failures)

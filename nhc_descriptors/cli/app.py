"""The ``nhc`` command. Exit status: 0 all done, 1 some items failed, 2 bad usage or input."""

import io
import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

import nhc_descriptors as nhc
from nhc_descriptors.cli import exploring, modelling, parsing, sterics
from nhc_descriptors.cli.options import (
    LIGAND_HELP,
    AsJson,
    Jobs,
    Settings,
    StudyFolder,
    WorkflowName,
    assignments,
)
from nhc_descriptors.cli.printing import progress_bar, report, say, show_study, show_table
from nhc_descriptors.core.errors import InputError, NhcError
from nhc_descriptors.core.text import counted
from nhc_descriptors.execution.native import collect_garbage_rarely

app = typer.Typer(
    help="Descriptors for N-heterocyclic carbene ligands and their palladium complexes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(sterics.app)
app.add_typer(parsing.app)
app.add_typer(modelling.app)
app.add_typer(exploring.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(nhc.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def run(
    output: StudyFolder,
    ligands: Annotated[list[str] | None, typer.Argument(metavar="LIGAND...", help=LIGAND_HELP)] = None,
    ensembles: Annotated[
        list[Path] | None,
        typer.Option(
            "--ensemble", metavar="FILE", help="Conformers of your own, in the place of a search. Repeat it to merge."
        ),
    ] = None,
    workflow: WorkflowName = None,
    jobs: Jobs = None,
    settings: Settings = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """Compute descriptors. Run again to resume or to add ligands."""
    changes = assignments("--set", settings)
    with progress_bar() as progress:
        study = nhc.run(
            ligands or [],
            output,
            ensembles=ensembles or [],
            workflow=workflow,
            settings=changes,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show_study(study, output / "descriptors.csv")


@app.command()
def estimate(
    ligands: Annotated[list[str], typer.Argument(metavar="LIGAND...", help=LIGAND_HELP)],
    workflow: WorkflowName = None,
    settings: Settings = None,
) -> None:
    """Say what a run would cost, without starting it."""
    table = nhc.estimate(ligands, workflow=workflow, settings=assignments("--set", settings))
    total = ("all", table["least_core_hours"].sum(), table["most_core_hours"].sum(), table["scratch_gb"].max())
    rows = [(name, *(f"{float(f'{cost:.2g}'):g}" for cost in costs)) for name, *costs in [*table.itertuples(), total]]
    show_table(["ligand", *table.columns], rows, right=(1, 2, 3))
    report(table.attrs["failures"])


@app.command()
def build(
    ligands: Annotated[list[str], typer.Argument(metavar="LIGAND...", help=LIGAND_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    workflow: WorkflowName = None,
    jobs: Jobs = None,
    settings: Settings = None,
) -> None:
    """Build each ligand's cis, trans, pdcl2 and free structures."""
    built = nhc.build(ligands, output, workflow=workflow, settings=assignments("--set", settings), jobs=jobs)
    say(f"{sum(map(len, built.structures.values()))} structures are in {output}")
    report(built.failures)


@app.command()
def conformers(
    ligand: Annotated[str, typer.Argument(metavar="LIGAND", help=LIGAND_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.xyz", help="The ensemble to write.")],
    species: Annotated[str, typer.Option(help="cis, trans, pdcl2, free, or one that the workflow adds.")] = "trans",
    workflow: WorkflowName = None,
    settings: Settings = None,
) -> None:
    """Search one species' conformers with a force field."""
    found = nhc.search_conformers(ligand, species, output, workflow=workflow, settings=assignments("--set", settings))
    say(f"{output} holds {counted(len(found), 'conformer')}")


@app.command()
def status(folder: Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")]) -> None:
    """Show a study's progress, conformer counts and failures."""
    study = nhc.Study.open(folder)
    table = study.status()
    show_table(["ligand", *table.columns], table.itertuples())
    report(study.problems())


@app.command()
def ligands(as_json: AsJson = False) -> None:
    """List the ligands that are known by name."""
    table = nhc.list_ligands()
    if as_json:
        typer.echo(table.to_json(orient="records", indent=2))
    else:
        show_table(list(table.columns), table.itertuples(index=False))


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Say which programs and extras work. Each gets a tiny job, and advice on how to get it if it is missing."""
    findings = nhc.doctor()
    if as_json:
        typer.echo(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        show_table(["name", "state", "version", "used for", "advice"], findings)
    if any(finding.state == "broken" for finding in findings):
        raise typer.Exit(1)


class _Sayer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> None:
    collect_garbage_rarely()
    log = logging.getLogger(nhc.__name__)
    log.addHandler(_Sayer())
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a redirected table must read back
    try:
        app()
    except (NhcError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError | OSError) else 1)

"""The commands for the library, and for choosing ligands."""

from pathlib import Path
from typing import Annotated

import typer

import nhc_descriptors as nhc
from nhc_descriptors.cli.options import CsvFile, Jobs, Level, Using
from nhc_descriptors.cli.printing import progress_bar, say, show_study, write_table
from nhc_descriptors.core.text import counted

app = typer.Typer()
_CANDIDATES = "A descriptor table, a study or `library`; or ligands, as for `nhc run`."
Among = Annotated[str, typer.Option(metavar="DESCRIPTORS", help="A descriptor table, a study or `library`.")]
Workplace = Annotated[
    Path | None, typer.Option("--study", metavar="STUDY", help="A folder to compute ligands in that the library lacks.")
]


@app.command()
def library(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="Write the table.")] = None,
    geometries: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the conformers and all tables to a new folder.")
    ] = None,
) -> None:
    """Export the precomputed descriptors of known NHCs."""
    study = nhc.library(output, geometries=geometries)
    show_study(
        study, output or (geometries / "descriptors.csv" if geometries else "the library; -o FILE.csv writes them")
    )


@app.command()
def report(
    study: Annotated[str, typer.Argument(metavar="STUDY", help="A study folder, or `library`.")] = "library",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.html", show_default="STUDY/report.html")
    ] = None,
    columns: Annotated[list[str] | None, typer.Option("--column", help="Add a descriptor to the table.")] = None,
    jobs: Jobs = None,
) -> None:
    """Write one offline HTML page to explore a study in."""
    say(f"The report is {nhc.write_report(study, output, columns=columns or (), jobs=jobs)}")


@app.command("enumerate")
def enumerate_ligands(
    cores: Annotated[
        list[str] | None, typer.Option("--core", "--cores", help="Names, or SMILES with *.", show_default="all")
    ] = None,
    wingtips: Annotated[
        list[str] | None, typer.Option("--wingtip", "--wingtips", help="Names, or SMILES with *.", show_default="all")
    ] = None,
    unsymmetrical: Annotated[bool, typer.Option("--unsymmetrical", help="Also pair different wingtips.")] = False,
    fragments: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Your own cores and wingtips, by name and smiles.")
    ] = None,
    output: CsvFile = None,
) -> None:
    """Combine cores with wingtips into a table of ligands."""
    table = nhc.enumerate_ligands(cores or (), wingtips or (), unsymmetrical=unsymmetrical, fragments=fragments)
    write_table(table, output, fragments)
    say(counted(len(table), "ligand"))


@app.command()
def screen(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.json, or its folder.")],
    candidates: Annotated[
        list[str] | None, typer.Argument(metavar="CANDIDATES...", help=_CANDIDATES, show_default="library")
    ] = None,
    output: CsvFile = None,
    condition: Annotated[str | None, typer.Option(help="Rank in this condition.", show_default="the mean")] = None,
    lowest_first: Annotated[bool, typer.Option("--lowest-first", help="For a response that should be low.")] = False,
    using: Using = "recommended",
    level: Level = 0.9,
    study: Workplace = None,
    jobs: Jobs = None,
) -> None:
    """Rank candidates with a fitted model. The CSV has intervals and an out-of-domain flag."""
    with progress_bar() as progress:
        table = nhc.screen(
            model, candidates or "library", condition=condition, lowest_first=lowest_first, using=using, level=level,
            study=study, jobs=jobs, progress=progress,
        )  # fmt: skip
    write_table(table, output, model, study, *candidates or ())
    if table["prediction"].isna().any():
        raise typer.Exit(1)


@app.command()
def similar(
    ligands: Annotated[list[str], typer.Argument(metavar="LIGAND...", help=_CANDIDATES)],
    among: Among = "library",
    count: Annotated[int, typer.Option("--count", "-n", help="Neighbours of each.")] = 5,
    output: CsvFile = None,
    study: Workplace = None,
    jobs: Jobs = None,
) -> None:
    """Find the nearest known ligands."""
    with progress_bar() as progress:
        table = nhc.similar(ligands, among, count=count, study=study, jobs=jobs, progress=progress)
    write_table(table, output, among, study, *ligands)


@app.command()
def diverse(
    count: Annotated[int, typer.Argument(metavar="N", help="How many to choose.")],
    among: Among = "library",
    keep: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Ligands that must be among them.")] = None,
    output: CsvFile = None,
) -> None:
    """Choose a diverse set of ligands for a first plate."""
    write_table(nhc.diverse(count, among, keep=keep or ()), output, among)

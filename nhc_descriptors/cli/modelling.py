"""The commands that fit and apply models."""

from pathlib import Path
from typing import Annotated

import typer

import nhc_descriptors as nhc
from nhc_descriptors.cli.options import CsvFile, Jobs, Level, Using
from nhc_descriptors.cli.printing import say, show_table, write_table

app = typer.Typer()

Descriptors = Annotated[
    Path,
    typer.Argument(
        metavar="DESCRIPTORS", help="A CSV or Excel table with a row for each ligand, a study, or `library`."
    ),
]
Screen = Annotated[Path, typer.Argument(metavar="YIELDS", help="A CSV or Excel table of results, long or wide.")]
Response = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="The column to model.")]
Conditions = Annotated[
    list[str] | None, typer.Option("--condition", metavar="COLUMN", help="A column of the condition, or `none`.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of YIELDS to read.")]
Yields = Annotated[bool | None, typer.Option("--yields/--not-yields", help="Whether the response is a yield.")]
NdIsZero = Annotated[bool, typer.Option("--nd-is-zero", help="Read n.d. as 'not detected', and not as missing.")]


@app.command()
def model(
    descriptors: Descriptors,
    screen: Screen,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    response: Response = None,
    conditions: Conditions = None,
    sheet: Sheet = None,
    yields: Yields = None,
    nd_is_zero: NdIsZero = False,
    min_median: Annotated[
        float | None, typer.Option(help="Leave out conditions with a lower median.", show_default="25 for yields")
    ] = None,
    columns: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Use only these descriptors.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Do not use these descriptors.")] = None,
    ligands: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of the ligands' SMILES, cores and wingtips.")
    ] = None,
    conformers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Predict each conformer.", show_default="the study's")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Ligands to leave out.")] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Ligands to hold out as a test set.")] = None,
    splits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a train/test/excluded column for each split.")
    ] = None,
    random_splits: Annotated[int, typer.Option(metavar="N", help="Add random test splits.")] = 0,
    test_size: Annotated[
        int | None, typer.Option(metavar="N", help="Ligands in a random test set.", show_default="a fifth")
    ] = None,
    prune: Annotated[float, typer.Option(help="Keep one of descriptors with a greater |r|.")] = 0.9,
    squares: Annotated[bool, typer.Option(help="Search squared terms too.")] = True,
    transform: Annotated[bool, typer.Option(help="Transform the response towards a Gaussian.")] = True,
    alpha: Annotated[float, typer.Option(help="The ridge alpha of the search.")] = 1.0,
    permutations: Annotated[int, typer.Option(metavar="N", help="Shuffles for the p-values.")] = 200,
    folds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Folds of the nested validation.", show_default="one a ligand, or 10"),
    ] = None,
    seed: int = 0,
    jobs: Jobs = None,
) -> None:
    """Model yields from descriptors. Say whether that beats guessing."""
    from nhc_descriptors.modelling.metrics import rounded

    result = nhc.model(
        descriptors,
        screen,
        output,
        response=response or (),
        conditions=conditions or (),
        sheet=sheet,
        yields=yields,
        nd_is_zero=nd_is_zero,
        columns=columns or (),
        ignore=ignore or (),
        ligands=ligands,
        conformers=conformers,
        exclude=exclude or (),
        test=test or (),
        splits=splits,
        random_splits=random_splits,
        test_size=test_size,
        jobs=jobs,
        progress=say,
        min_median=min_median,
        prune=prune,
        squares=squares,
        transform=transform,
        alpha=alpha,
        permutations=permutations,
        folds=folds,
        seed=seed,
    )
    for note in result.notes:
        say(f"note: {note}")
    shown = ["loo_mae", "loo_r2", "nested_mae", "nested_r2", "test_mae", "test_r2", "p_value"]
    table = result.summary[shown].dropna(axis=1, how="all")
    texts = table.map(lambda value: rounded(value).rjust(10), na_action="ignore")
    show_table(["model", *(name.rjust(10) for name in table.columns)], texts.itertuples())
    typer.echo(result.verdict)
    say(f"The errors are means over the conditions kept. The report is {output / 'report.html'}")


@app.command()
def predict(
    stored: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.json, or its folder.")],
    descriptors: Descriptors,
    output: CsvFile = None,
    using: Using = "recommended",
    level: Level = 0.9,
) -> None:
    """Predict ligands with a fitted model. The CSV has intervals and an out-of-domain flag."""
    from nhc_descriptors.explore import predicting

    table = predicting.predict(stored, descriptors, using=using, level=level)
    write_table(table, output, stored, descriptors)
    if table["prediction"].isna().any():
        raise typer.Exit(1)


@app.command()
def wells(
    screen: Screen,
    output: CsvFile = None,
    response: Response = None,
    conditions: Conditions = None,
    sheet: Sheet = None,
    yields: Yields = None,
    nd_is_zero: NdIsZero = False,
) -> None:
    """List a screen's wells. The CSV has medians, outliers, and which need repeating."""
    from nhc_descriptors.modelling.replicates import analyse_screen

    analysis = analyse_screen(
        screen, response=response or (), conditions=conditions or (), sheet=sheet, yields=yields, nd_is_zero=nd_is_zero
    )
    write_table(analysis.wells, output, screen)
    for note in analysis.screen.notes:
        say(f"note: {note}")
    if analysis.wells["replicates"].max() > 1:
        repeats = analysis.wells["repeat"].sum()
        say(f"The experimental error is {analysis.experimental_error:.3g}, and {repeats} well(s) need repeating.")

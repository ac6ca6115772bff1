"""The command that measures any molecule."""

import json
from pathlib import Path
from typing import Annotated

import typer

import nhc_descriptors as nhc
from nhc_descriptors.cli.options import AsJson, assignments, atom_names
from nhc_descriptors.cli.printing import show_table

app = typer.Typer()


@app.command()
def sterics(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A structure file, with one frame or many.")],
    center: Annotated[
        str,
        typer.Option(
            "--center",
            "--centre",
            metavar="ATOM",
            help="The central atom: its number from 1, its element, or its label in a CIF.",
        ),
    ],
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="I,J", help="Atoms to leave out: 1,2,5-7 or Cl1,C5-C9.")
    ] = None,
    radius: Annotated[float, typer.Option(help="The sphere's radius in Å.")] = 3.5,
    convention: Annotated[str, typer.Option(help="dbstep or sambvca.")] = "dbstep",
    axis: Annotated[
        str | None, typer.Option(metavar="ATOM", help="Add Sterimol along the centre to this atom.")
    ] = None,
    atom_radius: Annotated[
        list[str] | None, typer.Option(metavar="ELEMENT=R", help="An element's unscaled radius in Å.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the buried volume of any molecule."""
    records = nhc.measure_sterics(
        file,
        center,
        exclude=atom_names(exclude),
        radius=radius,
        convention=convention,
        axis=axis,
        atom_radii=assignments("--atom-radius", atom_radius),  # type: ignore[arg-type]  # checked there
    )
    if as_json:
        typer.echo(json.dumps(records, indent=2))
    else:
        show_table(list(records[0]), (list(record.values()) for record in records))

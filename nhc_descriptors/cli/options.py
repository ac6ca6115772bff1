"""Options that commands share, and reading their values."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from nhc_descriptors.core.errors import InputError

LIGAND_HELP = (
    "A catalogue name, a SMILES, an InChI, a drawing or structure file, a list or table, a study or `library`."
)

StudyFolder = Annotated[Path, typer.Option("--output", "-o", metavar="STUDY", help="The study folder.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", min=1, help="Cores to use.", show_default="all")]
WorkflowName = Annotated[
    str | None,
    typer.Option("--workflow", "-w", metavar="NAME", help="A workflow's name or TOML file.", show_default="xtb"),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a workflow setting, such as search.effort=2."),
]
CsvFile = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE.csv", show_default="stdout")]
Using = Annotated[str, typer.Option("--model", help="recommended, specific or agnostic.")]
Level = Annotated[float, typer.Option(help="The share of new ligands that the intervals should hold.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def assignments(option: str, items: list[str] | None) -> dict[str, object]:
    """``KEY=VALUE`` items, with each value read as TOML or else kept as text."""
    values: dict[str, object] = {}
    for item in items or ():
        key, equals, text = map(str.strip, item.partition("="))
        if not equals:
            raise InputError(f"{option} needs KEY=VALUE, not {item!r}")
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except ValueError:
            # A shell strips the quotes from ["water", "thf"].
            values[key] = re.findall(r"[^\[\],\s]+", text) if text.startswith("[") else text
    return values


def atom_names(items: list[str] | None) -> list[str]:
    """Split ``1,2,5-7`` or ``Cl1,C5-C9`` at the commas. A label begins with its element."""
    from ase.data import chemical_symbols

    names = re.findall(r"[^,\s]+", ",".join(items or ()))
    for name in names:
        if not name.capitalize().startswith((*chemical_symbols, "D", "Q", *"#0123456789")):
            raise InputError(f"--exclude takes atom numbers such as 1,2,5-7 or labels such as Cl1, not {name!r}")
    return names

"""The commands that fit and apply models."""

import typer

app = typer.Typer()

"""A study's table, without the values that a run has yet to replace."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.core.text import listing
from nhc_descriptors.study.folder import Study


def finished_rows(source: TableSource) -> TableSource:
    """Empty the rows of a study's pending ligands. Any other source is returned as it is.

    A run writes the table last, so until then a pending ligand's row is that of its earlier structure or settings.
    """
    if not isinstance(source, str | Path | Study):
        return source
    path = Path(source)
    study = Study(path.parent if path.name == "descriptors.csv" else path)
    if not os.path.isfile(study.manifest_path):  # noqa: PTH113  # Path.is_file fails on a long SMILES
        return source
    states = study.status()["state"]
    if not (states == "pending").any():
        return source
    table = read_table(study.path / "descriptors.csv", ["ligand"], "the study")
    pending = np.isin(table.text(table.require("ligand")), states.index[states == "pending"])
    columns = [
        column if heading in ("ligand", "meta__fingerprint") else np.where(pending, "", column)
        for heading, column in zip(table.header, table.columns, strict=True)
    ]
    names = listing(states.index[states == "pending"], 100)
    return replace(table, columns=columns).noting(f"These ligands are pending, so run the study to its end: {names}.")

"""Descriptors for whatever the user names as candidates: a table, a study, the library, or ligands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nhc_descriptors.core.column import Column
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list, is_frame
from nhc_descriptors.core.tables.reading import TABLE_SUFFIXES, TableSource, read_table
from nhc_descriptors.core.tables.table import Table
from nhc_descriptors.core.text import listing
from nhc_descriptors.ligands.sources import LigandSources, is_plain_list, resolve_all
from nhc_descriptors.modelling.comparing import differing_columns
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.descriptor_tables import descriptor_file
from nhc_descriptors.pipelines.compute.running import run
from nhc_descriptors.study.finished_rows import finished_rows
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.library import library
from nhc_descriptors.study.results import Progress


def descriptors_of(
    candidates: LigandSources,
    fingerprint: str | None,
    columns: Sequence[str],
    study: PathLike | None,
    jobs: int | None,
    progress: Progress | None,
) -> TableSource:
    """Ligands come from the library, or are computed in ``study``. ``fingerprint`` is the ``columns``' method."""

    def agrees(other: Study) -> bool:
        return not (fingerprint and differing_columns(columns, fingerprint, other.manifest().fingerprint))

    sources = as_list(candidates)
    table = _table_in(sources[0]) if len(sources) == 1 else None
    if table and not (fingerprint and _lists_ligands(table)):
        return table
    ligands = resolve_all(sources)
    is_known = agrees(library()) and (not fingerprint or set(columns) <= set(library().columns.index))
    tables = [library().descriptors] if is_known else []
    held = {smiles for table in tables for smiles in table["meta__smiles"]}
    if new := [ligand for ligand in ligands if ligand.smiles not in held]:
        if study is None:
            names = listing(ligand.name for ligand in new)
            raise InputError(f"{names}: not in the library by this method; name a folder to compute them in (--study)")
        own = Study(Path(study))
        if not (agrees(own) if own.is_started else is_known):
            raise InputError(
                f"{study}: has or would get another method; name a study with the reference table's settings"
            )
        tables.append(run(new, study, jobs=jobs, progress=progress).descriptors)
    known = pd.concat(tables).drop_duplicates("meta__smiles")
    rows = pd.Index(known["meta__smiles"]).get_indexer(pd.Index([ligand.smiles for ligand in ligands]))
    if failed := [ligand.name for ligand, row in zip(ligands, rows, strict=True) if row < 0]:
        raise InputError(f"{listing(failed)}: could not be computed, and `nhc status` says why; give {study} instead")
    return known.iloc[rows].set_axis(pd.Index([ligand.name for ligand in ligands], name="ligand"))


def _table_in(source: Any) -> Table | None:
    """Return the table that a DataFrame, a file, a study or the library holds, or None for anything else."""
    source = finished_rows(descriptor_file(source))
    is_table = (
        is_frame(source)
        or isinstance(source, Table)
        or (isinstance(source, Path) and source.suffix.lower() in TABLE_SUFFIXES)
    )
    if not is_table or (isinstance(source, Path) and is_plain_list(source)):
        return None
    table = read_table(source, headings.LIGAND, "the candidates")
    return table if len(table.header) > 1 else None


def _lists_ligands(table: Table) -> bool:
    """Whether it has structures, and none of this package's descriptors."""
    described = any(map(Column.named, table.header))
    return not described and table.find(*headings.FACTS["smiles"]) is not None

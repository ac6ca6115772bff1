"""Descriptors for whatever the user names as candidates: a table, a study, the library, or ligands."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY, LIBRARY_ARCHIVE, PathLike, as_list
from nhc_descriptors.core.tables import TABLE_SUFFIXES, TableSource, listing, read_table
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSource, resolve_some
from nhc_descriptors.modelling import headings
from nhc_descriptors.modelling.descriptor_tables import FINGERPRINT, descriptor_file
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.library import library
from nhc_descriptors.study.results import Progress
from nhc_descriptors.study.running import run

Candidates: TypeAlias = "TableSource | LigandSource | Iterable[LigandSource]"


def descriptors_of(
    candidates: Candidates, fingerprint: str | None, study: PathLike | None, jobs: int | None, progress: Progress | None
) -> TableSource:
    """``fingerprint`` is the method wanted. Ligands come from the library, or are computed in ``study``."""
    if isinstance(candidates, pd.DataFrame):
        if not fingerprint or FINGERPRINT in candidates or not {"name", "smiles"} <= set(candidates):
            return candidates
        candidates = [*map(Ligand, candidates["name"], candidates["smiles"])]
    sources = as_list(candidates)
    if len(sources) == 1 and _holds_descriptors(sources[0], fingerprint):
        return descriptor_file(sources[0])
    ligands, refusals = resolve_some(sources)
    if refusals:
        raise InputError("\n".join(map(str, refusals)))
    tables = [library().descriptors] if fingerprint in (None, library().manifest().fingerprint) else []
    held = {smiles for table in tables for smiles in table["meta__smiles"]}
    if new := [ligand for ligand in ligands if ligand.smiles not in held]:
        if study is None:
            names = listing(ligand.name for ligand in new)
            raise InputError(f"{names}: not in the library by this method; name a folder to compute them in (--study)")
        if not tables and not Study(Path(study)).is_started:
            raise InputError(f"{study}: would get the default method; name a study with the reference table's settings")
        tables.append(run(new, study, jobs=jobs, progress=progress).descriptors)
    known = pd.concat(tables).drop_duplicates("meta__smiles")
    rows = pd.Index(known["meta__smiles"]).get_indexer(pd.Index([ligand.smiles for ligand in ligands]))
    if failed := [ligand.name for ligand, row in zip(ligands, rows, strict=True) if row < 0]:
        raise InputError(f"{listing(failed)}: could not be computed, and `nhc status` says why; give {study} instead")
    return known.iloc[rows].set_axis(pd.Index([ligand.name for ligand in ligands], name="ligand"))


def _holds_descriptors(source: object, fingerprint: str | None) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    if Path(source).suffix.lower() not in TABLE_SUFFIXES:
        return os.path.isdir(source) or os.fspath(source) in (LIBRARY, str(LIBRARY_ARCHIVE))  # noqa: PTH112  # a long SMILES
    return not fingerprint or read_table(source, headings.LIGAND, "").find(FINGERPRINT) is not None

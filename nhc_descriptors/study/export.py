"""Writing a study's tables, one ligand in memory at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from nhc_descriptors import __version__
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.column import Column
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import atomic_file, digest, write_atomically
from nhc_descriptors.core.tables.writing import Cell, write_csv, write_rows
from nhc_descriptors.ligands.catalogue import part_names
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.study.earlier import keep_earlier, tables_digest
from nhc_descriptors.study.folder import TABLES, Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import LigandResult, Summary

_DECIMALS = 7


def row_count(folder: Path) -> int:
    """How many ligands the present table has."""
    path = folder / "descriptors.csv"
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return sum(1 for _ in file) - 1


def write_tables(study: Study, manifest: Manifest) -> None:
    """Write the tables, unless they are up to date.

    A ligand without a single conformer gets no row, only its failures.
    """
    summaries = study.summaries(manifest)
    sources = [__version__, manifest.model_dump_json(), *(summary.content for summary in summaries.values())]

    def stamp() -> str:
        states = ((study.path / name).stat() for name in TABLES)
        return digest(str([sources, *((state.st_size, state.st_mtime_ns) for state in states)]))

    marks = (study.path / ".tables").read_bytes().split() if (study.path / ".tables").exists() else []
    with suppress(FileNotFoundError):
        if stamp().encode() in marks:
            return
    method = digest(str(manifest.method))
    rows, old_rows = {ligand: summary for ligand, summary in summaries.items() if summary.counts}, row_count(study.path)
    is_edited, is_other_method = tables_digest(study).encode() not in marks, method.encode() not in marks
    if is_edited or (is_other_method and old_rows) or len(rows) < old_rows:
        keep_earlier(study)
    failures = manifest.failures(summaries.values())
    with atomic_file(study.path / "failures.csv") as file:
        write_csv(file, [field.name for field in fields(Failure)], map(astuple, failures))
    _write_values(study, manifest, rows)
    write_atomically(study.path / ".tables", f"{stamp()} {method} {tables_digest(study)}")


def _bookkeeping(species: Iterable[str]) -> dict[str, str]:
    return {
        "ligand": "The ligand's name",
        "meta__smiles": "Canonical SMILES of the free carbene",
        "meta__core": "The core's name, or its SMILES",
        "meta__wingtip": "The wingtips' names, or their SMILES",
        "meta__fingerprint": "Equal for tables made by one method and one version of the definitions",
        **{f"meta__conformers_{name}": f"Conformers of {name} that were aggregated" for name in species},
        "meta__complete": "False if a job is missing; failures.csv says which",
    }


def _write_values(study: Study, manifest: Manifest, summaries: Mapping[Ligand, Summary]) -> None:
    from nhc_descriptors.descriptors.definitions import Explanation, explain

    workflow, levels = manifest.workflow, manifest.levels
    samples = [*map(study.result, {summary.layout: ligand for ligand, summary in summaries.items()}.values())]
    columns = _union(result.columns for result in samples)
    names = _union(ensemble.names for result in samples for ensemble in result.ensembles.values())
    bookkeeping = _bookkeeping(workflow.chemistry.species)
    explanations = [Explanation(name, "meta", "", "", "", meaning) for name, meaning in bookkeeping.items()]
    context = workflow.chemistry, levels.main, levels.geometry, workflow.plugins.descriptors
    explanations += [explain(column, *context) for column in filter(None, map(Column.named, columns))]
    with atomic_file(study.path / "columns.csv") as file:
        write_csv(file, Explanation._fields, explanations)
    with atomic_file(study.path / "descriptors.csv") as rows, atomic_file(study.path / "conformers.csv") as conformers:
        write_rows(rows, [[*bookkeeping, *columns]])
        write_rows(conformers, [["ligand", "species", "conformer", "energy", "weight", *names]])
        for ligand, summary in summaries.items():
            result = study.result(ligand)
            counts = [summary.counts.get(name, 0) for name in workflow.chemistry.species]
            meta: list[Cell] = [ligand.name, ligand.smiles, *part_names(ligand.smiles), manifest.fingerprint, *counts]
            write_rows(rows, [[*meta, summary.complete, *_placed(result.values, result.columns, columns).tolist()]])
            write_rows(conformers, _conformer_rows(ligand, result, names))


def _union(lists: Iterable[list[str]]) -> dict[str, int]:
    """Each name's place. The longest list leads, so that an incomplete ligand does not change the order."""
    distinct = sorted(dict.fromkeys(map(tuple, lists)), key=len, reverse=True)
    return {name: n for n, name in enumerate(dict.fromkeys(name for names in distinct for name in names))}


def _placed(values: Floats, names: list[str], places: Mapping[str, int]) -> Floats:
    spread = np.full((*values.shape[:-1], len(places)), np.nan)
    spread[..., [places[name] for name in names]] = np.round(values, _DECIMALS) + 0.0  # no minus zero
    return spread


def _conformer_rows(ligand: Ligand, result: LigandResult, names: Mapping[str, int]) -> Iterator[list[Cell]]:
    for species, ensemble in result.ensembles.items():
        for n, values in enumerate(_placed(ensemble.values, ensemble.names, names).tolist()):
            yield [ligand.name, species, n + 1, float(ensemble.energies[n]), float(ensemble.weights[n]), *values]

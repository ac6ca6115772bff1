"""Writing a study's tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.files import atomic_file
from nhc_descriptors.core.tables import Cell, write_csv
from nhc_descriptors.descriptors.columns import Explanation, explain
from nhc_descriptors.ligands.catalogue import part_names
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.structures.species import LIGAND_SPECIES
from nhc_descriptors.study.folder import Manifest
from nhc_descriptors.study.results import Failure, LigandResult

_DECIMALS = 7
_BOOKKEEPING = {
    "ligand": "The ligand's name",
    "meta__smiles": "Canonical SMILES of the free carbene",
    "meta__core": "The core's name, or its SMILES",
    "meta__wingtip": "The wingtips' names, or their SMILES",
    "meta__fingerprint": "Equal for tables made by one method and one version of the definitions",
    **{f"meta__conformers_{species}": f"Conformers of {species} that were aggregated" for species in LIGAND_SPECIES},
    "meta__complete": "False if a job is missing; failures.csv says which",
}


def row_count(folder: Path) -> int:
    """How many ligands the present table has."""
    path = folder / "descriptors.csv"
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return sum(1 for _ in file) - 1


def write_tables(folder: Path, manifest: Manifest, finished: Mapping[Ligand, LigandResult]) -> None:
    """A ligand without a single conformer gets no row, only its failures."""
    results = {ligand: finished[ligand] for ligand in manifest.ligands if ligand in finished}
    failures = [*manifest.refused, *(failure for result in results.values() for failure in result.failures)]
    results = {ligand: result for ligand, result in results.items() if result.ensembles}
    columns = _union(result.columns for result in results.values())
    names = _union(ensemble.names for result in results.values() for ensemble in result.ensembles.values())
    levels = manifest.levels
    explanations = [Explanation(name, "meta", "", "", "", meaning) for name, meaning in _BOOKKEEPING.items()]
    explanations += [explain(column, levels.main, levels.geometry) for column in columns]
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Cell]]]] = {
        "failures": ([field.name for field in fields(Failure)], map(astuple, failures)),
        "columns": (Explanation._fields, explanations),
        "conformers": (["ligand", "species", "conformer", "energy", "weight", *names], _conformer_rows(results, names)),
        "descriptors": ([*_BOOKKEEPING, *columns], _ligand_rows(results, columns, manifest.fingerprint)),
    }
    for name, (header, rows) in tables.items():
        with atomic_file(folder / f"{name}.csv") as file:
            write_csv(file, header, rows)


def _union(lists: Iterable[list[str]]) -> dict[str, int]:
    """Each name's place. The longest list leads, so that an incomplete ligand does not change the order."""
    distinct = sorted(dict.fromkeys(map(tuple, lists)), key=len, reverse=True)
    return {name: n for n, name in enumerate(dict.fromkeys(name for names in distinct for name in names))}


def _placed(values: Floats, names: list[str], places: Mapping[str, int]) -> Floats:
    spread = np.full((*values.shape[:-1], len(places)), np.nan)
    spread[..., [places[name] for name in names]] = np.round(values, _DECIMALS) + 0.0  # no minus zero
    return spread


def _ligand_rows(
    results: Mapping[Ligand, LigandResult], columns: Mapping[str, int], fingerprint: str
) -> Iterator[list[Cell]]:
    for ligand, result in results.items():
        yield [
            ligand.name,
            ligand.smiles,
            *part_names(ligand.smiles),
            fingerprint,
            *result.counts,
            result.complete,
            *_placed(result.values, result.columns, columns).tolist(),
        ]


def _conformer_rows(results: Mapping[Ligand, LigandResult], names: Mapping[str, int]) -> Iterator[list[Cell]]:
    for ligand, result in results.items():
        for species, ensemble in result.ensembles.items():
            for n, values in enumerate(_placed(ensemble.values, ensemble.names, names).tolist()):
                yield [ligand.name, species, n + 1, float(ensemble.energies[n]), float(ensemble.weights[n]), *values]

"""Everything that a fit reads, checked against each other before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import located
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.core.text import heading_key, listing
from nhc_descriptors.modelling.dataset import usable_ligands
from nhc_descriptors.modelling.models.encodings import Facts
from nhc_descriptors.modelling.reading import splits as splitting
from nhc_descriptors.modelling.reading.descriptor_tables import (
    DescriptorTable,
    descriptor_file,
    ligand_facts,
    read_descriptors,
)
from nhc_descriptors.modelling.reading.names import named_ligands
from nhc_descriptors.modelling.reading.replicates import Analysis, analyse_screen
from nhc_descriptors.modelling.reading.splits import Split


@dataclass(frozen=True, eq=False)
class Inputs:
    descriptors: DescriptorTable
    analysis: Analysis
    #: Those with descriptors and measured values that the user did not exclude.
    ligands: list[str]
    facts: Facts
    splits: list[Split]
    conformers: "TableSource | None"
    notes: list[str]


def read_inputs(
    descriptors: TableSource,
    screen: TableSource,
    *,
    columns: Sequence[str],
    ignore: Sequence[str],
    ligands: "TableSource | None",
    conformers: "TableSource | None",
    exclude: Sequence[str],
    test: Sequence[str],
    splits: "TableSource | None",
    random_splits: int,
    test_size: int | None,
    seed: int,
    **reading: Any,
) -> Inputs:
    """The arguments are those of `nhc_descriptors.model`."""
    only, ignore = ([item] if isinstance(item, str) else item for item in (columns, ignore))
    table = read_descriptors(descriptors, only, ignore)
    analysis = analyse_screen(screen, ligands=table.ligands, **reading)
    notes = analysis.screen.notes + table.notes
    table = _without_responses(table, analysis.screen.columns, notes)
    usable = usable_ligands(table, analysis, notes)
    everyone = list(dict.fromkeys([*table.ligands, *analysis.screen.measurements["ligand"]]))
    if excluded := named_ligands(exclude, everyone, "--exclude"):
        notes.append(f"Excluded on request: {listing(sorted(excluded), len(excluded))}.")
        usable = [name for name in usable if name not in excluded]

    sources = [analysis.screen.facts, table.facts]
    if ligands is not None:
        sources.append(ligand_facts(*splitting.read_ligand_rows(ligands, everyone, "the ligand table")))
    # One table speaks for each kind of fact, since two may name the same core differently.
    facts = {kind: known for source in sources for kind, known in source.items() if known}

    chosen = [Split("named", frozenset(named_ligands(test, usable, "--test")))] if test else []
    if splits is not None:
        chosen += splitting.read_splits(splits, usable, notes)
    if random_splits or test_size:
        chosen += splitting.random_splits(usable, random_splits or 1, test_size, seed)
    if chosen:
        notes.append(f"The model does not train on split {chosen[0].name!r}: {listing(sorted(chosen[0].test), 100)}.")
        if chosen[0].excluded:
            notes.append(f"That split excludes {listing(sorted(chosen[0].excluded), 100)}.")

    path = descriptor_file(descriptors)
    if conformers is None and isinstance(path, Path | str) and table.fingerprint:
        beside = Path(path).with_name("conformers.csv")
        conformers = beside if located(beside).is_file() else None
    return Inputs(table, analysis, usable, facts, chosen or [Split("all")], conformers, notes)


def _without_responses(table: DescriptorTable, responses: Sequence[str], notes: list[str]) -> DescriptorTable:
    """One file may hold both the descriptors and the response, which must not predict itself."""
    keys = set(map(heading_key, responses))
    keep = np.array([heading_key(name) not in keys for name in table.names])
    if keep.all():
        return table
    if not keep.any():
        raise InputError(f"{table.source}: all its columns of numbers are responses; name the one with --response")
    notes.append(f"Not used as descriptors, being the response: {listing(np.array(table.names)[~keep].tolist())}.")
    return replace(table, names=np.array(table.names)[keep].tolist(), values=table.values[:, keep])

"""Everything that a fit reads, checked against each other before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nhc_descriptors.core.files import located
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.core.text import listing
from nhc_descriptors.modelling import identity
from nhc_descriptors.modelling.dataset import usable_ligands
from nhc_descriptors.modelling.models.encodings import Facts
from nhc_descriptors.modelling.outcomes import without_outcomes
from nhc_descriptors.modelling.reading import splits as splitting
from nhc_descriptors.modelling.reading.descriptor_tables import (
    DescriptorTable,
    ligand_facts,
    read_descriptors,
)
from nhc_descriptors.modelling.reading.names import named_ligands
from nhc_descriptors.modelling.reading.splits import Split
from nhc_descriptors.modelling.replicates import Analysis, analyse_screen


@dataclass(frozen=True, eq=False)
class Inputs:
    descriptors: DescriptorTable
    analysis: Analysis
    #: Those with descriptors and measured values that the user did not exclude.
    ligands: list[str]
    #: For each of them, the first name of the same ligand. That is its own name, unless it was entered twice.
    first_names: dict[str, str]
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
    table = without_outcomes(table, analysis, only, notes)
    table = identity.with_other_names(table, analysis.screen, notes)
    usable = usable_ligands(table, analysis, notes)
    everyone = list(dict.fromkeys([*table.ligands, *analysis.screen.measurements["ligand"]]))
    if excluded := named_ligands(exclude, everyone, "--exclude"):
        notes.append(f"Excluded on request: {listing(sorted(excluded), len(excluded))}.")
        usable = [name for name in usable if name not in excluded]

    sources = {"the screen": analysis.screen.facts, "the descriptor table": table.facts}
    if ligands is not None:
        sources["the ligand table"] = ligand_facts(*splitting.read_ligand_rows(ligands, everyone, "the ligand table"))
    drawings = {name: source.get("smiles", {}) for name, source in sources.items()}
    identity.check_names(usable, drawings, notes)
    # One table speaks for each other kind of fact, since two may name the same core differently.
    facts = {kind: known for source in sources.values() for kind, known in source.items() if known}
    if "smiles" in facts:
        facts["smiles"] = {name: text for known in drawings.values() for name, text in known.items()}
    first = identity.first_names(table, usable, facts.get("smiles", {}), notes)

    chosen = [Split("named", frozenset(named_ligands(test, usable, "--test")))] if test else []
    if splits is not None:
        chosen += splitting.read_splits(splits, usable, notes)
    if random_splits or test_size:
        chosen += splitting.random_splits(list(dict.fromkeys(first.values())), random_splits or 1, test_size, seed)
    chosen = [_with_every_name(split, first) for split in chosen]
    if chosen:
        notes.append(f"The model does not train on split {chosen[0].name!r}: {listing(sorted(chosen[0].test), 100)}.")
        if chosen[0].excluded:
            notes.append(f"That split excludes {listing(sorted(chosen[0].excluded), 100)}.")

    if conformers is None and table.fingerprint and table.source.endswith(".csv"):
        beside = Path(table.source).with_name("conformers.csv")
        conformers = beside if located(beside).is_file() else None
    return Inputs(table, analysis, usable, first, facts, chosen or [Split("all")], conformers, notes)


def _with_every_name(split: Split, first: dict[str, str]) -> Split:
    """A test ligand must not train under another name."""
    tested = {first[name] for name in split.test}
    return replace(split, test=frozenset(name for name in first if first[name] in tested))

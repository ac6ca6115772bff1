"""Near and far in ligand space: the calls behind ``nhc similar`` and ``nhc diverse``."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY, PathLike, as_list
from nhc_descriptors.core.tables import TableSource, listing
from nhc_descriptors.explore.candidates import Candidates, descriptors_of
from nhc_descriptors.modelling.descriptor_tables import DescriptorTable, read_descriptors
from nhc_descriptors.modelling.names import match, with_suggestions
from nhc_descriptors.modelling.scaling import MAX_GAPS
from nhc_descriptors.modelling.space import Space, distances, medoids, space_columns
from nhc_descriptors.study.results import Progress


def similar(
    ligands: Candidates,
    among: TableSource = LIBRARY,
    *,
    count: int = 5,
    study: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Each ligand's ``count`` nearest others in the table ``among``, with their distances.

    ``ligands`` are descriptors, names in that table, or any ligands. New ones are computed in the folder ``study``.
    """
    if count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    known = read_descriptors(among)
    names, values, space = _space_of(known)
    items = [] if isinstance(ligands, pd.DataFrame) else as_list(ligands)
    found = match([item for item in items if isinstance(item, str)], known.ligands)
    if items and all(isinstance(item, str) and item in found for item in items):
        queries = list(dict.fromkeys(found[item] for item in items))
        own = values[[known.ligands.index(name) for name in queries]]
    else:
        table = descriptors_of(ligands, known.fingerprint, study, jobs, progress)
        new = read_descriptors(table, exactly=names, method=known.fingerprint)
        queries, own = new.ligands, new.values
    _require_values(queries, np.isnan(own[:, space.scaler.columns]).mean(axis=1))
    rows = [
        (query, rank, known.ligands[other], apart[other])
        for query, apart in zip(queries, distances(space(own), space(values)), strict=True)
        for rank, other in enumerate([n for n in apart.argsort()[: count + 1] if known.ligands[n] != query][:count], 1)
    ]
    return pd.DataFrame(rows, columns=["ligand", "rank", "neighbour", "distance"])


def diverse(count: int, among: TableSource = LIBRARY, *, keep: str | Iterable[str] = ()) -> pd.DataFrame:
    """``count`` ligands that stand for all in the table ``among``, including those to ``keep``."""
    table = read_descriptors(among)
    _, values, space = _space_of(table)
    kept = [name.strip() for item in as_list(keep) for name in ([item] if item in table.ligands else item.split(","))]
    found = match(kept, table.ligands)
    if unknown := [name for name in kept if name not in found]:
        raise InputError(f"{table.source}: has no {with_suggestions(unknown, table.ligands)}")
    fixed = list(dict.fromkeys(table.ligands.index(found[name]) for name in kept))
    if not max(1, len(fixed)) <= count <= len(table.ligands):
        raise InputError(f"the count must lie between {max(1, len(fixed))} and {len(table.ligands)}, not {count}")
    points = space(values)
    apart = distances(points, points)
    chosen = medoids(apart, count, fixed)
    owners = chosen[apart[chosen].argmin(axis=0)]
    rows = [
        (table.ligands[n], table.facts.get("smiles", {}).get(table.ligands[n], ""), int(np.sum(owners == n)))
        for n in chosen
    ]
    return pd.DataFrame(rows, columns=["ligand", "smiles", "stands_for"])


def _space_of(table: DescriptorTable) -> tuple[list[str], Floats, Space]:
    quantities = space_columns(table.names)
    values = table.values[:, [name in quantities for name in table.names]]
    space = Space.of(values, list(quantities.values()))
    _require_values(table.ligands, np.isnan(values[:, space.scaler.columns]).mean(axis=1))
    return list(quantities), values, space


def _require_values(ligands: list[str], gaps: Floats) -> None:
    """A gap counts as the median, so a ligand with many would pass for an ordinary one."""
    if lacking := [name for name, share in zip(ligands, gaps, strict=True) if share > MAX_GAPS]:
        raise InputError(f"{listing(lacking)}: too many descriptors are empty; complete these rows, or take them out")

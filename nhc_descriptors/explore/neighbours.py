"""Near and far in ligand space: the calls behind ``nhc similar`` and ``nhc diverse``."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import LIBRARY, PathLike, as_list
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.core.text import listing
from nhc_descriptors.explore.candidates import descriptors_of
from nhc_descriptors.ligands.sources import LigandSources
from nhc_descriptors.modelling.models.scaling import MAX_GAPS
from nhc_descriptors.modelling.reading.descriptor_tables import DescriptorTable, read_descriptors
from nhc_descriptors.modelling.reading.names import match, named_ligands
from nhc_descriptors.modelling.space import Space, distances, medoids, space_columns
from nhc_descriptors.study.finished_rows import finished_rows
from nhc_descriptors.study.results import Progress

MAX_DISTANCES = 50_000_000


def similar(
    ligands: LigandSources,
    among: TableSource = LIBRARY,
    *,
    count: int = 5,
    study: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Find each ligand's nearest neighbours in descriptor space.

    Args:
        ligands: A table of descriptors, names in the table ``among``, or any ligands.
        among: The table of descriptors, or the study, to look in. The default is the library.
        count: The number of neighbours for each ligand.
        study: The folder in which ligands that the library lacks are computed.
        jobs: The number of cores to use. The default is all.
        progress: A function that is told the share of the work that is done, the finished ligands and their total.

    Returns:
        A row for each ``ligand`` and ``rank``, with the ``neighbour`` and its ``distance``, which is taken between
        z-scores and has no unit.

    Example:
        >>> nhc.similar("IPr", count=2)["rank"].tolist()
        [1, 2]
    """
    if count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    known = read_descriptors(finished_rows(among))
    names, values, space = _space_of(known)
    items = as_list(ligands)
    found = match([item for item in items if isinstance(item, str)], known.ligands)
    if items and all(isinstance(item, str) and item in found for item in items):
        queries = list(dict.fromkeys(found[item] for item in items))
        own = values[[known.ligands.index(name) for name in queries]]
    else:
        table = descriptors_of(ligands, known.fingerprint, names, study, jobs, progress)
        new = read_descriptors(table, exactly=names, method=known.fingerprint)
        queries, own = new.ligands, new.values
    _require_values(queries, np.isnan(own[:, space.scaler.columns]).mean(axis=1))
    _check_size(len(queries), known)
    rows = [
        (query, rank, known.ligands[other], apart[other])
        for query, apart in zip(queries, distances(space(own), space(values)), strict=True)
        for rank, other in enumerate([n for n in apart.argsort()[: count + 1] if known.ligands[n] != query][:count], 1)
    ]
    return pd.DataFrame(rows, columns=["ligand", "rank", "neighbour", "distance"])


def diverse(count: int, among: TableSource = LIBRARY, *, keep: str | Iterable[str] = ()) -> pd.DataFrame:
    """Choose a set of ligands that stands for a whole table.

    Args:
        count: The size of the set.
        among: The table of descriptors, or the study, to choose from. The default is the library.
        keep: Ligands that must be in the set.

    Returns:
        A row for each chosen ``ligand``, with its ``smiles`` and the number of ligands that it ``stands_for``.

    Example:
        >>> "IPr" in nhc.diverse(4, keep="IPr")["ligand"].tolist()
        True
    """
    table = read_descriptors(finished_rows(among))
    _check_size(len(table.ligands), table)
    _, values, space = _space_of(table)
    fixed = [table.ligands.index(name) for name in named_ligands(keep, table.ligands, "--keep")]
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


def _check_size(count: int, among: DescriptorTable) -> None:
    if (pairs := count * len(among.ligands)) > MAX_DISTANCES:
        raise InputError(
            f"{among.source}: {pairs:,} distances, over the limit of {MAX_DISTANCES:,}; take fewer ligands"
        )


def _space_of(table: DescriptorTable) -> tuple[list[str], Floats, Space]:
    quantities = space_columns(table.names)
    values = table.values[:, [name in quantities for name in table.names]]
    space = Space.of(values, list(quantities.values()))
    _require_values(table.ligands, np.isnan(values[:, space.scaler.columns]).mean(axis=1))
    return list(quantities), values, space


def _require_values(ligands: list[str], gaps: Floats) -> None:
    """A gap counts as the median, so a ligand with many would pass for an ordinary one."""
    if lacking := [name for name, share in zip(ligands, gaps, strict=True) if share > MAX_GAPS]:
        raise InputError(f"{listing(lacking)}: too many descriptors are empty; finish their study, or take them out")

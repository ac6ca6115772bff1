"""Any molecule's outputs as plain records: the call behind ``nhc read``."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ase.data import chemical_symbols

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.core.level import distinct_names
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import AU_TO_DEBYE
from nhc_descriptors.parsers.discovery import Source, find_sources
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.sources import read_source
from nhc_descriptors.parsers.text import optional

_BATCH = 500  # sources; fewer are read sooner than a worker starts
_AS_THEY_ARE = (
    "charge", "multiplicity", "energy", "dispersion_energy", "homo", "lumo", "spin_squared", "dipole", "quadrupole",
    "quadrupole_anisotropy_printed", "charges", "shieldings", "frequencies", "zero_point_energy", "thermochemistry",
    "optimised", "notes",
)  # fmt: skip


class Outputs(NamedTuple):
    """One dictionary for each calculation, and the path and the cause of each output that was refused."""

    records: list[dict[str, Any]]
    refused: list[tuple[str, str]]


def read(paths: PathLike | Iterable[PathLike], *, ibo: bool = True, jobs: int | None = None) -> Outputs:
    """Read any molecule's output files as plain records.

    Args:
        paths: Output files, or folders of them.
        ibo: Whether TURBOMOLE's orbital files give IBO charges.
        jobs: The number of cores to use. The default is all.

    Returns:
        The ``records``, one dictionary for each calculation, and the path and cause of each output that was
        ``refused``. Positions are in Å, shieldings in ppm, frequencies in 1/cm, and the rest in atomic units unless the
        key says otherwise.

    Example:
        >>> [record["program"] for record in nhc.read("my_dft_folders").records]
        ['TURBOMOLE', 'TURBOMOLE']
    """
    given = [*map(Path, as_list(paths))]
    sources = find_sources(given)
    parts = _in_workers(sources, ibo, jobs) if len(sources) > _BATCH and jobs != 1 else [_read_all(sources, ibo)]
    found = Outputs(
        [item for part in parts for item in part.records], [item for part in parts for item in part.refused]
    )
    if not found.records and not found.refused:
        raise InputError(
            f"{', '.join(map(str, given))}: no output of TURBOMOLE, COSMOtherm, Gaussian, ORCA, xtb or CREST"
        )
    names, _ = distinct_names(record.get("level") for record in found.records)
    for record in found.records:
        if "level" in record:
            record["level"] = names[record["level"]]
    return found


def _in_workers(sources: Sequence[Source], ibo: bool, jobs: int | None) -> list[Outputs]:
    from nhc_descriptors.execution.workers import Workers

    return Workers(jobs, math.inf).in_batches(_read_all, sources, _BATCH // 10, ibo)


def _read_all(sources: Sequence[Source], ibo: bool) -> Outputs:
    found = Outputs([], [])
    for reading in map(read_source, sources):
        found.records.extend(
            _plain(_with_ibo(record) if ibo and record.orbital_stamp else record) for record in reading.records
        )
        found.refused.extend((refusal.path, refusal.cause) for refusal in reading.refused if not refusal.stale)
    return found


def _with_ibo(record: Record) -> Record:
    from nhc_descriptors.parsers.turbomole.ibo import NEEDS_PYSCF, can_compute_ibo, ibo_analysis

    notes, charges = [*record.notes], dict(record.charges)
    if not can_compute_ibo():
        notes.append(NEEDS_PYSCF)
    else:
        with optional("ibo charges", notes):
            charges["ibo"] = ibo_analysis(record)[0]
    return replace(record, charges=charges, notes=tuple(notes))


def _plain(record: Record) -> dict[str, Any]:
    fields: dict[str, Any] = {"path": record.path, "program": record.program, "version": record.version}
    fields["level"] = record.level  # it is named once all levels are known
    fields["superseded"] = record.superseded or None
    fields |= {name: getattr(record, name) for name in _AS_THEY_ARE}
    if record.dipole is not None:
        fields["dipole_debye"] = AU_TO_DEBYE * math.hypot(*record.dipole)
    if record.quadrupole is not None:
        fields["quadrupole_anisotropy"] = anisotropy(record.quadrupole)
    fields["bond_orders"] = [[a + 1, b + 1, order] for a, b, order in record.bond_orders]
    if cavity := record.cavity:  # JSON has no infinity
        fields["cosmo"] = vars(cavity) | {
            "dielectric": "infinity" if cavity.dielectric == math.inf else cavity.dielectric
        }
    fields["cosmo_rs"] = record.cosmo_rs and asdict(record.cosmo_rs)
    if geometry := record.geometry:
        fields |= {
            "elements": [chemical_symbols[z] for z in geometry.numbers.tolist()],
            "positions": geometry.positions,
        }
    plain = {name: _as_json(value) for name, value in fields.items()}
    return {name: value for name, value in plain.items() if value is not None and value not in ("", [], {})}


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else np.where(np.isfinite(value), value, None).tolist()  # type: ignore[call-overload]
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    return list(value) if isinstance(value, tuple) else None if value != value else value

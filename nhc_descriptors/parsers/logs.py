"""What Gaussian's and ORCA's logs have in common: several jobs in one file, and results that may be lost one by one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.parsers.record import Record, same_structure
from nhc_descriptors.parsers.text import real

CORRELATED = "it is a correlated or double-hybrid method, and only an SCF's energy is read"
EXCITED = "its geometry or its properties are those of an excited state, which are not read"
GHOST_BASIS = "its ghost atoms carry basis functions, so its energy is not that of the molecule alone"


def with_superseded(records: Sequence[Record], starts: Sequence[Geometry | None]) -> list[Record]:
    """Mark each record from whose geometry a later job optimised on. ``starts`` are the jobs' first geometries."""

    def goes_on(later: Record, start: Geometry | None, record: Record) -> bool:
        return (
            later.optimised
            and (later.charge, later.multiplicity) == (record.charge, record.multiplicity)
            and same_structure(start, record.geometry)
            and not same_structure(later.geometry, record.geometry)
        )

    jobs = list(zip(records, starts, strict=True))
    return [
        replace(record, superseded=any(goes_on(*job, record) for job in jobs[n + 1 :]))
        for n, record in enumerate(records)
    ]


def readable(fields: Iterable[str], count: int | None = None) -> list[float]:
    """Return the fields' numbers, and refuse them all if one has overflowed or if there are not ``count``."""
    try:
        values = [*map(real, fields)]
    except ValueError:
        values = []
    if not values or not np.isfinite(values).all() or count not in (None, len(values)):
        raise OutputError("a field is missing or has overflowed")
    return values


def thermochemistry(energy: float, fields: Sequence[str]) -> dict[str, float]:
    """Return the corrections to ``energy``, from the printed temperature, Gibbs energy and enthalpy."""
    temperature, gibbs, enthalpy = readable(fields, 3)
    return {"temperature": temperature, "gibbs_correction": gibbs - energy, "enthalpy_correction": enthalpy - energy}

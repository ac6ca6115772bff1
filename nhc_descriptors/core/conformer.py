"""A conformer: a geometry with the energy that ranks it."""

from dataclasses import dataclass

from nhc_descriptors.core.geometry import Geometry


@dataclass(frozen=True, eq=False)
class Conformer:
    """``energy`` is in hartree."""

    geometry: Geometry
    energy: float

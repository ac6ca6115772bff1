"""Joining the jobs that share a geometry, whatever their folder, atom order and orientation."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.parsers.record import Cavity, Reading, Record, UnusableOutput
from nhc_descriptors.pipelines.collect.jobs import Identity

_SAME_PLACE = 2e-3  # Å; a geometry survives a trip through an XYZ file of four decimals
# COSMOtherm prints the cavity that it was given. In SI units it keeps fewer digits.
_SAME_AREA, _SAME_VOLUME, _SAME_ENERGY = 0.02, 0.06, 0.01  # Å², Å³, kcal/mol


@dataclass(eq=False)
class Group:
    """Everything that was found about one geometry."""

    geometry: Geometry
    records: list[Record] = field(default_factory=list)
    refused: list[UnusableOutput] = field(default_factory=list)
    cosmo_rs: list[Record] = field(default_factory=list)
    identity: Identity | None = None
    #: The jobs on this complex's NHC alone, as it is bound.
    bound_ligand: "Group | None" = None

    def is_own_state(self, record: Record) -> bool:
        """Whether a record has its species' charge and spin. An output that states neither is a neutral singlet's."""
        own = (self.identity.charge, self.identity.multiplicity) if self.identity else (0, 1)
        return state_of(record) == own

    @property
    def path(self) -> str:
        """The file that messages name for it."""
        return min(self.records, key=lambda record: not record.optimised).path if self.records else self.refused[0].path


def state_of(record: Record) -> tuple[int, int]:
    return record.charge or 0, record.multiplicity or 1


class Groups:
    """Looks a geometry up in constant time, by numbers that no relabelling or turn changes."""

    def __init__(self) -> None:
        self.all: list[Group] = []
        self._cells: dict[tuple[bytes, int], list[tuple[Floats, Group]]] = defaultdict(list)

    def find(self, geometry: Geometry, add: bool = False) -> Group | None:
        signature = _signature(geometry)
        formula, cell = np.sort(geometry.numbers).tobytes(), round(signature.mean() / _SAME_PLACE)
        for neighbour in (cell, cell - 1, cell + 1):
            for known, group in self._cells.get((formula, neighbour), ()):
                if np.abs(known - signature).max() < _SAME_PLACE:
                    return group
        if not add:
            return None
        self.all.append(Group(geometry))
        self._cells[formula, cell].append((signature, self.all[-1]))
        return self.all[-1]


def _signature(geometry: Geometry) -> Floats:
    """Each atom's distance from the centre, and its mean distance from the others, sorted within each element."""
    x, apart = geometry.positions, 1000.0 * geometry.numbers
    measures = (np.linalg.norm(x - x.mean(axis=0), axis=1), cdist(x, x).mean(axis=1))
    return np.concatenate([np.sort(measure + apart) - np.sort(apart) for measure in measures])


def join(reading: Reading) -> tuple[Groups, list[UnusableOutput]]:
    """The groups, and what belongs to none."""
    groups, homeless = Groups(), []
    for record in reading.records:
        if record.superseded:
            homeless.append(
                UnusableOutput(record.path, "a later step of this file optimises its geometry further", stale=True)
            )
        elif record.geometry and record.level and (group := groups.find(record.geometry, add=True)):
            group.records.append(record)
        elif not record.cosmo_rs:
            homeless.append(
                UnusableOutput(record.path, "; ".join(record.notes) or "it states no geometry", stale=not record.notes)
            )
    for refusal in reading.refused:
        if refusal.geometry and not refusal.stale and (group := groups.find(refusal.geometry, add=True)):
            group.refused.append(refusal)
        else:
            homeless.append(refusal)
    return groups, homeless + _add_cosmo_rs(groups, [record for record in reading.records if record.cosmo_rs])


def _add_cosmo_rs(groups: Groups, records: list[Record]) -> list[UnusableOutput]:
    """COSMOtherm prints no geometry, but a cavity's area, volume and energy tell its conformer."""
    cavities = [(each.cavity, group) for group in groups.all for each in group.records if each.cavity]
    cavities = sorted((pair for pair in cavities if pair[0].dielectric == np.inf), key=lambda pair: pair[0].area)
    areas = [cavity.area for cavity, _ in cavities]
    beside = {each.path.removesuffix(".gz"): group for group in groups.all for each in group.records if each.cavity}
    unmatched = []
    for record in records:
        assert record.cosmo_rs
        stated = record.cosmo_rs.properties
        if "area" in stated:
            near = cavities[bisect(areas, stated["area"] - _SAME_AREA) : bisect(areas, stated["area"] + _SAME_AREA)]
            misfit, group = min(((_misfit(c, stated), g) for c, g in near), key=lambda fit: fit[0], default=(2, None))
            group = group if misfit <= 1 else None
        else:  # a table of Henry coefficients has only the name
            group = beside.get(str(Path(record.path).with_name(f"{record.cosmo_rs.name}.cosmo")))
        if group:
            group.cosmo_rs.append(record)
        elif not any(mixture.fraction > 0 for mixture in record.cosmo_rs.mixtures) or _is_no_solvent(record):
            cause = f"its {record.cosmo_rs.name} fits no .cosmo file or conductor job that was read"
            unmatched.append(UnusableOutput(record.path, cause, stale=not _is_no_solvent(record)))
    return unmatched


def _is_no_solvent(record: Record) -> bool:
    """A solute is dilute in some liquid, and is never part of one in which a solvation energy is taken."""
    assert record.cosmo_rs
    mixtures = record.cosmo_rs.mixtures
    return any("gsolv" in each.terms for each in mixtures) and not any(
        each.fraction > 0 and "gsolv" in each.terms for each in mixtures
    )


def _misfit(cavity: Cavity, stated: dict[str, float]) -> float:
    """Return the largest difference, in units of its tolerance.

    Releases of COSMOtherm differ by 2e-5 in their hartree.
    """
    misfits = [abs(cavity.area - stated["area"]) / _SAME_AREA]
    if cavity.volume and "volume" in stated:
        misfits.append(abs(cavity.volume - stated["volume"]) / _SAME_VOLUME)
    if "dielectric_energy" in stated:
        misfits.append(
            abs(HARTREE_TO_KCAL * cavity.corrected_dielectric_energy - stated["dielectric_energy"]) / _SAME_ENERGY
        )
    if "cosmo_energy" in stated:
        total = HARTREE_TO_KCAL * cavity.corrected_energy
        misfits.append(abs(total - stated["cosmo_energy"]) / (20 + 5e-5 * abs(total)))
    return max(misfits)

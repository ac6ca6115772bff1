"""Buried volume and Sterimol of any molecule, frame by frame: the call behind ``nhc sterics``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np
from ase import Atoms

from nhc_descriptors.core.crystals import Crystal
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import frame_of, read_frames
from nhc_descriptors.sterics.atom_names import AtomName, measured_around
from nhc_descriptors.sterics.buried_volume import buried_octants
from nhc_descriptors.sterics.conventions import CONVENTIONS, DBSTEP, require_radii
from nhc_descriptors.sterics.sterimol import sterimol

_LARGEST_RADIUS = 3.5  # Å; an atom further than this from the sphere cannot matter, whatever its radius


class StericRecord(TypedDict):
    """One frame's result: ``vbur`` in %, lengths in Å, frames and atoms counted from 1.

    ``atom`` is the centre's label in a CIF, or else its element and number.
    """

    frame: int
    center: int
    atom: str
    radius: float
    convention: str
    vbur: float
    sterimol_L: NotRequired[float]
    sterimol_B1: NotRequired[float]
    sterimol_B5: NotRequired[float]


def measure_sterics(
    structure: PathLike | Atoms | Sequence[Atoms],
    center: AtomName,
    *,
    exclude: Sequence[AtomName] = (),
    radius: float = 3.5,
    convention: str = "dbstep",
    axis: AtomName | None = None,
    atom_radii: Mapping[str, float] | None = None,
) -> list[StericRecord]:
    """Measure the buried volume around one atom of any molecule, and Sterimol along one of its bonds.

    Atoms are counted from 1 as the file lists them, or named by their element or their label in a CIF. Of a crystal,
    the whole molecule that holds the centre is measured.

    Args:
        structure: A structure file, ASE atoms, or a list of them.
        center: The atom at the sphere's centre.
        exclude: Atoms that do not count.
        radius: The sphere's radius in Å.
        convention: ``dbstep`` (Luchini and Paton) or ``sambvca`` (Falivene et al., Organometallics 2016, 35, 2286).
        axis: The atom that Sterimol's axis points to. It is always measured with DBSTEP's radii.
        atom_radii: Radii in Å by element, which add to or replace the unscaled Bondi radii.

    Returns:
        A dictionary for each frame, with ``vbur`` in % and any Sterimol lengths in Å.

    Example:
        >>> carbon = ase.Atoms("C")
        >>> round(nhc.measure_sterics(carbon, "C", radius=3.4)[0]["vbur"], 1)
        12.5
    """
    rules = CONVENTIONS.get(convention.lower())
    if rules is None:
        raise InputError(f"unknown convention {convention!r}; choose from {', '.join(CONVENTIONS)}")
    if not 0 < radius <= 100:
        raise InputError(f"the radius must be above 0 and at most 100 Å, not {radius}")
    records = []
    for number, frame in enumerate(_frames(structure), start=1):
        try:
            measured = measured_around(frame, center)
            middle, towards = measured.atom(center), None if axis is None else measured.atom(axis)
            left_out = [atom for name in as_list(exclude) for atom in measured.atoms(name)]
        except InputError as error:
            raise InputError(f"frame {number}: {error}") from None
        geometry, site = measured.geometry, measured.sites[middle]
        offsets = geometry.positions - geometry.positions[middle]
        radii = rules.radii(geometry.numbers, atom_radii)
        radii[left_out if rules.counts_centre else [*left_out, middle]] = 0.0
        if np.isnan(radii.sum()):
            radii[np.isnan(radii) & (np.linalg.norm(offsets, axis=1) > radius + rules.scale * _LARGEST_RADIUS)] = 0.0
            require_radii(geometry.numbers, radii)
        vbur = float(buried_octants(offsets, radii, [radius]).sum()) / 8
        record = StericRecord(
            frame=number,
            center=site + 1,
            atom=measured.listed.label(site),
            radius=radius,
            convention=convention.lower(),
            vbur=vbur,
        )
        if towards is not None:
            radii = DBSTEP.radii(geometry.numbers, atom_radii)
            radii[left_out] = 0.0
            if not offsets[towards].any() or not radii.any():
                raise InputError("Sterimol needs an axis atom other than the centre, and an atom that counts")
            widths = sterimol(offsets, require_radii(geometry.numbers, radii), offsets[towards])
            record["sterimol_L"], record["sterimol_B1"], record["sterimol_B5"] = widths
        records.append(record)
    return records


def _frames(structure: PathLike | Atoms | Sequence[Atoms]) -> list[Geometry | Crystal]:
    if isinstance(structure, Atoms):
        return [frame_of(structure)]
    if isinstance(structure, Sequence) and not isinstance(structure, str):
        return [frame_of(atoms) for atoms in structure]
    return read_frames(Path(structure))

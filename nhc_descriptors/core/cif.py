"""Small-molecule CIF files, read with gemmi, and the choice of the major part of a disorder."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints, Mask
from nhc_descriptors.core.crystals import Crystal, overlap
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import MAX_ATOMS

if TYPE_CHECKING:
    import gemmi

_OCCUPANCY_SLACK = 0.011
_RIDING_DISTANCE, _RIDING_SLACK = 0.97, 0.06  # Å; where a refinement puts a hydrogen on its carbon
_Distances = Callable[[Ints, Ints], Floats]
_CLUSTER_WITHIN, _ALTERNATIVE_WITHIN = 1.7, 2.5  # Å, between sites that have no disorder group
_NO_CELL = 1000.0  # Å; the box of a lone molecule that has Cartesian coordinates and no cell


class _Part(NamedTuple):
    occupancy: float
    group: str
    assembly: str

    def completes(self, other: "_Part") -> bool:
        """Say whether two groups are the two parts of one disorder. Negative groups lie on a symmetry element."""
        return (
            "" != self.group != other.group != ""
            and (self.assembly, self.group.startswith("-")) == (other.assembly, other.group.startswith("-"))
            and abs(self.occupancy + other.occupancy - 1) < _OCCUPANCY_SLACK
        )


def cif_crystals(text: str, path: Path) -> list[Crystal]:
    """Return a crystal for each data block that lists atoms."""
    import gemmi

    try:
        # Journals' files often repeat a tag or a block's name, which gemmi's checks would refuse.
        blocks = [block for block in gemmi.cif.read_string(text, check_level=0) if _column(block, "label")]
        return [_crystal(block) for block in blocks]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RuntimeError, IndexError) as error:
        cause = re.sub(r"^(?:string|data):(\d+)\S*", r"line \1:", str(error))
        raise InputError(f"{path}: not a readable CIF ({cause})") from None


def _column(block: "gemmi.cif.Block", name: str) -> list[str]:
    """Return a column of the list of atoms, with an empty text for each unknown value."""
    values = block.find_values(f"_atom_site_{name}")
    return [values.str(n) for n in range(len(values))]


def _crystal(block: "gemmi.cif.Block") -> Crystal:
    import gemmi

    structure = gemmi.make_small_structure_from_block(block)
    sites = list(structure.sites)
    if len(sites) > MAX_ATOMS:
        raise InputError(f"more than the limit of {MAX_ATOMS} atoms")
    cell, fractions = _cell_and_fractions(block, structure.cell)
    labels, blank = [site.label for site in sites], [""] * len(sites)
    numbers = _elements(block, sites)
    occupancies = np.nan_to_num([site.occ for site in sites], nan=1.0)
    is_real = (occupancies > 0) & (np.array(_column(block, "calc_flag") or blank) != "dum")
    # Q marks a peak of the difference map, and Cg or Cnt the centre of a ring.
    is_real &= [number > 0 or not re.match("Q|C[gn]", label) for number, label in zip(numbers, labels, strict=True)]
    is_real &= np.isfinite(fractions).all(axis=1) | (numbers > 1)
    for site in np.flatnonzero(is_real).tolist():
        if not numbers[site] or not (np.abs(fractions[site]) < 1e4).all():
            raise InputError(f"the site {labels[site]!r} has no {'coordinates' if numbers[site] else 'known element'}")
    groups, assemblies = (_column(block, f"disorder_{name}") or blank for name in ("group", "assembly"))
    groups = ["" if group == "0" else group for group in groups]
    distances = functools.partial(_distances, fractions, cell)
    halves = is_real & (np.abs(occupancies - 0.5) < _OCCUPANCY_SLACK) & (np.array(groups) == "")
    for site, group in _groups_by_label(np.flatnonzero(halves), labels, numbers, distances).items():
        groups[site] = group
    present = _major_sites(is_real, numbers, distances, occupancies, groups, assemblies)
    if not present.any():
        raise InputError("holds no atoms")
    partial = occupancies < 0.5 + _OCCUPANCY_SLACK
    astride = np.array([group.startswith("-") for group in groups])
    return Crystal(
        block.name, cell, _operations(structure, cell), labels, numbers, fractions, present, partial, astride
    )


def _cell_and_fractions(block: "gemmi.cif.Block", unit_cell: "gemmi.UnitCell") -> tuple[Floats, Floats]:
    import gemmi

    cell = np.array(unit_cell.orth.mat.tolist()).T if unit_cell.is_crystal() else _NO_CELL * np.eye(3)
    is_fractional = bool(_column(block, "fract_x"))
    if (is_fractional and not unit_cell.is_crystal()) or not 0 < np.linalg.det(np.nan_to_num(cell)) < np.inf:
        raise InputError("the cell's lengths and angles are missing or impossible")
    columns = [_column(block, f"{'fract' if is_fractional else 'Cartn'}_{axis}") for axis in "xyz"]
    if any(len(column) != len(_column(block, "label")) for column in columns):
        raise InputError("the list of atoms has no coordinates")
    values = np.array([[*map(gemmi.cif.as_number, column)] for column in columns]).T
    return cell, values if is_fractional else values @ np.linalg.inv(cell)


def _elements(block: "gemmi.cif.Block", sites: list["gemmi.SmallStructure.Site"]) -> Ints:
    """Without a column of elements, the formula decides whether the label ``HO1`` is holmium or hydrogen."""
    import gemmi

    formula = re.findall("[A-Z][a-z]?", block.find_value("_chemical_formula_sum") or "")
    by_label = not any(_column(block, "type_symbol"))
    elements = [
        gemmi.Element(site.label[0])
        if by_label and site.element.name not in formula and site.label[:1] in formula and not site.label[1:2].islower()
        else site.element
        for site in sites
    ]
    return np.array([element.atomic_number for element in elements], dtype=np.int64)


def _operations(structure: "gemmi.SmallStructure", cell: Floats) -> Floats:
    import gemmi

    if structure.symops:
        operations = [gemmi.Op("x,y,z"), *map(gemmi.Op, structure.symops)]
    elif structure.spacegroup:
        operations = list(structure.spacegroup.operations())
    elif structure.spacegroup_hm or structure.spacegroup_hall or structure.spacegroup_number > 1:
        raise InputError("its space group is not understood; add the list of symmetry operations")
    else:
        operations = [gemmi.Op("x,y,z")]
    distinct = {each.wrap().triplet(): each for each in operations}
    for name, operation in distinct.items():
        turn = np.linalg.inv(cell) @ np.array(operation.float_seitz())[:3, :3].T @ cell
        if not np.allclose(turn @ turn.T, np.eye(3), atol=0.05):
            raise InputError(f"the symmetry operation {name} does not fit the cell")
    return np.array([operation.float_seitz() for operation in distinct.values()])


def _distances(fractions: Floats, cell: Floats, first: Ints, second: Ints) -> Floats:
    """Return the distances in Å between two sets of sites, wherever the file has put them among the cells."""
    offsets = fractions[first][:, None] - fractions[second]
    return np.linalg.norm((offsets - np.rint(offsets)) @ cell, axis=2)


def _groups_by_label(halves: Ints, labels: list[str], numbers: Ints, distances: _Distances) -> dict[int, str]:
    """Older files mark the halves of a disorder by their labels alone: ``C14`` and ``C14B``, or ``S1`` and ``S1'``."""
    twins: dict[str, list[int]] = {}
    for site in halves[numbers[halves] > 1].tolist():
        twins.setdefault(re.sub(r"(?<=\d)\D+$", "", labels[site]), []).append(site)
    pairs = [pair for pair in twins.values() if len(pair) == 2]
    groups = {site: str(n) for pair in pairs for n, site in enumerate(sorted(pair, key=labels.__getitem__), start=1)}
    carriers, hydrogens = np.array(list(groups), dtype=np.int64), halves[numbers[halves] == 1]
    for hydrogen, lengths in zip(hydrogens.tolist(), distances(hydrogens, carriers), strict=True):
        if groups and (errors := np.abs(lengths - _RIDING_DISTANCE)).min() < _RIDING_SLACK:
            groups[hydrogen] = groups[carriers[errors.argmin()]]
    return groups


def _major_sites(
    is_real: Mask, numbers: Ints, distances: _Distances, occupancies: Floats, groups: list[str], assemblies: list[str]
) -> Mask:
    """Keep the parts of the structure from the most occupied down, unless they are alternatives to a kept part.

    A part is the sites of one assembly, group and occupancy. The group alone is not enough, since files use the groups
    1 and 2 for each of several disorders, and either may be the major one. An alternative overlaps a kept part, or
    has just the occupancy that a kept part lacks.
    """
    parts: dict[_Part, list[int]] = {}
    kept = is_real & (occupancies > 0.5 + _OCCUPANCY_SLACK) & (np.array(groups) == "")
    for site in np.flatnonzero(is_real & ~kept).tolist():
        parts.setdefault(_Part(round(float(occupancies[site]), 3), groups[site], assemblies[site]), []).append(site)
    unpaired: list[_Part] = []
    for part in sorted(parts, key=lambda part: (-part.occupancy, part.group)):
        for sites in [np.array(parts[part])] if part.group else _clusters(np.array(parts[part]), distances):
            # Files that give no occupancies have only the groups to tell the parts apart.
            rivals = np.flatnonzero(kept & ((occupancies < 1) | ~np.isin(groups, ["", part.group])))
            lengths = distances(sites, rivals)
            is_minor = (
                overlap(numbers[sites], numbers[rivals], lengths) and not 0.5 + _OCCUPANCY_SLACK < part.occupancy < 1
            )
            if partner := next(filter(part.completes, unpaired), None):
                unpaired.remove(partner)
            elif not part.group and part.occupancy < 0.5 - _OCCUPANCY_SLACK:
                # Older files also give an atom on a symmetry element a fraction, so the major part must be near.
                completing = np.abs(occupancies[rivals] + part.occupancy - 1) < _OCCUPANCY_SLACK
                is_minor |= bool((lengths[:, completing] < _ALTERNATIVE_WITHIN).any())
            if not (is_minor or partner):
                kept[sites] = True
                unpaired.append(part)
    return kept


def _clusters(sites: Ints, distances: _Distances) -> list[Ints]:
    from scipy.sparse.csgraph import connected_components

    count, cluster_of = connected_components(distances(sites, sites) < _CLUSTER_WITHIN)
    return [sites[cluster_of == n] for n in range(count)]

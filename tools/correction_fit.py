"""Fitting a correction's strengths to energies and gradients, by ridge regression."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from reference_data import Point
from scipy.linalg import solve_triangular

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import StructureError
from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.engines.correction import Terms
from nhc_descriptors.optimisation.internals import Skeleton

#: How large each kind of term is expected to be, in kcal/mol. The ridge pulls it to zero on this scale.
SCALES = {"bond": 30.0, "angle": 20.0, "straight": 20.0, "torsion": 2.0, "close": 20.0, "touching": 0.5, "wide": 0.25}
SOFTEST = 1e-3  # hartree/bohr²; without it, the DFT grid's noise along the softest motions would rule the fit
_HEAT, _LONGEST_SHAKE = 1e-3, 0.8  # kT in hartree; bohr or radians
_FOLDS = 8
_HEADER = """\
# {title}
# tools/fit_corrections.py writes this file. Each number is a strength in kcal/mol, which multiplies:
#   bond             the bond's length in Å, so a negative one lengthens the bond
#   angle, straight  the angle's cosine, so a positive one opens the angle
#   torsion          the cosine of twice the torsion between flat atoms, and else of three times it
#   close, touching and wide: a smooth step that falls from 1 to 0 with the distance, so a positive one repels
# A digit after an element counts its neighbours, (M) marks an atom on a metal, and X is a halogen. Terms add up, so a
# bond or an angle has one for its elements and others for its finer types.
"""


@dataclass(frozen=True, eq=False)
class Sample:
    """What a method misses at one point: the energy in kcal/mol and the weighted forces, with the terms for each."""

    point: Point
    names: list[str]
    energy: float
    values: Floats
    forces: Floats
    slopes: Floats
    weight: float = 1.0
    counts_energy: bool = True

    def without(self, kind: str) -> Sample:
        kept = [n for n, name in enumerate(self.names) if name.split()[0] != kind]
        return replace(self, names=[self.names[n] for n in kept], values=self.values[kept], slopes=self.slopes[kept])


def model_hessian(point: Point) -> Floats:
    rows = point.x.reshape(-1, 3)
    internals = Skeleton(point.geometry.numbers, point.structure.bonds, rows).with_contacts(rows)
    wilson = np.transpose([*map(internals.at(point.x).internal_step, np.eye(rows.size))])
    return (internals.stiffness * wilson.T) @ wilson


def sample(point: Point, energy: float, gradient: Floats) -> Sample:
    """The forces are weighted so that their square is the energy that they would release in a relaxation."""
    x, terms = point.x, Terms(point.geometry, point.structure.bonds)
    values, slopes = terms.each(x)
    missing = HARTREE_TO_KCAL * (point.energy - energy)
    if point.gradient is None:
        return Sample(point, terms.names.tolist(), missing, values, np.zeros(0), slopes[:, :0])
    root = np.linalg.cholesky(2 * HARTREE_TO_KCAL * (model_hessian(point) + SOFTEST * np.eye(len(x))))
    forces = solve_triangular(root, HARTREE_TO_KCAL * (point.gradient - gradient), lower=True)
    return Sample(point, terms.names.tolist(), missing, values, forces, solve_triangular(root, slopes.T, lower=True).T)


def shaken(point: Point, rng: np.random.Generator) -> Point:
    """Return the point as heat would move it. A fit to minima alone would flatten the surface."""
    x = point.geometry.positions / BOHR
    internals = Skeleton(point.geometry.numbers, point.structure.bonds, x).with_contacts(x)
    tangent, step = internals.at(x.ravel()), np.zeros(len(internals.terms))
    root = np.linalg.cholesky(model_hessian(point))
    while True:
        motion = solve_triangular(root, rng.normal(scale=_HEAT**0.5, size=x.size), lower=True, trans="T")
        step[internals.shaping] = tangent.internal_step(motion)[internals.shaping]
        moved = tangent.follow(step * min(1.0, _LONGEST_SHAKE / np.abs(step).max()))
        new = replace(point, geometry=point.geometry.moved_to(BOHR * moved.reshape(-1, 3)))
        with suppress(StructureError):  # a clash
            if np.array_equal(new.structure.bonds, point.structure.bonds):
                return new


def fitted(samples: Sequence[Sample], energy_weight: float) -> dict[str, float]:
    """Energies count only within a species, and their large errors count less, as in Huber's regression.

    ``energy_weight``, per kcal/mol, sets their squared errors against the energy that the forces' errors would release.
    """
    names = sorted({name for each in samples for name in each.names})
    place = {name: n for n, name in enumerate(names)}
    normal, right = np.diag([SCALES[name.split()[0]] ** -2.0 for name in names]), np.zeros(len(names))
    table = np.zeros((len(samples), len(names) + 1))
    for row, each in zip(table, samples, strict=True):
        own = [place[name] for name in each.names]
        weight = each.weight / max(1.0, each.forces @ each.forces / (0.25 * len(each.point.geometry)))
        normal[np.ix_(own, own)] += weight * each.slopes @ each.slopes.T
        right[own] += weight * each.slopes @ each.forces
        row[own], row[-1] = each.values, each.energy
    weights = stated = np.array([each.weight * each.counts_energy for each in samples])
    groups = ensembles([each.point for each in samples])
    for _ in range(6):
        for group in groups:
            table[group] -= np.average(table[group], axis=0, weights=weights[group])
        weighted = energy_weight * weights * table[:, :-1].T
        strengths = np.linalg.solve(normal + weighted @ table[:, :-1], right + weighted @ table[:, -1])
        weights = stated / np.maximum(1.0, np.abs(table @ [*strengths, -1]))
    return dict(zip(names, strengths.tolist(), strict=True))


def cross_validated(samples: Sequence[Sample], energy_weight: float) -> tuple[Floats, Floats]:
    """Each sample's errors in the energy and by the forces, in kcal/mol, from a fit without its ligand."""
    ligands, errors = list(dict.fromkeys(each.point.ligand for each in samples)), np.zeros((len(samples), 2))
    for left_out in (ligands[first::_FOLDS] for first in range(_FOLDS)):
        strengths = fitted([each for each in samples if each.point.ligand not in left_out], energy_weight)
        for row, each in zip(errors, samples, strict=True):
            if each.point.ligand in left_out:
                own = np.array([strengths.get(name, 0.0) for name in each.names])
                row[:] = own @ each.values - each.energy, np.sum((own @ each.slopes - each.forces) ** 2)
    return errors[:, 0], errors[:, 1]


def ensembles(points: Sequence[Point]) -> list[list[int]]:
    """The indices of each ligand's points in each species, the lowest first."""
    groups = defaultdict(list)
    for n in sorted(range(len(points)), key=lambda n: points[n].energy):
        groups[points[n].ligand, points[n].species].append(n)
    return list(groups.values())


def relative_errors(points: Sequence[Point], errors: Floats) -> dict[str, list[float]]:
    """By species, the size of the error in each conformer's energy above the one that the reference has lowest."""
    found = defaultdict(list)
    for lowest, *others in ensembles(points):
        found[points[lowest].species] += np.abs(errors[others] - errors[lowest]).tolist()
    return dict(sorted(found.items()))


def as_toml(strengths: dict[str, float], title: str) -> str:
    lines = [_HEADER.format(title=title)]
    for kind in SCALES:
        own = {name.partition(" ")[2]: value for name, value in strengths.items() if name.split()[0] == kind}
        lines += [f"[{kind}]", *(f'"{atoms}" = {value:.4f}' for atoms, value in own.items() if round(value, 4)), ""]
    return "\n".join(lines)

"""Thinning an ensemble: the energy window, duplicates, and representatives."""

import warnings
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.cluster.vq import kmeans2

from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.structures.perception import perceive_each
from nhc_descriptors.structures.species import Species

_VARIANCE_KEPT = 0.9
_STARTS = 10
_LOWEST_SHARE = 0.35
_ALIKE = 0.6  # Å; the fragment pushes one shape of the NHC about by less
_TWIN_ENERGY = 0.5 / HARTREE_TO_KCAL  # further apart, conformers are not even compared


def low_and_distinct(conformers: Sequence[Conformer], species: Species, window: float) -> list[Conformer]:
    """The lowest of each set of duplicates, within ``window`` kcal/mol of the lowest, in order of energy."""
    lowest = min((conformer.energy for conformer in conformers), default=0.0)
    low = [conformer for conformer in conformers if conformer.energy <= lowest + window / HARTREE_TO_KCAL]
    return [low[n] for n in distinct([conformer.energy for conformer in low], shapes_of(low, species))]


def distinct(energies: Sequence[float], shapes: Sequence[Floats]) -> list[int]:
    """The index of the lowest of each set of duplicates, in order of energy."""
    kept: list[int] = []
    known, first = np.empty((len(shapes), len(shapes[0]) if shapes else 0)), 0
    for n in sorted(range(len(energies)), key=energies.__getitem__):
        while first < len(kept) and energies[n] - energies[kept[first]] >= _TWIN_ENERGY:
            first += 1
        if twin(shapes[n], known[first : len(kept)]) is None:
            known[len(kept)] = shapes[n]
            kept.append(n)
    return kept


def unlike(geometries: Sequence[Geometry], species: Species) -> list[Geometry]:
    """The first of each set of duplicates, where no energies are known."""
    shapes = shapes_of([Conformer(geometry, 0.0) for geometry in geometries], species)
    return [geometries[n] for n in distinct([0.0] * len(shapes), shapes)]


def shapes_of(conformers: Sequence[Conformer], species: Species, ligand_only: bool = False) -> list[Floats]:
    """The conformers may be in different atom orders."""
    measure = cache(lambda structure: Shapes(structure, ligand_only))
    found = perceive_each((conformer.geometry for conformer in conformers), species)
    return [measure(structure).of(geometry.positions) for structure, geometry in found]


def representatives(conformers: Sequence[Conformer], species: Species, count: int, lowest: int) -> list[Conformer]:
    """At most ``count`` of the conformers, which are in order of energy.

    They are the ``lowest`` first ones, and the lowest member of each k-means cluster after PCA.
    """
    if len(conformers) <= count:
        return list(conformers)
    shapes = np.array(shapes_of(conformers, species))
    centred = shapes - shapes.mean(axis=0)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(centred @ centred.T))
    components = 1 + np.searchsorted(np.cumsum(variances) / variances.sum(), _VARIANCE_KEPT)
    scores = axes[:, :components] * np.sqrt(variances[:components])
    # The lowest conformers may share clusters, so take the most clusters that leave room for them.
    for clusters in range(count, 0, -1):
        chosen = set(range(lowest)) | set(np.unique(_cluster(scores, clusters), return_index=True)[1].tolist())
        if len(chosen) <= count:
            return [conformers[n] for n in sorted(chosen)]
    return list(conformers[:count])


def candidates(conformers: Sequence[Conformer], species: Species, count: int) -> list[Conformer]:
    """At most ``count`` of a search's conformers, which are in order of energy.

    After the lowest few come the lowest of each further shape of the NHC, since many differ only in how the DMS is
    turned. Any seed finds these low ones, whereas clusters would follow the high ones that it happened to meet.
    """
    if len(conformers) <= count:
        return list(conformers)
    known: list[Floats] = []
    chosen = set(range(max(1, round(_LOWEST_SHARE * count))))
    for n, shape in enumerate(shapes_of(conformers, species, ligand_only=True)):
        if len(chosen) < count and twin(shape, known, _ALIKE) is None:
            known.append(shape)
            chosen.add(n)
    chosen.update([n for n in range(len(conformers)) if n not in chosen][: count - len(chosen)])
    return [conformers[n] for n in sorted(chosen)]


def _cluster(scores: Floats, clusters: int) -> Ints:
    rng = np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster only means one representative fewer
        fits = [kmeans2(scores, clusters, minit="++", rng=rng) for _ in range(_STARTS)]
    return min(fits, key=lambda fit: np.sum((scores - fit[0][fit[1]]) ** 2))[1].astype(np.int64)

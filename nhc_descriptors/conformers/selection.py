"""Thinning an ensemble: the energy window, duplicates, and representatives.

The conformers of one ensemble share their atom order.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import kmeans2

from nhc_descriptors.conformers.shapes import Shapes, twin
from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.structures.perception import perceive

_VARIANCE_KEPT = 0.9
_STARTS = 10
_TWIN_ENERGY = 0.5 / HARTREE_TO_KCAL  # further apart, conformers are not even compared


def low_and_distinct(conformers: Sequence[Conformer], window: float) -> list[Conformer]:
    """The lowest of each set of duplicates, within ``window`` kcal/mol of the lowest, in order of energy."""
    if not conformers:
        return []
    ordered = sorted(conformers, key=lambda conformer: conformer.energy)
    shapes_of = Shapes(perceive(ordered[0].geometry))
    kept: list[tuple[Conformer, Floats]] = []
    for conformer in ordered:
        if conformer.energy > ordered[0].energy + window / HARTREE_TO_KCAL:
            break
        shape = shapes_of.of(conformer.geometry.positions)
        if twin(shape, [known for other, known in kept if conformer.energy - other.energy < _TWIN_ENERGY]) is None:
            kept.append((conformer, shape))
    return [conformer for conformer, _ in kept]


def representatives(conformers: Sequence[Conformer], count: int, lowest: int) -> list[Conformer]:
    """At most ``count`` of the conformers, which are in order of energy.

    They are the ``lowest`` first ones, and the lowest member of each k-means cluster after PCA.
    """
    if len(conformers) <= count:
        return list(conformers)
    shapes_of = Shapes(perceive(conformers[0].geometry))
    shapes = np.array([shapes_of.of(conformer.geometry.positions) for conformer in conformers])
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


def _cluster(scores: Floats, clusters: int) -> Ints:
    rng = np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster only means one representative fewer
        fits = [kmeans2(scores, clusters, minit="++", rng=rng) for _ in range(_STARTS)]
    return min(fits, key=lambda fit: np.sum((scores - fit[0][fit[1]]) ** 2))[1].astype(np.int64)

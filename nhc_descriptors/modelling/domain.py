"""Whether a ligand is like those that a model was fitted to."""

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints, Mask
from nhc_descriptors.modelling.models.scaling import squared_distances

_MARGIN = 0.1  # of a descriptor's range
_MOST_OUTSIDE = 0.25  # of a model's reliance


def out_of_domain(training: Floats, new: Floats, reliance: Floats) -> tuple[Mask, Ints]:
    """Which rows of z-scores are out of the domain, and each one's nearest training ligand.

    A ligand is out if much of what the model relies on lies beyond the training range, or if it is further from every
    training ligand than any of those is from its own nearest.
    """
    used = np.flatnonzero(reliance)
    training, new, weights = training[:, used], new[:, used], reliance[used]
    margin = _MARGIN * np.ptp(training, axis=0)
    outside = (new < training.min(axis=0) - margin) | (new > training.max(axis=0) + margin)
    training, new = training * np.sqrt(weights), new * np.sqrt(weights)
    among = squared_distances(training, training)
    np.fill_diagonal(among, np.inf)
    distances = squared_distances(new, training)
    far = distances.min(axis=1) > among.min(axis=1).max() + 1e-9
    return far | (outside @ weights > _MOST_OUTSIDE), distances.argmin(axis=1)

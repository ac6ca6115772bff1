"""Guesses that use no descriptors."""

import math

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.modelling.models.scaling import medians

BASELINES = ("mean", "median")


def baselines(y: Floats) -> dict[str, tuple[Floats, Floats]]:
    """Each condition's mean and median, with their leave-one-out predictions."""
    count = np.isfinite(y).sum(axis=0)
    ordered, ranks = np.sort(y, axis=0), np.argsort(np.argsort(y, axis=0), axis=0)

    def middle(places: Floats) -> Floats:
        return np.take_along_axis(ordered, np.atleast_2d(places), axis=0)

    others = [middle(place + (ranks <= place)) for place in ((count - 2) // 2, (count - 1) // 2)]
    return {
        "mean": (np.nansum(y, axis=0) / count, (np.nansum(y, axis=0) - y) / (count - 1)),
        "median": (
            medians(y),
            np.where(np.isnan(y), np.nan, (others[0] + others[1]) / 2),
        ),
    }


def blended_baseline(y: Floats) -> tuple[Floats, Floats]:
    """Between mean and median, by how surely the median has the smaller leave-one-out error."""
    (mean, mean_out), (median, median_out) = baselines(y).values()
    gains = np.nansum(np.abs(y - mean_out) - np.abs(y - median_out), axis=1)
    share = (1 + math.erf(gains.mean() / gains.std() * math.sqrt(len(y) / 2))) / 2 if gains.std() else 1.0
    return mean + share * (median - mean), mean_out + share * (median_out - mean_out)

"""Prediction intervals from the errors of nested validation."""

import math

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError

LEVEL = 0.9


def half_width(errors: Floats, level: float = LEVEL) -> float:
    """A new error is as likely to take any rank among the n known ones, so take the one of rank (n + 1) * level.

    Where there are too few for that, assume that they are Gaussian.
    """
    if not 0 < level < 1:
        raise InputError(f"the intervals' level must lie between 0 and 1, such as 0.9, not {level:g}")
    sizes = np.sort(np.abs(errors[np.isfinite(errors)]))
    rank = math.ceil((len(sizes) + 1) * level - 1e-9)
    if rank <= len(sizes):
        return float(sizes[max(rank, 1) - 1])
    from scipy.special import stdtrit

    return max(float(sizes[-1]), float(stdtrit(len(sizes), (1 + level) / 2) * np.sqrt(np.mean(sizes**2))))

"""One representative for each group of correlated descriptors."""

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints

_BLOCK = 256


def representatives(z: Floats, threshold: float) -> Ints:
    """For each column of z-scores, the kept column that stands for it.

    Columns are taken in order, and one is kept unless its |r| with a kept one exceeds the threshold.
    """
    unit = np.ascontiguousarray(z.T) / np.sqrt(len(z))
    stands_for = np.arange(len(unit))
    kept = np.empty(0, dtype=np.int64)
    for start in range(0, len(unit), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(unit)))
        if len(kept):
            r = np.abs(unit[block] @ unit[kept].T)
            covered = r.max(axis=1) > threshold
            stands_for[block[covered]] = kept[r[covered].argmax(axis=1)]
            block = block[~covered]
        close = np.triu(np.abs(unit[block] @ unit[block].T) > threshold, 1)
        free = np.ones(len(block), dtype=bool)
        for n in np.flatnonzero(close.any(axis=1)):
            if free[n]:
                stands_for[block[close[n] & free]] = block[n]
                free &= ~close[n]
        kept = np.concatenate([kept, block[free]])
    return stands_for

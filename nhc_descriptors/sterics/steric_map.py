"""SambVca's steric map: the ligand's surface as the metal sees it."""

import numpy as np

from nhc_descriptors.core.arrays import Floats

SPHERE = 3.5  # Å


def steric_map(offsets: Floats, radii: Floats, points: int) -> Floats:
    """The greatest buried z above each (y, x) of a square grid across the sphere, or NaN.

    ``offsets`` are the atoms' positions from the sphere's centre, with the ligand towards negative z.
    """
    near = (radii > 0) & (np.linalg.norm(offsets, axis=1) < SPHERE + radii)
    (x, y, z), radii = offsets[near].T[:, :, None, None], radii[near, None, None]
    across = np.linspace(-SPHERE, SPHERE, points)
    with np.errstate(invalid="ignore"):
        ceiling = np.sqrt(SPHERE**2 - across**2 - across[:, None] ** 2)
        half = np.sqrt(radii**2 - (across - x) ** 2 - (across[:, None] - y) ** 2)
    inside = (z - half < ceiling) & (z + half > -ceiling)
    heights = np.where(inside, z + half, -np.inf).max(axis=0, initial=-np.inf)
    return np.where(heights > -np.inf, np.minimum(heights, ceiling), np.nan)

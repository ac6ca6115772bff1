"""SambVca's steric map: the ligand's surface as the metal sees it."""

import numpy as np

from nhc_descriptors.core.arrays import Floats

SPHERE = 3.5  # Å


def steric_map(offsets: Floats, radii: Floats, points: int) -> Floats:
    """The greatest buried z above each (y, x) of a square grid across the sphere, or NaN.

    ``offsets`` are the atoms' positions from the sphere's centre, with the ligand towards negative z.
    """
    near = (radii > 0) & (np.linalg.norm(offsets, axis=1) < SPHERE + radii)
    across = np.linspace(-SPHERE, SPHERE, points, dtype=np.float32)
    room = SPHERE**2 - across**2 - across[:, None] ** 2
    ceiling, heights = np.sqrt(room.clip(0)), np.full((points, points), -np.inf, np.float32)
    for (x, y, z), radius in zip(offsets[near].tolist(), radii[near].tolist(), strict=True):
        rows, columns = (slice(*across.searchsorted([at - radius, at + radius])) for at in (y, x))
        depth = radius**2 - (across[columns] - x) ** 2 - (across[rows, None] - y) ** 2
        half, own = np.sqrt(np.abs(depth)), heights[rows, columns]
        np.maximum(own, z + half, out=own, where=(depth >= 0) & (abs(z) - half < ceiling[rows, columns]))
    return np.where((heights > -np.inf) & (room >= 0), np.minimum(heights, ceiling), np.nan).astype(np.float64)

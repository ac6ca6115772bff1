"""The two measures of likeness between ligands that the Gaussian process mixes. Stored models depend on them."""

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.modelling.models.scaling import squared_distances

_CLIP = 4.0  # standard deviations, so that one wild value does not rule a prediction
_STEPS = np.array([-1, -0.5, 0, 0.5, 1])[:, None, None]
_STEEPNESS = 4.0


def _shapes(z: Floats) -> list[Floats]:
    """The curves that one descriptor may give, by curve, ligand and descriptor: a line, and a line with steps."""
    curves = np.empty((1 + len(_STEPS), *z.shape))
    curves[0], steps = z, curves[1:]
    # Each step is a hyperbolic tangent. All follow from one exponential, which takes a quarter of the time.
    np.multiply(np.exp(2 * _STEEPNESS * z), np.exp(-2 * _STEEPNESS * _STEPS), out=steps)
    steps += 1
    np.divide(-2, steps, out=steps)
    steps += 1
    return [z[None], curves]


class Kernels:
    """Likeness to the training ligands. Each kernel gives those a variance of one."""

    def __init__(self, z: Floats) -> None:
        self._z = np.clip(z, -_CLIP, _CLIP)
        shapes = _shapes(self._z)
        self._scales = [np.sqrt(shape.var(axis=1, ddof=1).sum(axis=0)) for shape in shapes]
        self.shapes = [shape / scale for shape, scale in zip(shapes, self._scales, strict=True)]
        self._overall_scale = (1 - self._bell(self._z).mean()) * len(z) / (len(z) - 1)

    def overall(self, z: Floats) -> Floats:
        """A Gaussian of the distance over all descriptors."""
        return self._bell(np.clip(z, -_CLIP, _CLIP)) / self._overall_scale

    def weighted(self, z: Floats, weights: Floats) -> Floats:
        """The sum of single descriptors' kernels. ``weights`` has a row for each shape, and adds up to one."""
        used = np.flatnonzero(weights.any(axis=0))
        parts = zip(
            _shapes(np.clip(z.take(used, axis=1), -_CLIP, _CLIP)), self.shapes, self._scales, weights, strict=True
        )
        kernel = np.zeros((len(z), len(self._z)))
        for new, known, scale, weight in parts:
            for own, theirs in zip(new, known, strict=True):
                kernel += (own * (weight / scale)[used]) @ theirs.take(used, axis=1).T
        return kernel

    def _bell(self, z: Floats) -> Floats:
        return np.exp(-squared_distances(z, self._z) / (2 * z.shape[1]))

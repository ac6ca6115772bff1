"""A Yeo-Johnson transform of the response towards a standard Gaussian."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nhc_descriptors.core.arrays import Floats

# Only between 0 and 2 does the transform cover all real numbers, so that every prediction has an inverse.
_POWERS = np.linspace(0, 2, 101)


def _bent(z: Floats, power: Floats | float, inverse: bool = False) -> Floats:
    exponent = np.maximum(np.where(z >= 0, power, 2 - power), 1e-12)
    if inverse:
        return np.sign(z) * np.expm1(np.minimum(np.log1p(exponent * np.abs(z)) / exponent, 50))
    return np.sign(z) * np.expm1(exponent * np.log1p(np.abs(z))) / exponent


@dataclass(frozen=True)
class Transform:
    """Standardise, bend by ``power``, and standardise again. A power of 1 does not bend."""

    mean: float = 0.0
    deviation: float = 1.0
    power: float = 1.0
    bent_mean: float = 0.0
    bent_deviation: float = 1.0

    @classmethod
    def of(cls, y: Floats, bend: bool = True) -> Self:
        """The power with the greatest likelihood. Gaps are passed over."""
        y = y[np.isfinite(y)]
        if not np.ptp(y):
            return cls(float(y[0]))
        mean, deviation = float(y.mean()), float(y.std())
        z = (y - mean) / deviation
        powers = _POWERS if bend else np.ones(1)
        bent = _bent(z, powers[:, None])
        spread = bent.std(axis=1)
        best = np.argmax((powers - 1) * np.mean(np.sign(z) * np.log1p(np.abs(z))) - np.log(spread))
        return cls(mean, deviation, float(powers[best]), float(bent[best].mean()), float(spread[best]))

    def __call__(self, y: Floats) -> Floats:
        return (_bent((y - self.mean) / self.deviation, self.power) - self.bent_mean) / self.bent_deviation

    def inverse(self, t: Floats) -> Floats:
        return self.mean + self.deviation * _bent(self.bent_mean + self.bent_deviation * t, self.power, inverse=True)


def transformed(y: Floats, bend: bool) -> tuple[list[Transform], Floats]:
    """Each condition's transform, and the responses on those scales."""
    transforms = [Transform.of(column, bend) for column in y.T]
    return transforms, np.column_stack([transform(column) for transform, column in zip(transforms, y.T, strict=True)])

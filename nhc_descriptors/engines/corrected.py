"""An engine plus a correction that is fitted to TPSS-D3, which is an engine too."""

from dataclasses import dataclass, replace
from typing import Self

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.engines.engine import Engine, Surface
from nhc_descriptors.engines.gfn1.engine import Gfn1


@dataclass(frozen=True)
class Corrected(Engine):
    """The correction's strengths are in the file of ``templates/levels`` that is named after the level."""

    plain: Engine

    ranking_margin = 3.0

    @classmethod
    def of(cls, plain: Engine) -> Self:
        return cls(replace(plain.level, correction="corrected"), plain)

    @property
    def programs(self) -> tuple[str, ...]:
        return self.plain.programs

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        from nhc_descriptors.engines.classical import ClassicalSurface
        from nhc_descriptors.engines.correction import Terms, fitted_strengths

        plain = self.plain.surface(molecule, bonds)
        correction = ClassicalSurface(Terms(molecule, bonds).weighted(fitted_strengths(self.level.name)))

        def surface(x: Floats, norm: float) -> tuple[float, Floats]:
            (energy, gradient), (change, pull) = plain(x, norm), correction(x)
            return energy + change, gradient + pull

        return surface


#: The engine that optimises and ranks by default.
CORRECTED_GFN1 = Corrected.of(Gfn1())

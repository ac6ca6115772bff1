"""GFN2-xTB as an engine."""

from dataclasses import dataclass, replace
from typing import Self

from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.engines.engine import Engine, Surface

GAS = Level("gfn2")


@dataclass(frozen=True)
class Gfn2(Engine):
    """It gives every property at its level and in the gas phase, and an energy in each of the ``solvents``.

    A level with both a liquid and its dielectric constant is ALPB's electrostatic part alone, whose Born radii were
    fitted for GFN2. tblite's plain GB and GBε lack that fit, and can overrate a bulky complex's solvation fivefold.
    """

    level: Level = GAS
    solvents: tuple[Level, ...] = ()
    gives_properties: bool = True

    revision = 3
    follows_dft = False
    blurs_energy = True

    @property
    def programs(self) -> tuple[str, ...]:
        return ("tblite",)

    @property
    def for_reactions(self) -> Self:
        return replace(self, solvents=(), gives_properties=False)

    @property
    def solvation_levels(self) -> tuple[Level, ...]:
        return self.solvents

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        from nhc_descriptors.engines.tblite_calls import tblite_surface

        return tblite_surface("GFN2-xTB", molecule)

    def calculate(self, molecule: Molecule, probe_atoms: tuple[int, ...] = ()) -> list[Calculation]:
        from nhc_descriptors.engines.gfn2.properties import SinglePoints

        points, levels = SinglePoints(molecule), dict.fromkeys([self.level, GAS])
        if not self.gives_properties:
            return [*map(points.energy, levels)]
        # The charges in the gas phase would only repeat those in the continuum.
        main, *gas = (points.properties(level, probe_atoms, has_sites=level == self.level) for level in levels)
        return [main, *gas, *map(points.energy, self.solvents)]

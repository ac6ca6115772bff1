"""DFT through PySCF as an engine. PySCF is an optional extra, so it is imported only when it is used."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.engines.engine import Engine, Surface

# Each is a number of basis functions, the cost at that size, and the power of the size that the cost grows with.
_LEVEL_SECONDS, _STEP_SECONDS, _SCRATCH_GB = (514, 17.0, 2.3), (146, 8.0, 2.3), (514, 0.75, 2.6)
_USUAL_STEPS = 20


def dft_level(functional: str, basis: str, dielectric: float = 1.0) -> Level:
    """Return the level of a setting such as ``tpss-d3``, in COSMO. A dielectric constant of 1 is the gas phase."""
    method, _, dispersion = functional.partition("-")
    gas = Level(method, basis, dispersion, program="pyscf")
    return replace(gas, solvent="cosmo", dielectric=dielectric) if dielectric > 1 else gas


@dataclass(frozen=True)
class Pyscf(Engine):
    """The ``further`` levels have the same basis set, so that all share its integrals."""

    further: tuple[Level, ...] = ()

    lacks = "no NMR shieldings, since PySCF has no maintained module for them"
    # The grid's noise in the gradient would keep a soft rotor from ever meeting the xTB levels' tighter limit.
    nudge, most_steps, converged_gain = 0.0, 200, 2e-5

    @property
    def programs(self) -> tuple[str, ...]:
        return "pyscf", "pyscf-dispersion"

    @property
    def for_strain(self) -> Self:
        """The main functional alone, since each further one would cost a quarter more."""
        return replace(self, further=tuple(level for level in self.further if level.in_gas == self.level.in_gas))

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        from nhc_descriptors.engines.dft.calculations import gas_surface

        return gas_surface(molecule, self.level)

    def calculate(self, molecule: Molecule, probe_atoms: tuple[int, ...] = ()) -> list[Calculation]:
        from nhc_descriptors.engines.dft.calculations import single_points

        return single_points(molecule, [self.level, *self.further], probe_atoms)

    def cost(self, formula: Mapping[str, int], optimises: bool = False) -> tuple[float, float]:
        size = sum(count * _functions_of(element, self.level.basis) for element, count in formula.items())
        count, timing = (_USUAL_STEPS, _STEP_SECONDS) if optimises else (1 + len(self.further), _LEVEL_SECONDS)
        seconds, scratch = (known * (size / at) ** power for at, known, power in (timing, _SCRATCH_GB))
        return count * seconds, scratch


@cache
def _functions_of(element: str, basis: str) -> int:
    from pyscf import gto

    return int(gto.M(atom=element, basis=basis, spin=None, verbose=0, parse_arg=False).nao)

"""Levels of theory. The solvent model is part of a level's name."""

from dataclasses import dataclass
from typing import Final, Literal

#: The gas-phase levels that optimise and rank conformers. The first has a correction that is fitted to TPSS-D3.
GeometryLevel = Literal["gfn1-corrected", "gfn1", "gfn2"]
CORRECTED: Final = "gfn1-corrected"
#: The search for that level runs on GFN-FF with this correction, so that both prefer the same conformers.
SEARCH_CORRECTION = "gfnff-corrected"


@dataclass(frozen=True)
class XtbLevel:
    """GFN2-xTB in the gas phase, in ddCOSMO, or in an ALPB solvent.

    With both a solvent and its dielectric constant, it is ALPB's electrostatic part alone, whose Born radii were fitted
    for GFN2. tblite's plain GB and GBε lack that fit, and can overrate a bulky complex's solvation fivefold.
    """

    dielectric: float | None = None
    solvent: str | None = None

    @property
    def is_polar_part(self) -> bool:
        return bool(self.solvent and self.dielectric)

    @property
    def name(self) -> str:
        if self.dielectric:
            return f"gfn2-{'alpb' if self.solvent else 'ddcosmo'}{self.dielectric:g}"
        return f"gfn2-alpb-{self.solvent}" if self.solvent else "gfn2"


GAS = XtbLevel()


@dataclass(frozen=True)
class DftLevel:
    """A functional such as ``tpss-d3`` through PySCF, in COSMO. A dielectric constant of 1 is the gas phase."""

    functional: str
    basis: str
    dielectric: float = 1.0

    @property
    def name(self) -> str:
        solvent = f"-cosmo{self.dielectric:g}" if self.dielectric > 1 else ""
        return f"pyscf-{self.functional}-{self.basis.casefold()}{solvent}"

    @property
    def in_gas(self) -> "DftLevel":
        return DftLevel(self.functional, self.basis)

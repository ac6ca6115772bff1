"""Levels of theory. The solvent model is part of a level's name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class XtbLevel:
    """GFN2-xTB in the gas phase, in a purely electrostatic continuum (GBε), or in an ALPB solvent."""

    dielectric: float | None = None
    solvent: str | None = None

    @property
    def name(self) -> str:
        if self.solvent:
            return f"gfn2-alpb-{self.solvent}"
        return f"gfn2-gbe{self.dielectric:g}" if self.dielectric else "gfn2"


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

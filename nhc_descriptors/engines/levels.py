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

"""GFN1-xTB as an engine that optimises and ranks."""

from dataclasses import dataclass

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.engines.engine import Engine, Surface

_GAS = Level("gfn1")


@dataclass(frozen=True)
class Gfn1(Engine):
    """Our own kernel serves until it meets an open shell or a small gap. Then tblite takes over."""

    level: Level = _GAS

    follows_dft = False

    @property
    def programs(self) -> tuple[str, ...]:
        return "tblite", "dftd3"

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        from nhc_descriptors.engines.gfn1.kernel import Kernel
        from nhc_descriptors.engines.gfn1.orbitals import NoClosedShellError
        from nhc_descriptors.engines.tblite_calls import tblite_surface

        kernel: Kernel | None = None
        fallback = tblite_surface("GFN1-xTB", molecule) if molecule.unpaired else None

        def surface(x: Floats, norm: float) -> tuple[float, Floats]:
            nonlocal kernel, fallback
            if not fallback:
                try:
                    kernel = kernel or Kernel(molecule.numbers, molecule.charge)
                    energy, gradient = kernel.evaluate(x.reshape(-1, 3), min(max(1e-3 * norm**2, 2e-9), 1e-5))
                    return energy, gradient.ravel()
                except NoClosedShellError:
                    fallback = tblite_surface("GFN1-xTB", molecule)
            return fallback(x, norm)

        return surface

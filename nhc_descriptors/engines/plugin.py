"""A plugin's module as an engine."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.errors import CalculationError, InputError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.plugins import load_plugin, plugin_version
from nhc_descriptors.engines.engine import Engine, Surface


@dataclass(frozen=True)
class PluginEngine(Engine):
    """Its level is named after the plugin. ``needs`` is the function that the workflow asks of the module."""

    plugin: str
    needs: str
    #: Whether the plain columns come from it, so that its first level must be `level` itself.
    is_main: bool = False

    @property
    def programs(self) -> tuple[str, ...]:
        return (f"engines {self.plugin}",)

    def version(self, program: str) -> str:
        if not hasattr(load_plugin("engines", self.plugin), self.needs):
            raise InputError(f"the plugin {self.plugin!r} has no {self.needs}")
        return plugin_version("engines", self.plugin)

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        evaluate = self._module_for(molecule).surface(molecule)

        def surface(x: Floats, norm: float) -> tuple[float, Floats]:
            energy, gradient = evaluate(x.reshape(-1, 3).copy())
            if np.size(gradient) != len(x):
                raise CalculationError(f"the plugin {self.plugin!r} gave no gradient for each atom")
            return float(energy), np.array(gradient, dtype=float).ravel()

        return surface

    def calculate(self, molecule: Molecule, probe_atoms: tuple[int, ...] = ()) -> list[Calculation]:
        calculations = list(self._module_for(molecule).calculate(molecule))
        names = [calculation.level.name for calculation in calculations]
        for name in names:
            # Its own name keeps its numbers apart from every other program's.
            if not name.startswith(self.level.name):
                raise InputError(f"the plugin {self.plugin!r} names a level {name!r}; start it with {self.level.name}")
        if self.is_main and names[:1] != [self.level.name]:
            raise InputError(f"to give the main level, the plugin's first level must be named {self.level.name}")
        return calculations

    def _module_for(self, molecule: Molecule) -> Any:
        module = load_plugin("engines", self.plugin)
        # A module that never looks at the charge would give a neutral molecule's numbers under an ion's name.
        if (molecule.charge or molecule.unpaired) and not getattr(module, "HEEDS_CHARGE_AND_SPIN", False):
            raise CalculationError(
                f"the plugin {self.plugin!r} does not set HEEDS_CHARGE_AND_SPIN, so it is given no ion or open shell"
            )
        return module

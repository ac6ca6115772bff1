"""The engines that a workflow names. This is the one place that turns settings into methods."""

from dataclasses import dataclass
from typing import Self

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.level import Level, Levels
from nhc_descriptors.core.plugins import installed
from nhc_descriptors.engines.ase_calculator import AseCalculator, named_maker, pickled
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.dft.engine import Pyscf, dft_level
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.engines.gfn1.engine import Gfn1
from nhc_descriptors.engines.gfn2.engine import GAS, Gfn2
from nhc_descriptors.engines.plugin import PluginEngine
from nhc_descriptors.engines.xtb import XtbOptimiser, cpcmx_in
from nhc_descriptors.settings.sections import PropertySettings, PyscfSettings
from nhc_descriptors.settings.workflow import Workflow

#: The built-in engines that ``conformers.level`` can name.
OPTIMISERS: dict[str, Engine] = {engine.level.name: engine for engine in (CORRECTED_GFN1, Gfn1(), Gfn2())}
_CHLOROFORM = 4.81  # its dielectric constant, in ALPB and in the paper


@dataclass(frozen=True)
class Method:
    """What is done to each geometry."""

    #: Each candidate goes through these in turn. The last one's energy chooses the representatives.
    optimisers: tuple[Engine, ...]
    #: The first gives the main level.
    properties: tuple[Engine, ...]
    #: It optimises the representatives once more, before their properties are taken.
    final_optimiser: Engine | None = None
    #: Whether the main level in the gas phase ranks the representatives, and not their optimiser.
    ranks_by_properties: bool = False
    #: In kcal/mol, how much wider the window is for the representatives, because a better level ranks them later.
    margin: float = 0.0

    @classmethod
    def of(cls, workflow: Workflow, calculator: object = None) -> Self:
        """``calculator`` is an ASE calculator, or a function that makes one, where the workflow names none itself."""
        optimisers, dft = _optimisers(workflow, calculator), workflow.pyscf
        further = [
            *map(cpcmx_in, dict.fromkeys(workflow.cpcmx.solvents if workflow.cpcmx else ())),
            *(PluginEngine(Level(name), name, "calculate") for name in workflow.plugins.engines),
        ]
        margin = optimisers[-1].ranking_margin if workflow.ranks_with_dft else 0.0
        if dft is None:
            return cls(optimisers, (_main_engine(workflow.properties), *further), margin=margin)
        final = (
            Pyscf(dft_level(dft.optimisation_functional, dft.optimisation_basis)) if dft.geometries == "dft" else None
        )
        return cls(optimisers, (_dft_engine(dft), *further), final, True, margin)

    @property
    def engines(self) -> list[Engine]:
        return [*self.optimisers, *filter(None, [self.final_optimiser]), *self.properties]

    @property
    def levels(self) -> Levels:
        main, geometry = self.properties[0].level, (self.final_optimiser or self.optimisers[-1]).level
        ranking = main.in_gas if self.ranks_by_properties else geometry
        return Levels(main=main.name, ranking=ranking.name, geometry=geometry.name)


def _optimisers(workflow: Workflow, calculator: object) -> tuple[Engine, ...]:
    name = workflow.conformers.level
    if own := workflow.calculator:
        maker = calculator or (own.source and named_maker(own.source, own.options))
        engine: Engine = AseCalculator(Level(own.name, program="ase"), pickled(maker) if maker else b"")
    else:
        engine = OPTIMISERS.get(name) or _plugin("conformers.level", name, OPTIMISERS, "surface")
    if workflow.conformers.optimiser == "builtin":
        return (engine,)
    # The program has the two plain levels alone. For any other, our optimiser takes the last steps.
    return (XtbOptimiser(engine.level),) if engine in (Gfn1(), Gfn2()) else (XtbOptimiser(Gfn1().level), engine)


def _main_engine(settings: PropertySettings) -> Engine:
    if settings.engine != GAS.name:
        return _plugin("properties.engine", settings.engine, {GAS.name: Gfn2()}, "calculate")
    if (settings.continuum, settings.dielectric) == ("alpb", _CHLOROFORM):
        main = Level("gfn2", solvent="alpb", dielectric=_CHLOROFORM, liquid="chloroform")
    else:
        main = GAS if settings.dielectric == 1 else Level("gfn2", solvent="ddcosmo", dielectric=settings.dielectric)
    return Gfn2(main, tuple(Level("gfn2", solvent="alpb", liquid=name) for name in dict.fromkeys(settings.solvents)))


def _dft_engine(settings: PyscfSettings) -> Pyscf:
    media = (settings.dielectric, 1.0)
    main, *further = dict.fromkeys(dft_level(name, settings.basis, m) for name in settings.functionals for m in media)
    return Pyscf(main, tuple(further))


def _plugin(setting: str, name: str, built_in: dict[str, Engine], needs: str) -> PluginEngine:
    plugins = {plugin.casefold(): plugin for plugin in installed("engines")}
    if name not in plugins:
        raise InputError(f"bad setting {setting} = {name!r}: choose from {', '.join(built_in | plugins)}")
    return PluginEngine(Level(name), plugins[name], needs, is_main=needs == "calculate")

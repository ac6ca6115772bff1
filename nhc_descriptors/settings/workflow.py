"""All settings of a study, as one value."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field

from nhc_descriptors.core.files import digest
from nhc_descriptors.execution.queue_settings import ClusterSettings
from nhc_descriptors.settings import sections
from nhc_descriptors.structures.chemistry import Chemistry, Reaction
from nhc_descriptors.structures.species import PAPER_SPECIES, Species

#: Raise when a change to the code changes a geometry or a calculation. Raise its job's or its engine's revision too.
METHOD_VERSION = 3
#: Raise when a change to the code changes what a descriptor column holds.
DEFINITIONS_VERSION = 2

_chemistry = cache(Chemistry.of)


class Workflow(sections.Section):
    """All settings of a study. ``workflows/xtb.toml`` explains each and holds the defaults."""

    seed: Annotated[int, Field(ge=0)]
    search: sections.SearchSettings
    conformers: sections.ConformerSettings
    properties: sections.PropertySettings
    sterics: sections.StericSettings
    limits: sections.Limits
    #: With these, xTB only gives the starts, and the descriptors come from these programs.
    turbomole: sections.TurbomoleSettings | None = None
    cosmotherm: sections.CosmothermSettings | None = None
    pyscf: sections.PyscfSettings | None = None
    cpcmx: sections.CpcmxSettings | None = None
    calculator: sections.CalculatorSettings | None = None
    paper_species: tuple[Literal["cis", "trans", "pdcl2", "free"], ...] = PAPER_SPECIES  # type: ignore[assignment]
    species: tuple[Species, ...] = ()
    reactions: tuple[Reaction, ...] = ()
    deltas: tuple[tuple[str, str], ...] = ()
    plugins: sections.PluginSettings = sections.PluginSettings()
    cluster: ClusterSettings | None = None

    @property
    def chemistry(self) -> Chemistry:
        return _chemistry(self.paper_species, self.species, self.reactions, self.deltas)

    @property
    def ranks_with_dft(self) -> bool:
        return bool(self.pyscf or self.turbomole)

    @property
    def as_stored(self) -> Workflow:
        """The workflow without the cluster's commands and the calculator's source, which opening a study must
        never run.
        """
        calculator = self.calculator and sections.CalculatorSettings(name=self.calculator.name)
        return self.model_copy(update={"cluster": None, "calculator": calculator})

    @property
    def digest(self) -> str:
        """Equal for two workflows whose columns mean the same, whatever their seeds."""
        left_out: dict[str, Any] = dict.fromkeys(("seed", "limits"), True)
        if self.search.program == "library":  # its conformers are those of the built-in search
            left_out["search"] = {"program"}
        method = self.as_stored.model_dump_json(exclude=left_out, exclude_defaults=True)
        return digest(f"{METHOD_VERSION} {DEFINITIONS_VERSION} {method}", 12)

    def plugin_versions(self, programs: Mapping[str, str]) -> list[str]:
        """Return the versions of the plugins that add columns."""
        names = [
            *(f"descriptors {n}" for n in self.plugins.descriptors),
            *(f"engines {n}" for n in self.plugins.engines),
        ]
        return [programs[name] for name in names if name in programs]

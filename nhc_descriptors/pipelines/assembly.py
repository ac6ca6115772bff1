"""The step that every pipeline ends in: from a ligand's described conformers to its result."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nhc_descriptors.core.column import Measure
from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.descriptors.derived import derived_values
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.table import Described, aggregate
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import LigandResult


def assemble(
    ligand: str,
    manifest: Manifest,
    conformers: Mapping[str, Sequence[Described]],
    references: Mapping[str, Mapping[str, float]],
    other_levels: Sequence[str],
    failures: Sequence[Failure],
) -> LigandResult:
    """Return the ligand's ensembles and columns, with the ``failures`` so far and the reason for each gap.

    ``references`` holds energies by species and level. Reactions are taken at the main level and the ``other_levels``.
    """
    workflow, levels = manifest.workflow, manifest.levels
    chemistry, plugins = workflow.chemistry, workflow.plugins.descriptors
    ensembles, row = aggregate(
        chemistry,
        conformers,
        references,
        [levels.main, *other_levels],
        levels.ranking,
        workflow.conformers.temperature,
        plugins,
    )
    found = [*failures]
    for species, ensemble in ensembles.items():
        found += [Failure(ligand, species, "descriptors", "undefined", cause) for cause in _gaps(ensemble)]
    for plugin in plugins if row else ():
        try:
            row |= derived_values(plugin, row, chemistry, plugins)
        except CalculationError as error:
            found.append(Failure(ligand, "", "descriptors", "failed", str(error)))
    return LigandResult.of(ensembles, row, found)


def _gaps(ensemble: Ensemble) -> Iterator[str]:
    """Yield one cause for each set of conformers that lack the same quantities."""
    missing, lacking = np.isnan(ensemble.values), dict[str, list[str]]()
    for column in np.flatnonzero(missing.any(axis=0)).tolist():
        rows = np.flatnonzero(missing[:, column]) + 1
        which = "every conformer" if missing[:, column].all() else f"conformer {' and '.join(map(str, rows))}"
        lacking.setdefault(which, []).append(Measure.named(ensemble.names[column]).at_any_site.name)
    for which, quantities in lacking.items():
        yield f"in {which}, the atoms or the outputs leave {', '.join(dict.fromkeys(quantities))} without a value"

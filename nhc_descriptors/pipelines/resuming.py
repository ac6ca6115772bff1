"""What a run or a parse takes over from the study that is already in its folder."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from nhc_descriptors.core.errors import DamagedStudyError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.settings.loading import changed, flattened, load_workflow, settings_in
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.study.earlier import keep_changed, keep_earlier
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.migrations import chose_its_level

_LOG = logging.getLogger(__name__)
#: These shipped workflows add a section to any method. The others are whole methods.
_ADDITIONS = ("calculator", "cluster", "cpcmx")


def stored_manifest(study: Study, may_start_again: bool, repair: bool = False) -> Manifest | None:
    """Return the study's manifest, or None for a new study. Its spare copy stands in for a damaged or missing one.

    Without a sound copy, a study that ``may_start_again`` counts as new, and its stored jobs still serve. With
    ``repair``, for which the study must be held, the damaged file goes to ``earlier`` and the copy takes its place.
    """
    if not (study.is_started or study.was_started):
        return None
    try:
        return study.manifest()
    except DamagedStudyError:
        spare = study.spare_manifest()
        if not (spare or (may_start_again and study.was_started)):
            raise
    if repair:
        keep_changed(study, study.manifest_path)
        if spare:
            study.save_manifest(spare)
            _LOG.info("%s was damaged or missing, and is restored as the last run left it", study.manifest_path)
        else:
            keep_earlier(study, whole=True)
            _LOG.info("%s was damaged or missing, so the study starts again from its stored jobs", study.manifest_path)
    return spare


def resumed_workflow(
    stored: Manifest | None, workflow: PathLike | Workflow | None, settings: Mapping[str, object] | None
) -> Workflow:
    """A workflow file changes only the settings that it names, and a whole method replaces them all."""
    if stored is None:
        return load_workflow(workflow, settings)
    if isinstance(workflow, Workflow) or (workflow and not _is_partial(workflow)):
        return load_workflow(workflow, settings)
    inherited = stored.workflow
    if not chose_its_level(stored.format_version):
        inherited = load_workflow(inherited, {"conformers.level": load_workflow().conformers.level})
    if not workflow:
        return load_workflow(inherited, settings)
    named = changed(settings_in(workflow), flattened(settings or {}))
    chosen, defaults = load_workflow(inherited, named), _shown(load_workflow())
    if kept := [
        f"{key} = {value}" for key, value in _shown(chosen).items() if key not in named and value != defaults.get(key)
    ]:
        _LOG.info("the study keeps the settings that %s does not name: %s", workflow, "; ".join(kept))
    return chosen


def name_changed_settings(stored: Manifest, chosen: Workflow) -> None:
    before, after = stored.workflow.conformers.level, chosen.conformers.level
    if not chose_its_level(stored.format_version) and stored.can_run and before != after:
        _LOG.info(
            "the study's geometries move from %s to %s, which agrees far better with crystals and DFT; "
            "`--set conformers.level=%s` would keep the old level",
            *(before, after, before),
        )
    old, new = _shown(stored.workflow), _shown(chosen)
    if changes := [
        f"{key} from {old.get(key, 'unset')} to {new.get(key, 'unset')}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]:
        _LOG.info("the study's settings change: %s", "; ".join(changes))


def _is_partial(workflow: PathLike) -> bool:
    return Path(workflow).is_file() or os.fspath(workflow).lower() in _ADDITIONS


def _shown(workflow: Workflow) -> dict[str, object]:
    """Each setting that a study stores, under the name that ``--set`` takes."""
    values = flattened(workflow.as_stored.model_dump(mode="json", exclude_none=True, exclude={"species"}))
    return values | {"species": [species.name for species in workflow.species]}


def without_lookalikes(given: list[Ligand], stored: list[Ligand]) -> tuple[list[Ligand], list[Failure]]:
    """Sort out the names that differ from one in the study only in letter case, as they would share its folder.

    With the same structure, such a name means the study's ligand. With another structure, it is refused.
    """
    known = {ligand.name.casefold(): ligand for ligand in stored}
    accepted, refusals = [], []
    for ligand in given:
        other = known.get(ligand.name.casefold(), ligand)
        if other.name == ligand.name:
            accepted.append(ligand)
        elif other.smiles == ligand.smiles:
            accepted.append(other)
        else:
            cause = f"the study has another structure named {other.name}, which differs only in case; rename this one"
            refusals.append(Failure.of_input(ligand.name, cause))
    return accepted, refusals

"""Which settings a table's columns depend on, as the parts of its fingerprint."""

import json
from collections.abc import Mapping, Sequence

from nhc_descriptors.core.files import digest
from nhc_descriptors.core.fingerprint import (
    CONFORMERS,
    MAIN_LEVEL,
    PLUGINS,
    REACTIONS,
    Fingerprint,
    engine_part,
    species_part,
)
from nhc_descriptors.core.level import Levels, slug
from nhc_descriptors.settings.workflow import DEFINITIONS_VERSION, METHOD_VERSION, Workflow
from nhc_descriptors.structures.species import Species, shipped_species


def computed_fingerprint(
    workflow: Workflow, programs: Mapping[str, str], levels: Levels, own_ensembles: Sequence[str] = ()
) -> Fingerprint:
    """Return the fingerprint of a run. Seeds do not count, and neither do the versions of the built-in engines."""
    engines = {name.casefold(): version for name, version in programs.items()}
    optimiser = engines.get("calculator") or engines.get(f"engines {workflow.conformers.level}")
    main = (
        engines.get(f"engines {workflow.properties.engine}")
        if levels.main == slug(workflow.properties.engine)
        else None
    )
    search = workflow.search.model_dump(exclude={"program"}) | {"crest": workflow.search.program == "crest"}
    conformers = [METHOD_VERSION, search, workflow.conformers.model_dump(), optimiser, own_ensembles]
    parts = _parts(workflow, programs, levels, conformers, main)
    parts |= {engine_part(slug(name)): _short(programs.get(f"engines {name}")) for name in workflow.plugins.engines}
    others = [*workflow.plugin_versions(programs), *filter(None, [optimiser, main]), *own_ensembles]
    return Fingerprint(digest(str([workflow.digest, *others]), 12) if others else workflow.digest, parts)


def parsed_fingerprint(workflow: Workflow, programs: Mapping[str, str], levels: Levels) -> Fingerprint:
    """Return the fingerprint of a study of other programs' output, which few of the settings bear on."""
    parts = _parts(workflow, programs, levels, [workflow.conformers.window, workflow.conformers.temperature], None)
    return Fingerprint(
        digest(str([parts, workflow.sterics.radii, workflow.deltas, *workflow.chemistry.species]), 12), parts
    )


def _parts(
    workflow: Workflow, programs: Mapping[str, str], levels: Levels, conformers: object, main: str | None
) -> dict[str, str]:
    parts = {
        CONFORMERS: _short([DEFINITIONS_VERSION, levels.geometry, levels.ranking, conformers]),
        MAIN_LEVEL: _short([levels.main, main]),
    }
    for name, species in workflow.chemistry.species.items():
        parents = [parts.get(species_part(parent)) for parent in species.starts_from]
        if species != shipped_species().get(name) or any(parents):
            parts[species_part(name)] = _short([_what_counts(species), parents])
    if workflow.reactions:
        references = [_what_counts(each) for each in workflow.species if not each.holds_ligand]
        parts[REACTIONS] = _short([[each.name, each.equation] for each in workflow.reactions] + references)
    if versions := [programs[f"descriptors {name}"] for name in workflow.plugins.descriptors]:
        parts[PLUGINS] = _short(versions)
    return parts


def _what_counts(species: Species) -> object:
    """The wording of a template changes no value, and its families only choose among them."""
    wording = {"formula": True, "families": True, "atoms": {"__all__": {"meaning"}}}
    return species.model_dump(exclude=wording, exclude_defaults=True)  # type: ignore[arg-type]


def _short(settings: object) -> str:
    return digest(json.dumps(settings), 8)

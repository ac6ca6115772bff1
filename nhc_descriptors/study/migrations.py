"""How the studies of earlier releases are read. Everything else sees today's format.

- Format 1 (version 0.1.0) has another continuum, and no summary beside a ligand's result.
- Format 2 (versions 0.2.0 and 0.3.0) has GFN2-xTB's geometries, and does not state its levels.

Model files have had one format so far.
"""

from typing import Any

from nhc_descriptors.execution.store import json_codec
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.study.results import LigandResult, Summary

#: The first format whose studies state the level of their geometries.
_STATES_LEVELS = 3


def migrated_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a ``study.json`` in today's form. Its ``format_version`` stays as it was stored."""
    if stored["format_version"] >= _STATES_LEVELS:
        return stored
    from nhc_descriptors.settings.method import Method

    stored["workflow"]["conformers"]["level"] = "gfn2"
    workflow = Workflow.model_validate(stored["workflow"])
    levels = (stored.get("parsed") or {}).pop("levels", None) or Method.of(workflow).levels.model_dump()
    if stored["format_version"] == 1 and workflow.properties.dielectric > 1:
        levels["main"] = f"gfn2-gbe{workflow.properties.dielectric:g}"
    return stored | {"levels": levels}


def chose_its_level(format_version: int) -> bool:
    """Return whether a study's level was a setting. If it was not, the study's next run takes the default one."""
    return format_version >= _STATES_LEVELS


def summary_of_result(text: str) -> Summary:
    """Return the summary of a ligand's ``result.json``, for a study that has stored none."""
    key, result = json_codec(tuple[str, LigandResult]).validate_json(text)[0]
    summary: Summary = result.summary(key, text)
    return summary

"""What other packages add through entry points, in the groups ``nhc_descriptors.<kind>``."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from nhc_descriptors.core.errors import InputError

Kind = Literal["descriptors", "engines", "parsers"]
#: A plugin's module needs one name of each group.
_NEEDS = {
    "descriptors": [["QUANTITIES"], ["values", "derived"]],
    "engines": [["calculate", "surface"]],
    "parsers": [["recognises"], ["read"]],
}


@cache
def installed(kind: Kind) -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group=f"nhc_descriptors.{kind}"), key=str)}


def _entry_point(kind: Kind, name: str) -> EntryPoint:
    if name not in installed(kind):
        raise InputError(f"no plugin {name!r} is installed among the {kind}: {', '.join(installed(kind)) or 'none'}")
    return installed(kind)[name]


def plugin_version(kind: Kind, name: str) -> str:
    distribution = _entry_point(kind, name).dist
    return f"{distribution.name} {distribution.version}" if distribution else ""


@cache
def load_plugin(kind: Kind, name: str) -> Any:
    point = _entry_point(kind, name)
    try:
        plugin = point.load()
    except Exception as error:
        raise InputError(f"the plugin {name!r} cannot be loaded ({type(error).__name__}: {error})") from error
    if lacking := [" or ".join(names) for names in _NEEDS[kind] if not any(hasattr(plugin, name) for name in names)]:
        raise InputError(f"the plugin {name!r} has no {' and no '.join(lacking)}")
    return plugin

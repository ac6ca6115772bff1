"""Derived values: what a plugin computes from a ligand's other columns, after the statistics over conformers."""

from collections.abc import Mapping
from types import MappingProxyType

from nhc_descriptors.core.column import Column
from nhc_descriptors.core.errors import CalculationError, InputError
from nhc_descriptors.core.plugins import load_plugin
from nhc_descriptors.descriptors.definitions import check_declared
from nhc_descriptors.structures.chemistry import Chemistry


def derived_values(
    plugin: str, row: Mapping[str, float], chemistry: Chemistry, plugins: tuple[str, ...]
) -> dict[str, float]:
    """Return the plugin's new columns. It raises a `CalculationError` if they cannot be had for this ligand."""
    derive = getattr(load_plugin("descriptors", plugin), "derived", lambda _: ())
    try:
        found = {name: float(value) for name, value in derive(MappingProxyType(row))}
    except KeyError as error:
        raise CalculationError(f"the plugin {plugin!r} needs the column {error}, which this ligand lacks") from error
    except Exception as error:  # it is someone else's code, and must not cost the ligand its other columns
        raise CalculationError(f"the plugin {plugin!r} failed ({type(error).__name__}: {error})") from error
    for name in found:
        column = Column.named(name)
        if column is None or name in row or not set(column.species) <= set(chemistry.species):
            raise InputError(
                f"the plugin {plugin!r} derives {name!r}; it needs a new name of the form species__quantity__statistic"
            )
        check_declared(column.measure, plugin, plugins)
    return found

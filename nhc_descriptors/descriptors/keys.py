"""A column's key: all that its value depends on, beside the ligand. Columns with one name and one key compare."""

from nhc_descriptors.core.column import Column
from nhc_descriptors.core.fingerprint import CONFORMERS, MAIN_LEVEL, REACTIONS, Fingerprint, engine_part, species_part
from nhc_descriptors.descriptors.definitions import find_quantity
from nhc_descriptors.structures.chemistry import shipped_reactions
from nhc_descriptors.structures.species import PAPER_SPECIES


def column_key(name: str, fingerprint: Fingerprint) -> object:
    """The name itself holds the rest: the sphere's radius, say, or any level other than the main one."""
    column, parts = Column.named(name), fingerprint.parts
    if column is None or not parts:
        return fingerprint.whole
    measure, found = column.measure, find_quantity(column.measure.quantity)
    is_reaction = any(reaction.name == measure.quantity for reaction in shipped_reactions())
    if not (found or is_reaction):  # a plugin's value, or the user's own reaction, may depend on anything
        return parts
    own = {CONFORMERS, *map(species_part, column.species)}
    if found is None or found[0] == "energy":
        own |= {*map(species_part, PAPER_SPECIES), *_own_reaction_parts(column)}
    if not (measure.level or (found and found[1].geometric)):
        own.add(MAIN_LEVEL)
    own |= {part for part in parts if measure.level and engine_part(measure.level).startswith(part)}
    return {part: value for part, value in parts.items() if part in own}


def _own_reaction_parts(column: Column) -> list[str]:
    """A user may define the binding energy of their own species anew."""
    return [REACTIONS] if column.species[0] not in PAPER_SPECIES else []

"""Which of a species' geometries are its conformers, and why each other one is not."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from nhc_descriptors.conformers.selection import distinct
from nhc_descriptors.conformers.shapes import twin
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.parsers.record import UnusableOutput
from nhc_descriptors.pipelines.collect.joining import Group, Groups
from nhc_descriptors.pipelines.collect.levels import LevelNames, energies_of, geometry_levels, is_ground_state
from nhc_descriptors.settings.workflow import Levels

#: A file, what became of it, and why.
Verdict = tuple[str, Literal["failed", "rejected"], str]

_SADDLE = -50.0  # 1/cm; a smaller imaginary frequency is usually the grid's noise


def without_fragments(groups: Groups) -> list[Group]:
    """The known species, less the single points on a part of a complex. Those on its NHC give its strain."""
    fragments = set()
    for group in groups.all:
        for species, atoms in group.identity.parts.items() if group.identity else ():
            part = groups.find(group.geometry.subset(atoms))
            if part and not any(record.optimised for record in part.records):
                fragments.add(part)
                group.refused += part.refused
            if part and species == "free":
                group.bound_ligand = part
    return [group for group in groups.all if group.identity and group not in fragments]


@dataclass(frozen=True)
class Selector:
    """``companions`` are the levels that other conformers have beside the main one. ``window`` is in kcal/mol."""

    names: LevelNames
    levels: Levels
    companions: Collection[str]
    window: float

    def select(self, groups: Sequence[Group]) -> tuple[list[Group], list[Verdict]]:
        """The distinct conformers within the window, in order of energy."""
        energies = {group: energies_of(group, self.names) for group in groups}
        lowest: dict[str, float] = {}
        verdicts: list[Verdict] = [verdict for group in groups for verdict in _refusals(group)]
        sound = []
        for group in groups:
            if flaw := self._flaw(group):
                verdicts += [flaw] if flaw[2] else []
            else:
                sound.append(group)
                lowest |= {level: value for level, value in energies[group].items() if value < lowest.get(level, 0.0)}

        def is_high(group: Group, level: str) -> bool:
            return HARTREE_TO_KCAL * (energies[group][level] - lowest[level]) > self.window

        ranking, needed = self.levels.ranking, dict.fromkeys((self.levels.main, self.levels.ranking))
        low = [group for group in sound if needed.keys() <= energies[group].keys() and not is_high(group, ranking)]
        shapes = [group.identity.shape for group in low if group.identity]
        kept = [low[n] for n in distinct([energies[group][ranking] for group in low], shapes)]
        for group in sound:
            missing = [level for level in needed if level not in energies[group]]
            if not missing or not group.identity or any(status == "failed" for _, status, _ in _refusals(group)):
                continue
            matters = (
                any(level in self.companions and self.names.levels[level].zeta for level in energies[group])
                and not any(is_high(group, level) for level in energies[group])
                and twin(group.identity.shape, shapes) is None
            )
            cause = f"no energy at {' or '.join(missing)}, only at {', '.join(sorted(energies[group])) or 'no level'}"
            verdicts.append((group.path, "failed" if matters else "rejected", cause))
        return kept, list(dict.fromkeys(verdicts))

    def _flaw(self, group: Group) -> Verdict | None:
        """Without a cause, its refusals have said it."""
        optimised = geometry_levels(group, self.names)
        if not group.records or (not optimised and any(refusal.spoils_geometry for refusal in group.refused)):
            return group.path, "failed", ""
        if not any(map(is_ground_state, group.records)):
            return group.path, "rejected", "it is charged or has unpaired electrons"
        if optimised and self.levels.geometry not in optimised and self.levels.main in energies_of(group, self.names):
            return group.path, "rejected", f"optimised at {min(optimised)}, not at {self.levels.geometry}"
        for record in group.records:
            at_own_level = record.optimised or not optimised  # another level has its minimum elsewhere
            if record.frequencies is not None and at_own_level and record.frequencies.min(initial=0.0) < _SADDLE:
                return record.path, "failed", f"a saddle point, with a frequency of {-record.frequencies.min():.0f}i"
            if record.homo is not None and record.lumo is not None and record.lumo < record.homo:
                return record.path, "failed", "its LUMO lies below its HOMO, so it is not the ground state"
        return None


def _refusals(group: Group) -> Iterator[Verdict]:
    for refusal in group.refused:
        yield (
            (refusal.path, "rejected", f"{refusal.cause}, but it was run again")
            if _was_redone(refusal, group)
            else (refusal.path, "failed", refusal.cause)
        )


def _was_redone(refusal: UnusableOutput, group: Group) -> bool:
    if refusal.spoils_geometry:
        return any(record.optimised for record in group.records)
    # A property step's level names no program, and its SCF does not replace it.
    is_scf = refusal.level is not None and "program" in dict(refusal.level.settings)
    on_same_atoms = refusal.geometry is not None and len(refusal.geometry) == len(group.geometry)
    return is_scf and on_same_atoms and any(record.level == refusal.level for record in group.records)

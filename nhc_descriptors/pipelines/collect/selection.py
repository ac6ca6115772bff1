"""Which of a species' geometries are its conformers, and why each other one is not."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from nhc_descriptors.conformers.selection import distinct
from nhc_descriptors.conformers.shapes import twin
from nhc_descriptors.core.failure import Failure, Status
from nhc_descriptors.core.level import Levels
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.parsers.record import UnusableOutput
from nhc_descriptors.pipelines.collect.joining import Group, Groups
from nhc_descriptors.pipelines.collect.levels import LevelNames, energies_of, geometry_levels
from nhc_descriptors.structures.species import FREE

_SADDLE = -50.0  # 1/cm; a smaller imaginary frequency is usually the grid's noise


def output_failure(path: str, status: Status, cause: str) -> Failure:
    """The survey fills in the ligand and the species."""
    return Failure("", "", "output", status, f"{path}: {cause}")


def without_fragments(groups: Groups) -> list[Group]:
    """The known species, less the single points on a part of a complex. Those on its NHC give its strain."""
    fragments = set()
    for group in groups.all:
        for species, atoms in group.identity.parts.items() if group.identity else ():
            part = groups.find(group.geometry.subset(atoms))
            if part and not any(record.optimised for record in part.records):
                fragments.add(part)
                group.refused += part.refused
            if part and species == FREE:
                group.bound_ligand = part
    return [group for group in groups.all if group.identity and group not in fragments]


@dataclass(frozen=True)
class Selector:
    """``companions`` are the levels that other conformers have beside the main one. ``window`` is in kcal/mol."""

    names: LevelNames
    levels: Levels
    companions: Collection[str]
    window: float

    def select(self, groups: Sequence[Group]) -> tuple[list[Group], list[Failure]]:
        """The distinct conformers within the window, in order of energy."""
        energies = {group: energies_of(group, self.names) for group in groups}
        lowest: dict[str, float] = {}
        failures: list[Failure] = [each for group in groups for each in _refusals(group)]
        sound = []
        for group in groups:
            if self._has_no_minimum(group):  # its unusable outputs have said why
                continue
            if flaw := self._flaw(group):
                failures.append(flaw)
            else:
                sound.append(group)
                lowest |= {level: min(value, lowest.get(level, value)) for level, value in energies[group].items()}

        def is_high(group: Group, level: str) -> bool:
            return HARTREE_TO_KCAL * (energies[group][level] - lowest[level]) > self.window

        ranking, needed = self.levels.ranking, dict.fromkeys((self.levels.main, self.levels.ranking))
        low = [group for group in sound if needed.keys() <= energies[group].keys() and not is_high(group, ranking)]
        shapes = [group.identity.shape for group in low if group.identity]
        kept = [low[n] for n in distinct([energies[group][ranking] for group in low], shapes)]
        for group in sound:
            missing = [level for level in needed if level not in energies[group]]
            if not missing or not group.identity or any(each.status == "failed" for each in _refusals(group)):
                continue
            matters = (
                any(level in self.companions and self.names.levels[level].zeta for level in energies[group])
                and not any(is_high(group, level) for level in energies[group])
                and twin(group.identity.shape, shapes) is None
            )
            cause = f"no energy at {' or '.join(missing)}, only at {', '.join(sorted(energies[group])) or 'no level'}"
            failures.append(output_failure(group.path, "failed" if matters else "rejected", cause))
        return kept, list(dict.fromkeys(failures))

    def _has_no_minimum(self, group: Group) -> bool:
        is_spoilt = any(refusal.spoils_geometry for refusal in group.refused)
        return not group.records or (is_spoilt and not geometry_levels(group, self.names))

    def _flaw(self, group: Group) -> Failure | None:
        optimised = geometry_levels(group, self.names)
        if not any(map(group.is_own_state, group.records)):
            return output_failure(
                group.path, "rejected", "it is charged or has unpaired electrons, unlike any species with its atoms"
            )
        if optimised and self.levels.geometry not in optimised and self.levels.main in energies_of(group, self.names):
            return output_failure(
                group.path, "rejected", f"optimised at {min(optimised)}, not at {self.levels.geometry}"
            )
        for record in group.records:
            at_own_level = record.optimised or not optimised  # another level has its minimum elsewhere
            if record.frequencies is not None and at_own_level and record.frequencies.min(initial=0.0) < _SADDLE:
                return output_failure(
                    record.path, "failed", f"a saddle point, with a frequency of {-record.frequencies.min():.0f}i"
                )
            if record.homo is not None and record.lumo is not None and record.lumo < record.homo:
                return output_failure(
                    record.path, "failed", "its LUMO lies below its HOMO, so it is not the ground state"
                )
        return None


def _refusals(group: Group) -> Iterator[Failure]:
    for refusal in group.refused:
        yield (
            output_failure(refusal.path, "rejected", f"{refusal.cause}, but it was run again")
            if _was_redone(refusal, group)
            else output_failure(refusal.path, "failed", refusal.cause)
        )


def _was_redone(refusal: UnusableOutput, group: Group) -> bool:
    if refusal.spoils_geometry:
        return any(record.optimised for record in group.records)
    # A property step's level names no program, and its SCF does not replace it.
    is_scf = refusal.level is not None and "program" in dict(refusal.level.settings)
    on_same_atoms = refusal.geometry is not None and len(refusal.geometry) == len(group.geometry)
    return is_scf and on_same_atoms and any(record.level == refusal.level for record in group.records)

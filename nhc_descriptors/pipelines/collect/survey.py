"""A tree's outputs sorted by ligand, species and conformer, with what is missing or was passed over."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.level import Levels
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.parsers.record import UnusableOutput
from nhc_descriptors.pipelines.collect.calculations import all_energies, contents
from nhc_descriptors.pipelines.collect.joining import Group, Groups
from nhc_descriptors.pipelines.collect.levels import UNKNOWN_GEOMETRY_LEVEL, LevelNames, choose_levels, energies_of
from nhc_descriptors.pipelines.collect.naming import Neighbourhood, named
from nhc_descriptors.pipelines.collect.selection import Selector, output_failure, without_fragments
from nhc_descriptors.structures.chemistry import Chemistry
from nhc_descriptors.study.manifest import Parsed

_STRAIN = "energy of the bound NHC"


class Survey:
    """``groups`` have their identities. ``homeless`` are the refusals without a group."""

    def __init__(
        self, groups: Groups, homeless: Sequence[UnusableOutput], wanted: Parsed, chemistry: Chemistry, window: float
    ) -> None:
        self._chemistry = chemistry
        reference_of = {each.name: name for name, isomers in chemistry.references.items() for each in isomers}
        known = without_fragments(groups)
        self.names = LevelNames([group for group in groups.all if group.identity])
        of_ligands = [group for group in known if group.identity and group.identity.smiles]
        self.levels = choose_levels(of_ligands, self.names, wanted) or Levels(
            main="", ranking="", geometry=UNKNOWN_GEOMETRY_LEVEL
        )
        by_level = [energies_of(group, self.names) for group in of_ligands]
        self.found_levels = sorted({level for energies in by_level for level in energies})
        companions = {level for energies in by_level if self.levels.main in energies for level in energies}
        selector = Selector(self.names, self.levels, companions, window)
        sorted_groups: dict[tuple[str, str], list[Group]] = defaultdict(list)
        for group in known:
            assert group.identity
            sorted_groups[
                group.identity.smiles, reference_of.get(group.identity.species, group.identity.species)
            ].append(group)
        #: By SMILES and species. A reference species has an empty SMILES.
        self._conformers: dict[tuple[str, str], list[Group]] = {}
        self._unused: dict[str, list[Failure]] = defaultdict(list)
        for (smiles, species), members in sorted_groups.items():
            if smiles:
                self._conformers[smiles, species], failures = selector.select(members)
            else:  # isomers have no shapes in common
                choices = [selector.select([member]) for member in members]
                sound = [group for kept, _ in choices for group in kept]
                sound.sort(key=lambda group: energies_of(group, self.names)[self.levels.ranking])
                self._conformers[smiles, species] = sound[:1]
                failures = [each for _, found in choices for each in found]
            self._unused[smiles] += [replace(each, species=species) for each in failures]
        neighbourhood = Neighbourhood(groups.all)
        for refusal in homeless:
            smiles, species = neighbourhood.owner(refusal.path)
            failure = output_failure(refusal.path, "rejected" if refusal.stale else "failed", refusal.cause)
            self._unused[smiles].append(replace(failure, species=species))
        self.ligands: dict[Ligand, str] = named({smiles for smiles, _ in sorted_groups if smiles}, wanted.names)
        self._contents = {
            group: contents(group, self.names, self.levels)
            for (smiles, _), kept in self._conformers.items()
            for group in kept
            if smiles
        }
        self._usual = self._usual_contents()
        self._species = {species for (smiles, species), kept in self._conformers.items() if smiles and kept}

    def conformers(self, ligand: Ligand) -> dict[str, list[Group]]:
        found = {
            species: self._conformers.get((self.ligands[ligand], species), []) for species in self._chemistry.species
        }
        return {species: kept for species, kept in found.items() if kept}

    def references(self) -> dict[str, dict[str, float]]:
        """Each reference species' energies by level, from its lowest structure."""
        lowest = {name: group for name in self._chemistry.references for group in self._conformers.get(("", name), ())}
        return {name: all_energies(group, self.names, self.levels) for name, group in lowest.items()}

    def general_failures(self) -> list[Failure]:
        """Return the failures that belong to no single ligand."""
        failures = [*self._failures("", "")]
        for name in self._chemistry.species:
            if self._species and name not in self._species:
                failures.append(Failure("", name, "", "undefined", "no ligand has this species, so it has no columns"))
        references = self.references()
        for name, isomers in self._chemistry.references.items():
            reactions = (each for each in self._chemistry.reactions if name in each.species)
            if name not in references and self._species & {*map(self._chemistry.owner, reactions)}:
                cause = f"no {isomers[0].formula} at {self.levels.main}, so its reaction has no energy"
                failures.append(Failure("", name, "reference", "undefined", cause))
        return failures

    def failures(self, ligand: Ligand) -> list[Failure]:
        failures, conformers = [*self._failures(ligand.name, self.ligands[ligand])], self.conformers(ligand)
        for species in self._chemistry.species:
            if species not in conformers and (species in self._species or not self._species):
                failures.append(
                    Failure(ligand.name, species, "", "failed", f"no conformer at {self.levels.main or 'any level'}")
                )
            for group in conformers.get(species, ()):
                if gaps := self._gaps(group, species):
                    notes = dict.fromkeys(note for record in group.records + group.cosmo_rs for note in record.notes)
                    cause = f"{group.path}: unlike most conformers, it has no {gaps}"
                    failures.append(Failure(ligand.name, species, "output", "failed", "; ".join([cause, *notes])))
        return failures

    def _failures(self, name: str, smiles: str) -> Iterator[Failure]:
        return (replace(each, ligand=name) for each in self._unused.get(smiles, ()))

    def _usual_contents(self) -> set[tuple[str, str]]:
        """What most conformers have is expected of all. A trial of another method on a few is not."""
        counts = Counter(item for found in self._contents.values() for item in found)
        complexes = sum(bool(group.identity and group.identity.parts) for group in self._contents)
        return {
            item
            for item, count in counts.items()
            if 2 * count > (complexes if item[1] == _STRAIN else len(self._contents))
        }

    def _gaps(self, group: Group, species: str) -> str:
        found, missing = self._contents[group], defaultdict(list)
        for level, kind in sorted(self._usual - found):
            if kind != _STRAIN or self._chemistry.species[species].atoms:
                missing[level].append(kind)
        present = {level for level, kind in found if kind != _STRAIN}
        return ", and no ".join(
            f"{', '.join(kinds) if level in present else 'result'} at {level}" for level, kinds in missing.items()
        )

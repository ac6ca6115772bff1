"""The species, reactions and deltas of one study. Whatever needs them is given them as an argument."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import shipped_toml
from nhc_descriptors.structures.species import FREE, PAPER_SPECIES, WORD, Species, shipped_species

BINDING = "nhc_loss_energy"
_Names = Annotated[tuple[str, ...], Field(min_length=1)]


class Reaction(BaseModel):
    """Its ``name`` is its quantity in the columns, which belong to the first of its species that holds the NHC."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[str, Field(pattern=f"^{WORD}$")]
    reactants: _Names
    products: _Names
    meaning: str = ""

    @property
    def species(self) -> tuple[str, ...]:
        return self.reactants + self.products

    @property
    def equation(self) -> str:
        return f"{' + '.join(self.reactants)} -> {' + '.join(self.products)}"


@dataclass(frozen=True)
class Chemistry:
    """``species`` are those that each ligand has, each after those that it starts from.

    ``references`` are the molecules without an NHC that the reactions need, each with its isomers.
    """

    species: dict[str, Species]
    references: dict[str, tuple[Species, ...]]
    reactions: tuple[Reaction, ...]
    deltas: tuple[tuple[str, str], ...]

    @classmethod
    def of(
        cls,
        paper_species: Sequence[str] = PAPER_SPECIES,
        own_species: Sequence[Species] = (),
        own_reactions: Sequence[Reaction] = (),
        own_deltas: Sequence[tuple[str, str]] = (),
    ) -> Self:
        """Each of the user's species gets its binding energy and its delta to the free carbene, if that is there."""
        shipped = shipped_toml("reactions.toml")
        names = [*shipped["isomers"], *(each.name for each in own_species)]
        if len(set(names)) < len(names):
            raise InputError("two species have the same name; rename a template file")
        species = _with_parents([shipped_species()[n] for n in PAPER_SPECIES if n in paper_species], own_species)
        references = {
            name: tuple(map(shipped_species().__getitem__, each)) for name, each in shipped["isomers"].items()
        }
        references |= {each.name: (each,) for each in own_species if not each.holds_ligand}
        reactions = [each for each in shipped_reactions() if set(each.species) <= {*species, *references}]
        deltas = [(first, second) for first, second in shipped["deltas"] if {first, second} <= set(species)]
        stated = {(each.name, each.reactants) for each in own_reactions}
        for each in (each for each in own_species if each.holds_ligand and FREE in species):
            deltas.append((FREE, each.name))
            if each.atoms and each.gets("energy") and (BINDING, (each.name,)) not in stated:
                fragment = each.without_ligand()
                references.setdefault(fragment.name, (fragment,))
                meaning = f"NHC binding: energy of {each.formula} -> free + {fragment.formula}"
                reactions.append(
                    Reaction(name=BINDING, reactants=(each.name,), products=(FREE, fragment.name), meaning=meaning)
                )
        reactions += own_reactions
        needed = {name for reaction in reactions for name in reaction.species}
        references = {name: isomers for name, isomers in references.items() if name in needed}
        chemistry = cls(species, references, tuple(reactions), tuple(dict.fromkeys([*deltas, *own_deltas])))
        for flaw in chemistry._flaws():
            raise InputError(flaw)
        return chemistry

    @property
    def known(self) -> tuple[Species, ...]:
        """Everything that a geometry of this study can be."""
        return (*self.species.values(), *(isomer for isomers in self.references.values() for isomer in isomers))

    def named(self, species: str) -> Species:
        """Return one of the ligands' species by its name, in any letter case."""
        if species.lower() not in self.species:
            raise InputError(f"unknown species {species!r}; choose from {', '.join(self.species)}")
        return self.species[species.lower()]

    def owner(self, reaction: Reaction) -> str:
        """Return the species whose name the reaction's columns start with."""
        return next(name for name in reaction.species if name in self.species)

    def _flaws(self) -> Iterator[str]:
        """Each check relies on those before it."""
        if not self.species:
            yield "the study has no species that holds the NHC; name one in paper_species or species"
        for first, second in self.deltas:
            if first == second or not {first, second} <= set(self.species):
                yield f"the delta {first}-{second} needs two of the study's species: {', '.join(self.species)}"
        for reaction in self.reactions:
            where = f"the reaction {reaction.name} ({reaction.equation})"
            for name in set(reaction.species) - {*self.species, *self.references}:
                yield f"{where} names {name}, which is not among the study's species"
            if not set(reaction.species) & set(self.species):
                yield f"{where} has no species that holds the NHC"
            change = self._contents(reaction.products)
            change.subtract(self._contents(reaction.reactants))
            if surplus := [f"{count:+d} {part}" for part, count in sorted(change.items()) if count]:
                yield f"{where} is not balanced: its products have {', '.join(surplus)}"
        for (species, name), count in Counter((self.owner(each), each.name) for each in self.reactions).items():
            if count > 1:
                yield f"{species} has two reactions named {name}; rename one"

    def _contents(self, names: Sequence[str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for name in names:
            species = self.species.get(name) or self.references[name][0]
            found.update(atom.element for atom in species.atoms)
            found.update({"NHC": int(species.holds_ligand), "charge": species.charge})
        return found


@cache
def shipped_reactions() -> tuple[Reaction, ...]:
    return tuple(map(Reaction.model_validate, shipped_toml("reactions.toml")["reactions"]))


def _with_parents(shipped: Sequence[Species], own: Sequence[Species]) -> dict[str, Species]:
    """A species starts from those of its parents that the study has. Without any, it gets a search of its own."""
    found: dict[str, Species] = {}
    for species in [*shipped, *(each for each in own if each.holds_ligand)]:
        for name in set(species.starts_from) - {*found, *PAPER_SPECIES}:
            raise InputError(f"{species.name} starts from {name}, which must be a species that is listed before it")
        parents = [found[name] for name in species.starts_from if name in found]
        for parent in parents:
            atoms = {(atom.role, atom.element) for atom in parent.atoms}
            if lacking := [atom.role for atom in species.atoms if (atom.role, atom.element) not in atoms]:
                raise InputError(f"{species.name} cannot start from {parent.name}, which has no atom {lacking[0]}")
        names = tuple(parent.name for parent in parents)
        found[species.name] = species if names == species.starts_from else species.changed(starts_from=names)
    return found

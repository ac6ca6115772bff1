"""Sites: sets of equivalent atoms, or of bonds, angles and torsions through them.

A site's name and columns follow from the species alone, so every ligand has the same ones.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product

from nhc_descriptors.core.column import at_site
from nhc_descriptors.descriptors.quantities import Values
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.species import Species

_MEANINGS = {
    "C2": "the carbene carbon",
    "N": "N1 and N3, the ring atoms beside C2",
    "C45": "C4 and C5, the backbone atoms beside N",
    "R": "the wingtip atoms on N",
    "M2.00": "a point 2.00 Å from C2, where the metal binds",
}
_CORE_SITES = {"C2": "C2", "N1": "N", "N3": "N", "C4": "C45", "C5": "C45", "R1": "R", "R3": "R"}
# An expanded ring's C4 and C5 count as neighbours, though they are not bonded.
_CORE_BONDS = [("C2", "N1"), ("C2", "N3"), ("N1", "C5"), ("N3", "C4"), ("C4", "C5"), ("N1", "R1"), ("N3", "R3")]


@dataclass(frozen=True)
class Site:
    """``paths`` are the equivalent sequences of roles."""

    name: str
    paths: tuple[tuple[str, ...], ...]

    def atoms(self, structure: Structure) -> list[tuple[int, ...]]:
        return [atoms for path in self.paths for atoms in product(*(_filling(structure, role) for role in path))]

    def values(self, quantity: str, structure: Structure, measure: Callable[..., float]) -> Values:
        """``measure`` on each path's atoms: one value, or the mean, min and max of equivalent ones."""
        return self.summary(quantity, [measure(*atoms) for atoms in self.atoms(structure)])

    def summary(self, quantity: str, found: list[float]) -> Values:
        if not found or math.isnan(sum(found)):  # min and max would pass over a NaN in some places
            found = [math.nan]
        if len(self.paths) == 1:
            yield at_site(quantity, self.name), found[0]
            return
        yield at_site(quantity, self.name, "mean"), math.fsum(found) / len(found)
        yield at_site(quantity, self.name, "min"), min(found)
        yield at_site(quantity, self.name, "max"), max(found)


def site_meaning(species: Species, site: str) -> str:
    """Return what ``columns.csv`` calls a site. A bond or an angle goes by its name."""
    atoms = [atom for atom in species.atoms if atom.site == site]
    if not atoms:
        return _MEANINGS.get(site, site)
    plain = f"the {atoms[0].element} atom{'s' * (len(atoms) > 1)} {', '.join(atom.role for atom in atoms)}"
    return next(
        (atom.meaning for atom in atoms if atom.meaning),
        plain if atoms[1:] or site != atoms[0].element else f"the {site} atom",
    )


def _filling(structure: Structure, role: str) -> list[int]:
    return structure.wingtips[f"N{role[1]}"] if role in ("R1", "R3") else [structure.roles[role]]


def _site_of(species: Species) -> dict[str, str]:
    return _CORE_SITES | {atom.role: atom.site for atom in species.atoms if atom.site}


def _grouped(species: Species, paths: Iterable[tuple[str, ...]], both_ways: bool = False) -> list[Site]:
    """Paths by site. Of a path and its reverse, the one that starts nearer to the metal, then to C2, is kept."""
    site_of = _site_of(species)
    order = list(dict.fromkeys([site_of.get(species.metal or "", "C2"), *site_of.values()]))
    groups: dict[str, list[tuple[str, ...]]] = {}
    for path in paths:
        ranks = [order.index(site_of[role]) for role in path]
        if ranks < ranks[::-1] or (ranks == ranks[::-1] and (both_ways or path <= path[::-1])):
            groups.setdefault("-".join(site_of[role] for role in path), []).append(path)
    return [Site(name, tuple(group)) for name, group in groups.items()]


@cache
def path_sites(species: Species, length: int) -> list[Site]:
    """The sites of ``length`` atoms in a row: 1 for atoms, 2 for bonds, 3 for angles, 4 for torsions."""
    site_of = _site_of(species)
    bonds = [bond for bond in _CORE_BONDS + species.bonds if set(bond) <= set(site_of)]
    steps = bonds + [(b, a) for a, b in bonds]
    paths: list[tuple[str, ...]] = [(role,) for role in site_of]
    for _ in range(length - 1):
        paths = [(*path, b) for path in paths for a, b in steps if a == path[-1] and b not in path]
    return _grouped(species, paths)


@cache
def pair_sites(species: Species, both_ways: bool = False) -> list[Site]:
    """Every pair of core and fragment atoms, and the bonds to the wingtips."""
    roles = [role for role, site in _site_of(species).items() if site != "R"]
    pairs = [(a, b) for a in roles for b in roles if a != b]
    return _grouped(species, [*pairs, ("N1", "R1"), ("N3", "R3")], both_ways)

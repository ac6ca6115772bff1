"""Species: what is bound to the carbene, and in which geometry. The data are in ``templates/species``."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations

import numpy as np
from ase.data import atomic_numbers
from pydantic import BaseModel, ConfigDict

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.bonds import IS_METAL, covalent_bonds
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.vectors import angle

LIGAND_SPECIES = ("cis", "trans", "pdcl2", "free")


class FragmentAtom(BaseModel):
    """``site`` groups equivalent atoms in columns; an atom without one has no descriptors of its own.

    ``position`` is in Å, with C2 at the origin, its ring in the xz plane and its lone pair along z.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    role: str
    element: str
    site: str | None = None
    bonded_to: str | None = None
    position: tuple[float, float, float]

    @property
    def number(self) -> int:
        return int(atomic_numbers[self.element])


class Species(BaseModel):
    """A fragment on the carbene or, without ``holds_ligand``, a reference molecule.

    Its conformers come from those of the species in ``starts_from``, with atoms removed, or else from a search.
    With ``open_site``, the ligand may touch the metal a second time.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    formula: str
    holds_ligand: bool = True
    open_site: bool = False
    starts_from: tuple[str, ...] = ()
    atoms: tuple[FragmentAtom, ...]

    @cached_property
    def metal(self) -> str | None:
        return next((atom.role for atom in self.atoms if IS_METAL[atom.number]), None)

    @cached_property
    def bonds(self) -> list[tuple[str, str]]:
        """Those that the template states, then those that close its rings."""
        stated = [(atom.bonded_to, atom.role) for atom in self.atoms if atom.bonded_to]
        near = covalent_bonds(self.fragment()).tolist() if self.atoms else []
        seen = [(self.atoms[a].role, self.atoms[b].role) for a, b in near]
        return stated + [bond for bond in seen if bond not in stated]

    @cached_property
    def donors(self) -> list[str]:
        """The roles bound to the metal, C2 among them."""
        return [b if a == self.metal else a for a, b in self.bonds if self.metal in (a, b)]

    @cached_property
    def elements(self) -> list[int]:
        return sorted(atom.number for atom in self.atoms)

    @cached_property
    def metal_angles(self) -> dict[tuple[str, str, str], float]:
        """Between each two donors."""
        corners = [(a, self.metal or "", b) for a, b in combinations(self.donors, 2)]
        return {corner: angle(*map(self.position, corner)) for corner in corners}

    def position(self, role: str) -> Floats:
        return np.array(next((atom.position for atom in self.atoms if atom.role == role), (0.0, 0.0, 0.0)))

    def fragment(self) -> Geometry:
        return Geometry(
            np.array([atom.number for atom in self.atoms], dtype=np.int64),
            np.array([atom.position for atom in self.atoms]).reshape(-1, 3),
        )


_added: ContextVar[tuple[Species, ...]] = ContextVar("added_species", default=())


@contextmanager
def with_species(added: Sequence[Species]) -> Iterator[None]:
    """Within this, a user's own species are known too. Workers inherit them from their caller."""
    token = _added.set(tuple(added))
    try:
        yield
    finally:
        _added.reset(token)


def added_species() -> tuple[Species, ...]:
    return _added.get()


def all_species() -> dict[str, Species]:
    return shipped_species() | {species.name: species for species in added_species()}


def ligand_species() -> list[str]:
    """The names of the species that each ligand has."""
    return [*LIGAND_SPECIES, *(species.name for species in added_species())]


@cache
def shipped_species() -> dict[str, Species]:
    templates = sorted(files("nhc_descriptors.templates").joinpath("species").iterdir(), key=lambda t: t.name)
    found = [
        Species(name=template.name.removesuffix(".toml"), **tomllib.loads(template.read_text(encoding="utf-8")))
        for template in templates
    ]
    return {species.name: species for species in found}

"""Species: what is bound to the carbene, and in which geometry. The data are in ``templates/species``."""

import tomllib
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
from ase.data import atomic_numbers
from pydantic import BaseModel, ConfigDict, Field

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.bonds import IS_METAL, covalent_bonds
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.vectors import angle

FREE = "free"
#: The species of the paper, which a study has unless it leaves them out.
PAPER_SPECIES = ("cis", "trans", "pdcl2", FREE)
#: The pattern of a name that becomes part of columns' names.
WORD = r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*"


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
    #: What ``columns.csv`` calls its site. One atom of the site states it.
    meaning: str = ""

    @property
    def number(self) -> int:
        return int(atomic_numbers[self.element])


class Species(BaseModel):
    """A fragment on the carbene or, without ``holds_ligand``, a reference molecule.

    Its conformers come from those of the species in ``starts_from``, with atoms removed, or else from a search.
    With ``open_site``, the ligand may touch the metal a second time. The ``charge`` is the fragment's, and the
    ``multiplicity`` the whole species'.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    formula: str
    holds_ligand: bool = True
    open_site: bool = False
    starts_from: tuple[str, ...] = ()
    atoms: tuple[FragmentAtom, ...]
    charge: Annotated[int, Field(ge=-4, le=4)] = 0
    multiplicity: Annotated[int, Field(ge=1, le=8)] = 1
    #: The families of descriptors that it gets, where that is not all.
    families: tuple[str, ...] | None = None
    #: Whether the angles at the metal must stay near the template's. A fragment that has lost its NHC may relax.
    keeps_shape: bool = True

    def gets(self, family: str) -> bool:
        return self.families is None or family in self.families

    def molecule(self, geometry: Geometry) -> Molecule:
        return Molecule.of(geometry, self.charge, self.multiplicity)

    def changed(self, **fields: Any) -> Self:
        return self.model_validate(self.model_dump() | fields)

    def without_ligand(self) -> Self:
        """Return the fragment alone, with the same charge and multiplicity."""
        atoms = [self.atoms[0].model_copy(update={"bonded_to": None}), *self.atoms[1:]]
        formula = self.fragment().to_atoms().get_chemical_formula("metal")
        state = [f"charge {self.charge:+d}"] * bool(self.charge) + [f"multiplicity {self.multiplicity}"]
        return self.changed(
            name=f"{self.name}_fragment",
            formula=f"{formula} ({', '.join(state)})",
            atoms=atoms,
            holds_ligand=False,
            open_site=True,
            starts_from=(),
            keeps_shape=False,
        )

    @property
    def is_free_carbene(self) -> bool:
        """Whether it is the singlet carbene alone, which has a lone pair."""
        return self.holds_ligand and (self.atoms, self.charge, self.multiplicity) == ((), 0, 1)

    @property
    def isomers(self) -> tuple[Species, ...]:
        """Itself, and those of the built-in species that it could turn into."""
        return self, *(
            each for each in shipped_species().values() if each.name != self.name and each._kind == self._kind
        )

    @property
    def _kind(self) -> object:
        return self.holds_ligand, self.elements, self.charge, self.multiplicity, self.keeps_shape

    @cached_property
    def metal(self) -> str | None:
        return next((atom.role for atom in self.atoms if IS_METAL[atom.number]), None)

    @cached_property
    def bonds(self) -> list[tuple[str, str]]:
        """The bonds that the template states, then those that close its rings."""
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
        corners = [(a, self.metal or "", b) for a, b in combinations(self.donors, 2) if self.keeps_shape]
        return {corner: angle(*map(self.position, corner)) for corner in corners}

    def position(self, role: str) -> Floats:
        return np.array(next((atom.position for atom in self.atoms if atom.role == role), (0.0, 0.0, 0.0)))

    def fragment(self) -> Geometry:
        return Geometry(
            np.array([atom.number for atom in self.atoms], dtype=np.int64),
            np.array([atom.position for atom in self.atoms]).reshape(-1, 3),
        )


@cache
def shipped_species() -> dict[str, Species]:
    templates = sorted(files("nhc_descriptors.templates").joinpath("species").iterdir(), key=lambda t: t.name)
    found = [
        Species(name=template.name.removesuffix(".toml"), **tomllib.loads(template.read_text(encoding="utf-8")))
        for template in templates
    ]
    return {species.name: species for species in found}

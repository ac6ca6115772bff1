"""A user's own species, read from a template file and checked."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers, covalent_radii
from pydantic import ValidationError

from nhc_descriptors.core.bonds import BOND_STRETCH, IS_METAL
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import read_toml
from nhc_descriptors.structures.species import WORD, Species, shipped_species

MAX_TEMPLATE_ATOMS = 100
_WORD = re.compile(WORD)
_CORE_NAMES = {"C2", "N1", "N3", "C4", "C5", "R1", "R3", "N", "C45", "R"}


def read_species(path: Path) -> Species:
    """The file's name is the species'."""
    try:
        species = Species.model_validate({**read_toml(path), "name": path.stem.lower()})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    for flaw in _flaws(species):
        raise InputError(f"{path}: {flaw}")
    return species


def _flaws(species: Species) -> Iterator[str]:
    """Each check relies on those before it."""
    if not _WORD.fullmatch(species.name) or species.name in shipped_species() or species.name == "meta":
        yield "rename the file: a species needs a name of its own, of letters, digits and single underscores"
    if len(species.atoms) > MAX_TEMPLATE_ATOMS:
        yield f"a template holds at most {MAX_TEMPLATE_ATOMS} atoms"
    if species.is_free_carbene or not (species.atoms or species.holds_ligand):
        yield "a template needs atoms, or else a charge or a multiplicity that tells it from the free carbene"
    first_bond = "C2" if species.holds_ligand else None
    roles: list[str] = []
    for atom in species.atoms:
        for word in filter(None, (atom.role, atom.site)):
            if not _WORD.fullmatch(word) or word in _CORE_NAMES or word.endswith(("_mean", "_min", "_max")):
                yield f"{word!r} is taken by the NHC or a statistic, or is not a word of letters and digits"
        if atom.role in roles:
            yield f"two atoms have the role {atom.role}"
        if not 0 < atomic_numbers.get(atom.element, 0) <= 86:
            yield f"{atom.role}: {atom.element!r} is not an element up to radon"
        if IS_METAL[atom.number] and roles:
            yield f"{atom.role}: a metal must be the first atom, and there is only one"
        if atom.bonded_to not in (roles or (first_bond,)):
            yield f"{atom.role}: bonded_to must be {'an earlier role' if roles else first_bond or 'left out'}"
        roles.append(atom.role)
    fragment = species.molecule(species.fragment())
    if (fragment.electrons - fragment.unpaired) % 2:
        parity = "odd" if fragment.electrons % 2 else "even"
        yield f"its electrons are {parity} in number, which does not fit its charge and multiplicity; state these"
    for first, second in species.bonds:
        length = np.linalg.norm(species.position(first) - species.position(second))
        radii = sum(covalent_radii[_number(species, role)] for role in (first, second))
        if not (1.3 < length < 3 if species.metal in (first, second) else 0.6 < length / radii < BOND_STRETCH):
            yield f"the bond {first}-{second} is {length:.2f} Å long; positions are in Å, with C2 at the origin"
    for x, y, z in [atom.position for atom in species.atoms[:1] if species.holds_ligand]:
        if not np.hypot(x, y) < z / 2:
            yield "the first atom must lie along the z axis, which is the carbene's lone pair"


def _number(species: Species, role: str) -> int:
    return next((atom.number for atom in species.atoms if atom.role == role), atomic_numbers["C"])

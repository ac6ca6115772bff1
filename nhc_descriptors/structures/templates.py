"""A user's own species, read from a template file and checked."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers
from pydantic import ValidationError

from nhc_descriptors.core.bonds import IS_METAL, covalent_bonds
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import read_toml
from nhc_descriptors.structures.species import Species, shipped_species

MAX_TEMPLATE_ATOMS = 100
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")  # it becomes part of columns' names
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
    if not _WORD.fullmatch(species.name) or species.name in shipped_species():
        yield "rename the file: a species needs a name of its own, of letters, digits and single underscores"
    if species.starts_from or not species.holds_ligand:
        yield "starts_from and holds_ligand are for the built-in species"
    if not 0 < len(species.atoms) <= MAX_TEMPLATE_ATOMS:
        yield f"a template holds 1 to {MAX_TEMPLATE_ATOMS} atoms"
    roles: list[str] = []
    for atom in species.atoms:
        for word in filter(None, (atom.role, atom.site)):
            if not _WORD.fullmatch(word) or word in _CORE_NAMES or word.endswith(("_mean", "_min", "_max")):
                yield f"{word!r} is taken by the NHC or a statistic, or is not a word of letters and digits"
        if atom.role in roles:
            yield f"two atoms have the role {atom.role}"
        if not 0 < atomic_numbers.get(atom.element, 0) <= 86:
            yield f"{atom.role}: {atom.element!r} is not an element up to radon"
        if bool(IS_METAL[atom.number]) == bool(roles):
            yield f"{atom.role}: the first atom must be the metal, and the only one"
        if atom.bonded_to not in (roles or ["C2"]):
            yield f"{atom.role}: bonded_to must be {'an earlier role' if roles else 'C2'}"
        roles.append(atom.role)
    fragment = species.fragment()
    if fragment.numbers.sum() % 2:
        yield "its electrons are odd in number; only neutral closed-shell species can be calculated"
    near = {(roles[a], roles[b]) for a, b in covalent_bonds(fragment).tolist()}
    for first, second in species.bonds:
        length = np.linalg.norm(species.position(first) - species.position(second))
        if not (1.5 < length < 3 if species.metal in (first, second) else (first, second) in near):
            yield f"the bond {first}-{second} is {length:.2f} Å long; positions are in Å, with C2 at the origin"
    x, y, z = species.atoms[0].position
    if not np.hypot(x, y) < z / 2:
        yield "the metal must lie along the z axis, which is the carbene's lone pair"

"""Conformers from elsewhere: CREST's search, and users' own files. Every frame is checked, as our own are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nhc_descriptors.conformers.selection import low_and_distinct, representatives
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError, StructureError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.crest import metadynamics
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import Structure, perceive
from nhc_descriptors.structures.species import Species


@dataclass(frozen=True, eq=False)
class SearchResult:
    """All the sound conformers, those that stand for their clusters, and why each other frame was dropped."""

    conformers: list[Conformer]
    representatives: list[Conformer]
    dropped: list[str]


def held_atoms(structure: Structure) -> list[int]:
    """The fragment's heavy atoms, and C2, without which nothing keeps the NHC in the square plane."""
    fragment = [structure.roles[atom.role] for atom in structure.species.atoms if atom.site]
    return [structure.roles["C2"], *fragment] if fragment else []


def crest_search(built: Structure, window: float, clusters: int, mode: str, optimiser: Engine) -> SearchResult:
    # CREST guesses its bonds from the start, and restrains the fragment to the start's distances.
    start = checked(optimiser.optimise(built.molecule, built.bonds).geometry, built)
    found = metadynamics(
        start.molecule, held_atoms(start), window, clusters, [] if mode == "default" else [f"--{mode}"]
    )
    sound, dropped = sound_frames(found.conformers, start)
    if not sound:
        raise StructureError(f"none of CREST's conformers is still {built.species.formula}: {dropped[0]}")
    if dropped and len(sound) == 1:
        dropped.append(f"only one of CREST's {len(found.conformers)} conformers is left")
    own, lost = sound_frames(found.representatives, start)
    distinct = low_and_distinct(sound, built.species, window)
    # A cluster whose lowest member is unsound would be lost with it.
    return SearchResult(
        distinct, representatives(distinct, built.species, clusters, 0) if lost or not own else own, dropped
    )


def sound_frames(frames: Sequence[Conformer], start: Structure) -> tuple[list[Conformer], list[str]]:
    sound, dropped = [], []
    for number, frame in enumerate(frames, start=1):
        try:
            if frame.energy >= 0:
                raise StructureError("its optimisation failed")
            checked(frame.geometry, start)
            sound.append(frame)
        except StructureError as error:
            dropped.append(f"frame {number}: {error}")
    return sound, dropped


def sorted_frames(frames: Sequence[Geometry], among: Sequence[Species]) -> tuple[tuple[str, str], list[int], list[str]]:
    """A file's SMILES and species, which are those of most of its frames, their indices, and why others are dropped."""
    kinds: dict[int, tuple[str, str]] = {}
    dropped: dict[int, str] = {}
    for number, frame in enumerate(frames, start=1):
        try:
            structure = perceive(frame, among)
            kinds[number] = checked(frame, structure).smiles, structure.species.name
        except (StructureError, InputError) as error:
            dropped[number] = str(error)
    if not kinds:
        raise InputError(f"no frame is a sound NHC species (frame 1: {dropped[1]})")
    kind, *others = Counter(kinds.values()).most_common(2)
    if others and others[0][1] == kind[1]:
        raise InputError("it holds as many frames of one ligand or species as of another; give one file for each")
    smiles, species = kind[0]
    for number, found in kinds.items():
        if found != (smiles, species):
            dropped[number] = f"it is {found[1]}, not {species}" if found[0] == smiles else "it is another ligand"
    kept = [number - 1 for number in kinds if number not in dropped]
    return (smiles, species), kept, [f"frame {number}: {dropped[number]}" for number in sorted(dropped)]

"""Users' own ensembles, which a study keeps in the place of a search."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, digest, file_digest, read_text, write_atomically
from nhc_descriptors.core.structure_files import read_geometries, xyz_frames, xyz_text
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.pipelines.collect.naming import named
from nhc_descriptors.structures.chemistry import Chemistry
from nhc_descriptors.study.earlier import keep_changed
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest, OwnEnsemble

MAX_FRAMES = 10_000


def read_own(
    files: Iterable[PathLike], known: Sequence[Ligand], chemistry: Chemistry
) -> tuple[dict[OwnEnsemble, str], list[Ligand]]:
    """Each file's record with its sound frames as text, and the ligands in them that are not ``known``."""
    found: dict[OwnEnsemble, str] = {}
    new: list[Ligand] = []
    for path in map(Path, files):
        from nhc_descriptors.conformers.outside import sorted_frames  # loads the engines

        frames = read_geometries(path)
        try:
            if len(frames) > MAX_FRAMES:
                raise InputError(f"more than the limit of {MAX_FRAMES} frames")
            (smiles, species), kept, dropped = sorted_frames(frames, chemistry.known)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        ligands = named([smiles], known)
        names = {ligand.name for ligand in ligands}
        owners = {ligand.smiles for ligand in known if ligand.name in names}
        new += [] if owners else ligands
        comments = [line for _, line in xyz_frames(read_text(path), path)] if path.suffix.lower() == ".xyz" else []
        text = xyz_text((frames[n], comments[n] if comments else "") for n in kept)
        for owner in owners or [smiles]:
            causes = tuple(f"{path.name}, {cause}" for cause in dropped)
            found[
                OwnEnsemble(smiles=owner, species=species, file=f"ensembles/{digest(text, 16)}.xyz", dropped=causes)
            ] = text
    return found, new


def keep_own(study: Study, manifest: Manifest, new: dict[OwnEnsemble, str]) -> None:
    """Write the study's copies of the ``new`` ensembles, and check the others. Each is named after its content."""
    for ensemble, text in new.items():
        keep_changed(study, study.path / ensemble.file, digest(text))
        write_atomically(study.path / ensemble.file, text)
    for ligand in manifest.ligands:
        for ensemble in manifest.ensembles_of(ligand):
            if file_digest(path := study.path / ensemble.file, 16) != path.stem:
                raise InputError(
                    f"{path}: the study's copy of your {ensemble.species} ensemble of {ligand.name} is missing or "
                    f"changed; give the original with --ensemble again, or take its entry out of {study.manifest_path}"
                )

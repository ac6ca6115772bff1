"""Writing one ligand's conformers and result into a study, without losing what was there."""

import logging

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.files import file_digest, write_atomically
from nhc_descriptors.core.structure_files import ensemble_text
from nhc_descriptors.core.text import counted
from nhc_descriptors.execution.store import json_codec
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.study.earlier import keep_changed, keep_earlier
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import LigandResult, Summary


def save_ligand(
    study: Study, manifest: Manifest, ligand: Ligand, result: LigandResult, conformers: dict[str, list[Conformer]]
) -> None:
    """A row that changes, and a conformer file that the user has changed, are first copied to ``earlier``."""
    folder, key = study.ligand_folder(ligand.name), manifest.key(ligand)
    texts = {species: ensemble_text(found) for species, found in conformers.items()}
    text = json_codec(tuple[str, LigandResult]).dump_json(((key, result),)).decode()
    old, new = study.stored_summary(ligand.name), result.summary(key, text, texts)
    if old and _replaces_row(old, new, manifest):
        keep_earlier(study, whole=True)
        _name_lost_conformers(ligand, old, new)
    paths = {species: folder / f"{species}.xyz" for species in manifest.workflow.chemistry.species}
    for species, path in paths.items():
        keep_changed(study, path, old.files.get(species, "") if old else "", new.files.get(species, ""))
    # These vouch for the ensembles beside them, so they go first and come back last.
    for name in ("summary.json", "result.json"):
        (folder / name).unlink(missing_ok=True)
    for species, path in paths.items():
        if species in texts:
            write_atomically(path, texts[species])
        else:
            path.unlink(missing_ok=True)
    write_atomically(folder / "result.json", text)
    write_atomically(folder / "summary.json", json_codec(Summary).dump_json((new,)).decode())


def has_its_conformers(study: Study, ligand: Ligand, summary: Summary) -> bool:
    """Say whether every conformer file is there and, where the summary can tell, as it was written."""
    folder = study.ligand_folder(ligand.name)
    found = {species: file_digest(folder / f"{species}.xyz") for species in summary.counts}
    return all(found.values()) and summary.files.items() <= found.items()


def _replaces_row(old: Summary, new: Summary, manifest: Manifest) -> bool:
    if not old.counts or old.content == new.content:
        return False
    # A run that tries failed jobs again only adds to its stored ones. Outputs that are parsed can also go away.
    only_adds = not old.complete and not manifest.parsed
    return old.key != new.key or (old.numbers != new.numbers and not only_adds)


def _name_lost_conformers(ligand: Ligand, old: Summary, new: Summary) -> None:
    for species, count in old.counts.items():
        if old.key == new.key and new.counts and (left := new.counts.get(species, 0)) < count:
            message = f"{ligand.name}, {species}: now has {counted(left, 'conformer')}, where the study had {count}"
            logging.getLogger(__name__).info(message)

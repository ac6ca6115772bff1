"""Computes the catalogue with the default workflow, and packs it as the shipped library.

Usage: build_library.py FOLDER. The study stays in FOLDER, so this can be stopped and run again.
"""

import sys
import zipfile

import nhc_descriptors as nhc
from nhc_descriptors.cli.printing import progress_bar
from nhc_descriptors.core.files import LIBRARY_ARCHIVE, folder_name
from nhc_descriptors.study.export import write_tables
from nhc_descriptors.study.folder import TABLES

names = list(nhc.list_ligands()["name"])
with progress_bar() as progress:
    study = nhc.run(names, sys.argv[1], workflow="xtb", progress=progress)
manifest = study.manifest()
manifest.ligands = [ligand for name in names for ligand in manifest.ligands if ligand.name == name]
study.save_manifest(manifest)
write_tables(study, manifest)
if failed := [str(failure) for failure in study.problems() if failure.status == "failed"]:
    sys.exit("\n".join(failed))

own = [*(f"{species}.xyz" for species in manifest.workflow.chemistry.species), "summary.json"]
members = ["study.json", *TABLES, *(f"ligands/{folder_name(name)}/{file}" for name in names for file in own)]
partial = LIBRARY_ARCHIVE.with_suffix(".partial")
with zipfile.ZipFile(partial, "w") as archive:
    for member in members:  # undated, so that the same numbers give the same file
        archive.writestr(zipfile.ZipInfo(member), (study.path / member).read_bytes(), zipfile.ZIP_LZMA)
partial.replace(LIBRARY_ARCHIVE)
print(f"{len(names)} ligands, {LIBRARY_ARCHIVE.stat().st_size / 1e6:.1f} MB")

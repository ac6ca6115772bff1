"""Runs CREST on the benchmark's trans complexes, and keeps each ensemble with its CPU time in benchmarks/crest.

This takes hours. Finished runs are not repeated. Usage: crest_reference.py [LIGAND:MODE ...]
"""

import json
import resource
import sys
from pathlib import Path

from nhc_descriptors.conformers.ensembles import held_atoms
from nhc_descriptors.core.files import folder_name
from nhc_descriptors.core.structure_files import ensemble_text
from nhc_descriptors.engines.crest import metadynamics
from nhc_descriptors.engines.gfn2 import Molecule
from nhc_descriptors.engines.programs import program_version
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.species import all_species

FOLDER = Path(__file__).with_name("crest")
SMILES = {"IMesCy": "Cc1cc(C)c(N2[C]N(C3CCCCC3)C=C2)c(C)c1", "ICyOct": "C1=CN(C2CCCCCCC2)[C]N1C1CCCCCCC1"}


def ligand(name):
    return resolve_one(SMILES.get(name, name))


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(name, mode):
    stem = FOLDER / f"{folder_name(name)}_{mode}"
    if stem.with_suffix(".json").exists():
        return
    built = build_structure(ligand(name).smiles, all_species()["trans"], 0)
    start, _ = Molecule(built.geometry).optimise(built.bonds)
    before = children_seconds()
    found = metadynamics(start, held_atoms(built), 6.0, 10, [] if mode == "default" else [f"--{mode}"])
    record = {"cpu_seconds": round(children_seconds() - before, 1), "crest": program_version("crest")}
    FOLDER.mkdir(exist_ok=True)
    Path(f"{stem}_all.xyz").write_text(ensemble_text(found.conformers))
    Path(f"{stem}_clusters.xyz").write_text(ensemble_text(found.representatives))
    stem.with_suffix(".json").write_text(json.dumps(record | {"conformers": len(found.conformers)}) + "\n")
    print(name, mode, record, len(found.conformers), flush=True)


if __name__ == "__main__":
    for item in sys.argv[1:]:
        run(*item.split(":"))

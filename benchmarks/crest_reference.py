"""Runs CREST on the benchmark's trans complexes, and keeps each ensemble with its CPU time in benchmarks/crest.

This takes hours. Finished runs are not repeated. Usage: crest_reference.py [LIGAND:MODE ...]
"""

import json
import lzma
import resource
import sys
from pathlib import Path

from nhc_descriptors.conformers.outside import held_atoms
from nhc_descriptors.core.files import folder_name
from nhc_descriptors.core.structure_files import ensemble_frames, ensemble_text
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.engines.crest import metadynamics
from nhc_descriptors.engines.gfn2.engine import Gfn2
from nhc_descriptors.execution.programs import program_version
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.species import shipped_species

FOLDER = Path(__file__).with_name("crest")
SMILES = {"IMesCy": "Cc1cc(C)c(N2[C]N(C3CCCCC3)C=C2)c(C)c1", "ICyOct": "C1=CN(C2CCCCCCC2)[C]N1C1CCCCCCC1"}


def ligand(name):
    return resolve_one(SMILES.get(name, name))


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(name, mode):
    if (FOLDER / f"{folder_name(name)}_{mode}.json.xz").exists():
        return
    built = build_structure(ligand(name).smiles, shipped_species()["trans"], 0)
    start = Gfn2().optimise(built.molecule, built.bonds).geometry
    before = children_seconds()
    found = metadynamics(start, held_atoms(built), 6.0, 10, [] if mode == "default" else [f"--{mode}"])
    keep(name, mode, children_seconds() - before, program_version("crest"), found)


def keep(name, mode, seconds, version, found):
    """The conformers within 4 kcal/mol, and the clusters' representatives."""
    low = [each for each in found.conformers if HARTREE_TO_KCAL * (each.energy - found.conformers[0].energy) <= 4]
    record = {"cpu_seconds": seconds, "crest": version, "low": ensemble_text(low)}
    record["clusters"] = ensemble_text(found.representatives or found.conformers[:10])
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{folder_name(name)}_{mode}.json.xz").write_bytes(lzma.compress(json.dumps(record).encode()))


def kept_runs(name):
    """Each mode's CPU seconds, low conformers and cluster representatives."""
    runs = {}
    for path in sorted(FOLDER.glob(f"{folder_name(name)}_*.json.xz")):
        record = json.loads(lzma.decompress(path.read_bytes()))
        frames = [ensemble_frames(record[key], path) for key in ("low", "clusters")]
        runs[path.name.split("_")[1].split(".")[0]] = (record["cpu_seconds"], *frames)
    return runs


if __name__ == "__main__":
    for item in sys.argv[1:]:
        run(*item.split(":"))

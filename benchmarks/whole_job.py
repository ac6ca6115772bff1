"""One ligand by the default workflow beside CREST, xtb and morfeus: CPU time, and how far the descriptors differ.

Usage: whole_job.py LIGAND FOLDER. CREST's study is kept in FOLDER with its time, since it takes from half an hour up.
"""

import os

from nhc_descriptors.engines.native import worker_environment

os.environ.update(worker_environment())

import sys
import tempfile
import time
from pathlib import Path

import morfeus
from crest_reference import children_seconds, ligand

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.sites import pair_sites, path_sites
from nhc_descriptors.structures.perception import perceive

KEY_COLUMNS = ["free__vbur_4.0__C2__mean", "trans__quadrupole_anisotropy__mean"]


def timed_run(source, folder, workflow):
    before = children_seconds() + time.process_time()
    nhc.run(source, folder, workflow=workflow)
    return children_seconds() + time.process_time() - before


def morfeus_seconds(atoms):
    """A conformer's buried volumes, Sterimol axes, SASA and dispersion. Its slow cone angle is left out."""
    structure, molecule = perceive(Geometry.from_atoms(atoms)), (atoms.numbers, atoms.positions)
    start = time.process_time()
    for site in path_sites(structure.species, 1):
        for (centre,) in site.atoms(structure):
            for radius in (3.0, 3.5, 4.0, 5.0):
                morfeus.BuriedVolume(*molecule, centre + 1, radius=radius, include_hs=True, radii_scale=1)
    for site in pair_sites(structure.species, both_ways=True):
        for first, second in site.atoms(structure):
            morfeus.Sterimol(*molecule, first + 1, second + 1)
    morfeus.SASA(*molecule)
    morfeus.Dispersion(*molecule)
    return time.process_time() - start


name, kept = sys.argv[1], Path(sys.argv[2])
source, clock = nhc.Ligand(name, ligand(name).smiles), kept / "cpu_seconds.txt"
if not clock.exists():
    seconds = timed_run(source, kept, "crest")
    clock.write_text(f"{seconds}\n")
theirs = nhc.Study.open(kept)
sterics = sum(morfeus_seconds(atoms) for s in ("cis", "trans", "pdcl2", "free") for atoms in theirs.ensemble(name, s))
with tempfile.TemporaryDirectory() as folder:
    seconds, ours = timed_run(source, folder, "xtb"), nhc.Study.open(folder)
    their_seconds = float(clock.read_text())
    ratio = (their_seconds + sterics) / seconds
    print(f"{seconds:.0f} s; CREST and xtb {their_seconds:.0f} s, morfeus {sterics:.0f} s; {ratio:.0f}x")
    lowest = [study.conformers.groupby("species")["energy"].agg(["min", "size"]) for study in (ours, theirs)]
    print("our lowest less theirs, kcal/mol:", (HARTREE_TO_KCAL * (lowest[0] - lowest[1])["min"]).round(2).to_dict())
    print("conformers:", [table["size"].to_dict() for table in lowest])
    rows = [study.descriptors.loc[name].filter(regex="^(?!meta__)").astype(float) for study in (ours, theirs)]
    print({column: (round(rows[0][column], 2), round(rows[1][column], 2)) for column in KEY_COLUMNS})
    print("Absolute differences by family and unit: the median column, and the worst tenth")
    differences = (rows[0] - rows[1]).abs().groupby([ours.columns["family"], ours.columns["unit"]])
    print(differences.quantile([0.5, 0.9]).unstack().round(3).to_string())

"""One ligand by the default workflow beside CREST, xtb and morfeus, in CPU time. Usage: whole_job.py LIGAND

The CREST workflow takes from half an hour up, so its time is kept in crest/whole_job.json.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import json
import sys
import tempfile
import time

import morfeus
from crest_reference import FOLDER, ligand
from timing import timed_command

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.descriptors.sites import pair_sites, path_sites
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.structures.species import shipped_species


def morfeus_seconds(atoms):
    """A conformer's buried volumes, Sterimol axes, SASA and dispersion. Its slow cone angle is left out."""
    structure, molecule = (
        perceive(Geometry.from_atoms(atoms), [*shipped_species().values()]),
        (atoms.numbers, atoms.positions),
    )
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


name, kept = sys.argv[1], FOLDER / "whole_job.json"
smiles, clocks = ligand(name).smiles, json.loads(kept.read_text())
if name not in clocks:
    with tempfile.TemporaryDirectory() as folder:
        clocks[name] = round(timed_command("run", smiles, "-o", folder, "-w", "crest").cpu, 1)
    kept.write_text(json.dumps(clocks) + "\n")
with tempfile.TemporaryDirectory() as folder:
    seconds, ours = timed_command("run", smiles, "-o", folder, "-j", 1).cpu, nhc.Study.open(folder)
    row = ours.descriptors.index[0]
    sterics = sum(morfeus_seconds(atoms) for s in ("cis", "trans", "pdcl2", "free") for atoms in ours.ensemble(row, s))
ratio = (clocks[name] + sterics) / seconds
print(f"{seconds:.0f} s; CREST and xtb {clocks[name]:.0f} s, morfeus {sterics:.0f} s; {ratio:.0f}x")

"""Optimisation against `xtb --opt`, from the same built structure, in CPU time on one core.

Usage: optimiser.py [gfn1|gfn2]. The default level costs what gfn1 does, but the xtb program lacks its correction.
"""

import os

from nhc_descriptors.execution.native import compute_like_a_worker

os.environ["OMP_STACKSIZE"] = "1G"
compute_like_a_worker()

import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crest_reference import children_seconds

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.settings.method import OPTIMISERS
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.structures.species import shipped_species

LIGANDS = ["IiPr", "TPT", "IMes", "CAAC-Et2", "SIPr", "IPaul", "IHept"]
LEVEL = (sys.argv[1:] or ["gfn1"])[0]


def optimised(atoms, species):
    structure = as_species(Geometry.from_atoms(atoms), shipped_species()[species])
    return OPTIMISERS[LEVEL].optimise(structure.molecule, structure.bonds)


def xtb(atoms):
    with tempfile.TemporaryDirectory() as folder:
        atoms.write(Path(folder, "in.xyz"), format="xyz")
        start = children_seconds()
        arguments = ["xtb", "in.xyz", "--gfn", LEVEL[-1], "--opt"]
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True)
    return float(re.search(r"TOTAL ENERGY\s+(\S+)", done.stdout)[1]), children_seconds() - start


resource.setrlimit(resource.RLIMIT_STACK, (resource.getrlimit(resource.RLIMIT_STACK)[1],) * 2)
built = nhc.build(LIGANDS).structures
optimised(built["IiPr"]["free"], "free")  # loads the compiled loops
ratios = []
for name, structures in built.items():
    atoms = structures["trans"]
    start = time.process_time()
    energy = optimised(atoms, "trans").energy
    seconds = time.process_time() - start
    their_energy, their_seconds = xtb(atoms)
    ratios.append(their_seconds / seconds)
    print(
        f"{name:9} {len(atoms):4} atoms  {seconds:5.1f} s  xtb {their_seconds:5.1f} s  {ratios[-1]:4.1f}x  "
        f"energy less xtb's {HARTREE_TO_KCAL * (energy - their_energy):+.2f} kcal/mol"
    )
print(f"median {statistics.median(ratios):.1f}x")

"""DFT beside GFN2-xTB on the library's lowest conformers, at the paper's main level.

Usage: dft.py [LIGAND:SPECIES ...]. It prints the CPU time, and each method's anisotropy and solvation energy.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import resource
import sys
import time

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.engines.dft.kohn_sham import pyscf_molecule
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method

(dft,), (gfn2,) = (Method.of(load_workflow(name)).properties for name in ("pyscf", "xtb"))
for item in sys.argv[1:] or ["IMe:trans", "IMe:cis", "IMe^Cl:trans", "BzIMe:trans", "IMes:trans"]:
    molecule = Molecule.of(nhc.library().stored_conformers(*item.split(":"))[0].geometry)
    start = time.process_time()
    found = {"DFT": dft.for_strain.calculate(molecule)}
    seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found["GFN2"] = gfn2.calculate(molecule)
    print(f"{item}: {pyscf_molecule(molecule, dft.level.basis).nao} functions, {seconds:.0f} s, {memory:.1f} GB")
    for method, (main, gas, *_) in found.items():
        solvation = HARTREE_TO_KCAL * (main.energy - gas.energy)
        print(f"  {method}: anisotropy {anisotropy(main.quadrupole):.1f}, solvation {solvation:.1f}", flush=True)

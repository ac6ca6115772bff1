"""DFT beside GFN2-xTB on the library's lowest conformers, at the paper's main level.

Usage: dft.py [LIGAND:SPECIES ...]. It prints the CPU time, and each method's anisotropy and solvation energy.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import resource
import sys
import time

import nhc_descriptors as nhc
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.engines.dft.calculations import single_points
from nhc_descriptors.engines.dft.kohn_sham import pyscf_molecule
from nhc_descriptors.pipelines.compute.jobs import properties
from nhc_descriptors.settings.loading import load_workflow

workflow = load_workflow("pyscf")
for item in sys.argv[1:] or ["IMe:trans", "IMe:cis", "IMe^Cl:trans", "BzIMe:trans", "IMes:trans"]:
    geometry = nhc.library().stored_conformers(*item.split(":"))[0].geometry
    start = time.process_time()
    found = {"DFT": single_points(geometry, workflow.pyscf.strain_levels)}
    seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found["GFN2"] = properties(geometry, workflow.properties).calculations
    print(f"{item}: {pyscf_molecule(geometry, workflow.pyscf.basis).nao} functions, {seconds:.0f} s, {memory:.1f} GB")
    for method, (main, gas, *_) in found.items():
        solvation = HARTREE_TO_KCAL * (main.energy - gas.energy)
        print(f"  {method}: anisotropy {anisotropy(main.quadrupole):.1f}, solvation {solvation:.1f}", flush=True)

"""Our own GFN1-xTB, GFN2-xTB and Kohn-Sham code beside tblite and stock PySCF, in CPU time on one core.

Usage: kernels.py xtb|properties|dft [LIGAND ...]. Both programs get the same geometries of each trans complex.

- xtb: the gradients along our optimisation. Both start each SCF from the last one, and converge it as the step needs.
- properties: the ten GFN2-xTB states that the default workflow takes of a conformer. tblite starts each from scratch.
- dft: one TPSS/def2-SVP energy from scratch, and then its gradient. Both fit the Coulomb term in the same basis.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import sys
import time
from itertools import islice
from unittest.mock import patch

import numpy as np

from nhc_descriptors.core.units import BOHR, HARTREE_TO_KCAL
from nhc_descriptors.engines.gfn1.engine import Gfn1
from nhc_descriptors.engines.gfn2.engine import Gfn2
from nhc_descriptors.engines.gfn2.kernel import Kernel, NotConvergedError
from nhc_descriptors.engines.tblite_calls import tblite_surface
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.optimisation.descent import descend
from nhc_descriptors.optimisation.internals import Skeleton
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.species import shipped_species

STEPS, IONS = 30, ("ionisation_energy", "electron_affinity")


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def xtb(structure):
    molecule, path = structure.molecule, []
    surface = Gfn1().surface(molecule, structure.bonds)

    def recorded(x):
        norm = np.linalg.norm(path[-1][2]) if path else 0.1
        path.append((x, norm, (found := surface(x, norm))[1]))
        return found

    rows = molecule.positions / BOHR
    internals = Skeleton(molecule.numbers, structure.bonds, rows).with_contacts(rows)
    list(islice(descend(recorded, molecule.positions.ravel() / BOHR, internals), STEPS))
    surfaces = Gfn1().surface(molecule, structure.bonds), tblite_surface("GFN1-xTB", molecule)
    ours, theirs = (sum(timed(each, x, norm)[1] for x, norm, _ in path) * 1e3 / STEPS for each in surfaces)
    difference = HARTREE_TO_KCAL * np.subtract(*(each(path[-1][0], 0.0)[0] for each in surfaces))
    return f"{ours:.1f} ms against {theirs:.0f} ms, {theirs / ours:.1f} times; {difference:+.4f} kcal/mol"


def properties(structure):
    engine = Method.of(load_workflow()).properties[0]
    Gfn2().calculate(structure.molecule)  # loads the parameters and the compiled loops
    ours, seconds = timed(engine.calculate, structure.molecule)
    with patch.object(Kernel, "solve", side_effect=NotConvergedError):  # which hands each state to tblite
        theirs, their_seconds = timed(engine.calculate, structure.molecule)
    differences = [a.energy - b.energy for a, b in zip(ours, theirs, strict=True)]
    differences += [getattr(ours[n], key) - getattr(theirs[n], key) for n in (0, 1) for key in IONS]
    worst = HARTREE_TO_KCAL * np.abs(differences).max()
    return f"{seconds:.2f} s against {their_seconds:.1f} s, {their_seconds / seconds:.1f} times; {worst:.3f} kcal/mol"


def dft(structure):
    from pyscf.dft import RKS

    from nhc_descriptors.engines.dft.engine import dft_level
    from nhc_descriptors.engines.dft.kohn_sham import KohnSham

    level = dft_level("tpss", "def2-SVP")
    system, setup = timed(KohnSham, structure.molecule, level.basis)
    solution, solving = timed(system.solve, level)
    (energy,), finishing = timed(system.final_energies, [(level, solution)])
    (_, gradient), pulling = timed(system.energy_and_gradient, level, solution)
    stock = RKS(system.molecule, xc="tpss").density_fit(auxbasis="def2-universal-jfit").set(conv_tol=1e-6)
    their_energy, their_solving = timed(stock.kernel)
    their_gradient, their_pulling = timed(stock.Gradients().kernel)
    solving, largest = solving + setup + finishing, np.abs(gradient - their_gradient).max()
    return (
        f"energy {solving:.1f} s against {their_solving:.0f} s, {their_solving / solving:.1f} times, "
        f"{HARTREE_TO_KCAL * (energy - their_energy):+.3f} kcal/mol; gradient {pulling:.1f} s against "
        f"{their_pulling:.0f} s, {their_pulling / pulling:.1f} times, within {largest:.0e}"
    )


if __name__ == "__main__":
    task, *names = sys.argv[1:]
    compare = {"xtb": xtb, "properties": properties, "dft": dft}[task]
    usual = ["IMe", "IiPr"] if task == "dft" else ["IiPr", "IMes", "IPr", "IPr*"]
    for name in names or usual:
        built = build_structure(resolve_one(name).smiles, shipped_species()["trans"], 0)
        print(f"{name}, {len(built.geometry)} atoms: {compare(built)}", flush=True)

"""Our search beside CREST's, on trans complexes: CPU time, the lowest conformer, and coverage.

CREST's runs are those that crest_reference.py has kept. Usage: search.py [LIGAND ...]. Linux only.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import sys
import tempfile
from pathlib import Path

from crest_reference import kept_runs, ligand
from timing import timed_command

from nhc_descriptors.conformers.search_field import SEARCH_CORRECTION, SearchField
from nhc_descriptors.conformers.selection import candidates, low_and_distinct, shapes_of
from nhc_descriptors.conformers.shapes import twin
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.structure_files import read_ensemble
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.correction import fitted_strengths
from nhc_descriptors.ligands.carbene import thione
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.structures.species import shipped_species

TRANS = shipped_species()["trans"]


def our_search(smiles):
    """The whole command, with its start-up."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "found.xyz")
        seconds = timed_command("conformers", smiles, "-o", path).cpu
        return read_ensemble(path), seconds


def lowest(conformers):
    structures = (as_species(conformer.geometry, TRANS) for conformer in conformers)
    return HARTREE_TO_KCAL * min(CORRECTED_GFN1.optimise(each.molecule, each.bonds).energy for each in structures)


def coverage(smiles, ours, theirs):
    """CREST's conformers are relaxed on our surface first, since its restraint differs."""
    field = SearchField(build_structure(smiles, TRANS, 0), thione(smiles), fitted_strengths(SEARCH_CORRECTION))
    relaxed = [(each.geometry, *field.relax(each.geometry.positions)) for each in theirs]
    theirs = low_and_distinct([Conformer(geometry.moved_to(x), energy) for geometry, x, energy in relaxed], TRANS, 100)
    found = []
    for ligand_only, tolerance in ((False, 0.25), (True, 0.6)):
        known = shapes_of(ours, TRANS, ligand_only)
        found.append(sum(twin(shape, known, tolerance) is not None for shape in shapes_of(theirs, TRANS, ligand_only)))
    return f"of its {len(theirs)} we find {found[0]}, and the NHC's shape of {found[1]}"


our_search("IMe")  # compiles the loops
for name in sys.argv[1:] or ["IMes", "IMesCy", "IPr", "ICyOct", "IPent", "IDD", "IPr*"]:
    ours, seconds = our_search(ligand(name).smiles)
    best = lowest(candidates(ours, TRANS, 10))  # as many as CREST's clusters
    for mode, (their_seconds, low, clusters) in kept_runs(name).items():
        print(
            f"{name:7} {len(ours[0].geometry):3} atoms {seconds:5.1f} s; {mode:7} {their_seconds:6.0f} s, "
            f"{their_seconds / seconds:5.1f}x; ours less its lowest {best - lowest(clusters):+.2f} kcal/mol; "
            f"{coverage(ligand(name).smiles, ours, low)}",
            flush=True,
        )

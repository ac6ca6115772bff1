"""The default level against crystals and DFT, on ligands that no fit has seen.

Usage: geometries.py energies|bonds|crystals|relaxed|ensembles [LEVEL ...]

- energies: relative conformer energies against the TPSS-D3/def2-TZVP in ``reference``.
- bonds: bonds and angles at palladium against the TPSS-D3/def2-SVP minima there.
- crystals: the library's Boltzmann volumes against trans-PdCl2 crystals.
- relaxed: volumes after relaxing tmQM's complexes, against those of tmQMg's DFT structures.
- ensembles: whether the ensemble that a run makes from the SMILES holds the crystal's conformer. It can be resumed.

The last three read ``../shared/data/structures``.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import ase.io
import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tools"))

from correction_fit import relative_errors
from reference_data import MINIMA, ligands, points

import nhc_descriptors as nhc
from nhc_descriptors.core.bonds import all_bonds
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.core.vectors import local_frame
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Workers, in_turns
from nhc_descriptors.ligands.sources import resolve
from nhc_descriptors.pipelines.compute.pipeline import Pipeline
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import OPTIMISERS, Method
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.sterics.buried_volume import buried_octants
from nhc_descriptors.sterics.conventions import SAMBVCA
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.study.manifest import Manifest

STRUCTURES = ROOT.parent / "shared" / "data" / "structures"
TRANS, VOLUME = "Pd_trans_X2_L", "trans__vbur_sambvca__M2.00__boltz"


def energy_errors(level: str) -> dict[str, list[float]]:
    """By species, each conformer's error in kcal/mol, relative to the one that DFT has lowest."""
    known = points("test", "def2-TZVP")
    ours = [each.by(OPTIMISERS[level])[0] for each in known]
    return relative_errors(known, HARTREE_TO_KCAL * (np.array(ours) - [each.energy for each in known]))


def metal_errors(level: str) -> Iterator[tuple[str, float]]:
    """Each bond to palladium in Å, and each angle at palladium or sulfur in degrees, less that of DFT."""
    for known in points("test", MINIMA):
        bonds = known.structure.bonds
        ours = OPTIMISERS[level].optimise(known.structure.molecule, bonds)
        pair = [ours.geometry.to_atoms(), known.geometry.to_atoms()]
        symbols = pair[0].get_chemical_symbols()
        metal = symbols.index("Pd")
        donors = [a + b - metal for a, b in bonds.tolist() if metal in (a, b)]
        for donor in donors:
            yield f"Pd-{symbols[donor]}", pair[0].get_distance(metal, donor) - pair[1].get_distance(metal, donor)
        corners = [("L-Pd-L", (a, metal, b)) for a, b in combinations(donors, 2)]
        for sulfur in (donor for donor in donors if symbols[donor] == "S"):
            methyls = {a + b - sulfur for a, b in bonds.tolist() if sulfur in (a, b)} - {metal}
            corners += [("Pd-S-C", (metal, sulfur, methyl)) for methyl in methyls]
        for name, atoms in corners:
            yield name, pair[0].get_angle(*atoms) - pair[1].get_angle(*atoms)


def volume(geometry: Geometry, carbene: int, metal: int, ligand: list[int]) -> float:
    """SambVca's volume of the NHC alone. As in the reference, it is centred 2.00 Å from C2 on the N-C-N bisector."""
    x = geometry.positions
    first, second = sorted(ligand, key=lambda atom: np.linalg.norm(x[atom] - x[carbene]))[1:3]
    centre = x[carbene] + 2.0 * local_frame(x[first], x[carbene], x[second])[2]
    return float(buried_octants(x[ligand] - centre, SAMBVCA.radii(geometry.numbers[ligand]), [3.5]).sum()) / 8


def unseen_complexes(*families: str) -> pd.DataFrame:
    index = pd.read_csv(STRUCTURES / "dft_conformers" / "index.csv")
    seen = {each.smiles for each in resolve([*ligands("fit").values(), *ligands("search").values()])[0]}
    index["smiles"] = [next((each.smiles for each in resolve(text)[0]), None) for text in index["nhc_smiles"]]
    return index[index["family"].isin(families) & ~index["smiles"].isin(seen)]


def relaxed_errors(level: str, index: pd.DataFrame) -> Iterator[tuple[str, str, float]]:
    starts = ase.io.read(STRUCTURES / "dft_conformers" / "starts.xyz", ":")
    for frame, row in index.iterrows():
        start = Molecule.from_atoms(starts[frame])
        found = OPTIMISERS[level].optimise(start, all_bonds(start)).geometry
        ligand = [*map(int, row["start_nhc_indices"].split())]
        ours = volume(found, row["start_carbene_index"], row["start_metal_index"], ligand)
        yield row["family"], row["csd_code"], ours - row["vbur_dft"]


def ensemble_ranges(level: str, index: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """The least and the greatest volume among each ligand's representatives of the trans complex."""
    # Geometries are all that is needed, so the costly properties are left out.
    settings = {"conformers.level": level, "paper_species": "trans"}
    workflow, study = load_workflow(settings=settings), nhc.Study(ROOT / "build" / "ensembles")
    method, trans, workers = Method.of(workflow), workflow.chemistry.species["trans"], Workers(None, 3600)
    wanted = [nhc.Ligand(smiles, smiles) for smiles in index["smiles"].unique()]
    manifest = Manifest.of(workflow, method.levels, needed_versions(workflow, method), ligands=wanted, refused=[])
    store, ranges = Store(study.path, workers, manifest.programs), {}

    async def search(ligand: nhc.Ligand) -> None:
        found, _ = await Pipeline(ligand, study, manifest, method, store).conformers()
        structures = [as_species(conformer.geometry, trans) for conformer in found["trans"]]
        if volumes := [volume(s.geometry, s.roles["C2"], s.roles["Pd"], s.ligand_atoms) for s in structures]:
            ranges[ligand.smiles] = min(volumes), max(volumes)

    workers.drive(in_turns(search, wanted, workers))
    return ranges


def summary(errors: pd.Series) -> pd.Series:
    sizes = errors.abs()
    return pd.Series({"count": len(errors), "mean": errors.mean(), "mean size": sizes.mean(), "worst": sizes.max()})


def report(task: str, level: str) -> pd.DataFrame:
    if task == "energies":
        return pd.DataFrame({name: summary(pd.Series(each)) for name, each in energy_errors(level).items()}).T
    if task == "bonds":
        return pd.DataFrame(metal_errors(level)).groupby(0)[1].apply(summary).unstack()
    if task == "relaxed":
        errors = pd.DataFrame(
            relaxed_errors(level, unseen_complexes(TRANS, "Au_X")), columns=["family", "code", "error"]
        )
        print(errors.sort_values("error", key=abs).tail(12).round(1).to_string())
        return errors.groupby("family")["error"].apply(summary).unstack()
    if task == "crystals":
        table = pd.read_csv(STRUCTURES / "xray" / "index.csv", index_col="nhc_name").query("family == @TRANS")
        table["ours"] = nhc.library().descriptors[VOLUME]
        print(summary(table["ours"] - table["vbur_xray"]).to_string())
        return table[["vbur_xray", "ours"]]
    table = unseen_complexes(TRANS).dropna(subset="smiles").set_index("csd_code")
    table = table.join(pd.DataFrame(ensemble_ranges(level, table), index=["least", "greatest"]).T, on="smiles")
    is_held = table["vbur_dft"].between(table["least"] - 1.5, table["greatest"] + 1.5)
    print(f"{is_held.sum()} of {len(table)} lie within 1.5 of the ensemble's range. The others:")
    return table.loc[~is_held, ["smiles", "vbur_dft", "least", "greatest"]]


if __name__ == "__main__":
    for name in sys.argv[2:] or [CORRECTED_GFN1.level.name]:
        print(name, report(sys.argv[1], name).round(3).to_string(), sep="\n")

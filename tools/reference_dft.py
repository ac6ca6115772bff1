"""Adds TPSS-D3 calculations on conformers of the default level to ``reference``.

Usage: reference_dft.py fit|relax|basis|test|minima [LIGAND ...]

- fit: def2-SVP energies and gradients, for the ligands that are fitted to.
- relax: the same at the def2-SVP minimum of the lowest trans conformer, which teaches the softest motions.
- basis: def2-TZVP energies and gradients, for the two most unlike trans and free geometries among those.
- test: def2-TZVP energies, for the ligands that are set aside.
- minima: def2-SVP optimisations of some complexes of those ligands.

Geometries that are already there are skipped, so this can be stopped and run again. Several runs share the work.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from reference_conformers import minima, most_unlike
from reference_data import FOLDER, MINIMA, SPECIES, ligands, points

from nhc_descriptors.conformers.search import search
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.dft.engine import Pyscf, dft_level
from nhc_descriptors.engines.dft.kohn_sham import KohnSham
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.engines.gfn2.engine import Gfn2
from nhc_descriptors.structures.perception import as_species

COUNTS = {
    "fit": {"trans": 2, "cis": 2, "pdcl2": 2, "au_cl": 1, "free": 2},
    "test": {"trans": 3, "cis": 2, "pdcl2": 2, "au_cl": 2, "free": 3},
}
#: The largest ligands get only the species that their published numbers rest on.
LARGE = {"IMes": {"trans": 2, "cis": 2}, "IPr": {"trans": 2, "free": 2}, "IDD": {"free": 4}}
OPTIMISED = {
    "IMe": ("trans", "cis", "pdcl2"),
    "IiPr": ("trans",),
    "BzThzEt": ("cis",),
    "6-Et": ("trans",),
    "CAAC-NMe-Et2": ("cis",),
    "IEt^Br": ("pdcl2",),
    "SIMe-acetate": ("trans",),
    "ItBu": ("pdcl2",),
    "IMes": ("trans",),
}
OPTIMISER = Pyscf(dft_level("tpss-d3", "def2-SVP"))
WINDOW = 6.0  # kcal/mol


def conformers(smiles: str, counts: dict[str, int], engine: Engine = CORRECTED_GFN1) -> Iterator[tuple[str, Geometry]]:
    """The lowest, and those most unlike it. They start from plain GFN-FF, so folded ones are among them."""

    def searched(species: str) -> list[Geometry]:
        found = search(smiles, SPECIES[species], 0, 0.3, 8.0, is_corrected=False)
        return [each.geometry for each in dict.fromkeys([*found[:2], *most_unlike(found, SPECIES[species], 6)])]

    def reduced(parents: list[Conformer], species: str) -> list[Geometry]:
        return [
            as_species(each.geometry, parent).reduced_to(SPECIES[species]) for each in most_unlike(parents, parent, 5)
        ]

    parent = SPECIES["trans"]
    trans = minima(searched("trans"), parent, engine, WINDOW)
    for species, count in counts.items():
        starts = reduced(trans, species) if species in ("pdcl2", "free") else []
        starts += searched(species) if species not in ("pdcl2", "trans") else []
        found = minima(starts, SPECIES[species], engine, WINDOW) if starts else trans
        for each in most_unlike(found, SPECIES[species], count):
            yield species, each.geometry.moved_to(each.geometry.positions.round(4))


def add(
    folder: str, ligand: str, species: str, geometry: Geometry, energy: float, made_by: str, **others: object
) -> None:
    row = {"ligand": ligand, "species": species, "made_by": made_by, "numbers": geometry.numbers.tolist()}
    row |= {"positions": geometry.positions.round(4).ravel().tolist(), **others, "energy": round(energy, 6)}
    (FOLDER / folder).mkdir(exist_ok=True)
    with (FOLDER / folder / f"{ligand}.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps(row, separators=(",", ":")) + "\n")
    print(f"{ligand} {species} {folder}: {len(geometry)} atoms, at {time.process_time():.0f} s", flush=True)


def single_point(use: str, basis: str, ligand: str, species: str, geometry: Geometry, made_by: str) -> None:
    if any(np.array_equal(each.geometry.positions, geometry.positions) for each in points(use, basis)):
        return
    level, system = dft_level("tpss-d3", basis), KohnSham(Molecule.of(geometry), basis)
    solution = system.solve(level)
    if use == "test":
        add(basis, ligand, species, geometry, system.final_energies([(level, solution)])[0], made_by)
    else:
        energy, gradient = system.energy_and_gradient(level, solution)
        add(basis, ligand, species, geometry, energy, made_by, gradient=gradient.round(5).ravel().tolist())


def add_fit(ligand: str, smiles: str) -> None:
    # GFN1-xTB pulls silicon onto other atoms, so its own minima cannot teach the fit where silicon belongs.
    for engine in [Gfn2()] * ("Si" in smiles) + [CORRECTED_GFN1]:
        for species, geometry in conformers(smiles, COUNTS["fit"], engine):
            single_point("fit", "def2-SVP", ligand, species, geometry, engine.level.name)


def add_relaxed(ligand: str, _: str) -> None:
    own = [each for each in points("fit") if (each.ligand, each.species) == (ligand, "trans")]
    if not any(each.made_by == OPTIMISER.level.name for each in own):
        start = min(own, key=lambda each: each.energy).structure
        found = OPTIMISER.optimise(start.molecule, start.bonds).geometry
        single_point("fit", "def2-SVP", ligand, "trans", found.moved_to(found.positions.round(4)), OPTIMISER.level.name)


def add_basis(ligand: str, _: str) -> None:
    for species in ("trans", "free"):
        own = [each for each in points("fit") if (each.ligand, each.species) == (ligand, species)]
        own.sort(key=lambda each: each.energy)
        made_by = {Conformer(each.geometry, each.energy): each.made_by for each in own}
        for each in most_unlike([*made_by], SPECIES[species], 2) if len(own) > 1 else ():
            single_point("fit", "def2-TZVP", ligand, species, each.geometry, made_by[each])


def add_test(ligand: str, smiles: str) -> None:
    wanted = [*conformers(smiles, LARGE.get(ligand, COUNTS["test"]))]
    for species, geometry in wanted:
        if sum(other == species for other, _ in wanted) > 1:
            single_point("test", "def2-TZVP", ligand, species, geometry, CORRECTED_GFN1.level.name)


def add_minima(ligand: str, smiles: str) -> None:
    known = {each.species for each in points("test", MINIMA) if each.ligand == ligand}
    if missing := [species for species in OPTIMISED.get(ligand, ()) if species not in known]:
        for species, start in conformers(smiles, dict.fromkeys(missing, 1)):
            structure = as_species(start, SPECIES[species])
            found = OPTIMISER.optimise(structure.molecule, structure.bonds)
            add(MINIMA, ligand, species, found.geometry, found.energy, CORRECTED_GFN1.level.name)


if __name__ == "__main__":
    task, *names = sys.argv[1:]
    structures = ligands("fit" if task in ("fit", "relax", "basis") else "test")
    for name in names or structures:
        lock = FileLock(Path(tempfile.gettempdir(), f"nhc-reference-{task}-{name}.lock"), timeout=0)
        with suppress(Timeout), lock:
            {"fit": add_fit, "relax": add_relaxed, "basis": add_basis, "test": add_test, "minima": add_minima}[task](
                name, structures[name]
            )

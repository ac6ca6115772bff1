"""Fits both corrections again, and writes their data files.

Usage: fit_corrections.py [level] [search]. The default level is fitted to the DFT in ``reference``, in seconds. The
search's force field is then fitted to that level, in minutes. No ligand that is set aside for tests enters either.
"""

from nhc_descriptors.execution.native import compute_like_a_worker

compute_like_a_worker()

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from correction_fit import Sample, as_toml, cross_validated, fitted, relative_errors, sample, shaken
from reference_conformers import minima, most_unlike
from reference_data import ROOT, SPECIES, Point, ligands, points

from nhc_descriptors.conformers.search import search
from nhc_descriptors.conformers.search_field import SEARCH_CORRECTION, SearchField
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.gfn1.engine import Gfn1
from nhc_descriptors.ligands.carbene import thione
from nhc_descriptors.structures.building import build_structure

CORRECTED = CORRECTED_GFN1.level.name
#: The paper ranks conformers in def2-TZVP. It takes bond lengths and angles from def2-SVP, and so do we.
RANKING_TERMS = ("torsion", "close", "touching", "wide")
#: How much energies count against forces, as chosen by cross-validation among the fitted ligands.
LEVEL_WEIGHT, SEARCH_WEIGHT = 1.0, 4.0
#: Complexes of this many atoms, with two bulky aryl wingtips, are what users run most and what the reference has least
#: of. They count this many times, which it takes for the level to follow their DFT minima.
BULKY_ATOMS, BULKY_WEIGHT = 60, 15.0


def level_strengths() -> dict[str, float]:
    """GFN1-xTB is taken to def2-SVP, and from there to def2-TZVP, which is less biased towards folded conformers."""
    small = points("fit")
    samples = [sample(each, *each.by(Gfn1())) for each in small]
    samples = [replace(s, weight=BULKY_WEIGHT) if len(s.point.geometry) >= BULKY_ATOMS else s for s in samples]
    twins = {each.geometry.positions.tobytes(): each for each in small}
    pairs = [(each, twins[each.geometry.positions.tobytes()]) for each in points("fit", "def2-TZVP")]
    to_small = reported("GFN1-xTB to def2-SVP", samples)
    to_large = reported("def2-SVP to def2-TZVP", [sample(large, twin.energy, twin.gradient) for large, twin in pairs])
    return {name: value + to_large.get(name, 0.0) * name.startswith(RANKING_TERMS) for name, value in to_small.items()}


def search_samples() -> Iterator[Sample]:
    """The default level's minima, reached from conformers of plain GFN-FF, each with a shaken copy."""
    rng = np.random.default_rng(0)
    for use, counts in (("fit", {"trans": 6, "cis": 4, "au_cl": 3}), ("search", {"trans": 14, "cis": 10, "au_cl": 5})):
        for name, smiles in ligands(use).items():
            for species, count in ((SPECIES[each], count) for each, count in counts.items()):
                built = build_structure(smiles, species, 0)
                found, field = (
                    search(smiles, species, 0, 0.15, 8.0, is_corrected=False),
                    SearchField(built, thione(smiles), {}),
                )
                starts = dict.fromkeys([*found[: count // 3], *most_unlike(found, species, count - count // 3)])
                for each in minima((start.geometry for start in starts), species, CORRECTED_GFN1, 9.0):
                    point = Point(name, species.name, CORRECTED, each.geometry, each.energy, None)
                    yield sample(replace(point, gradient=np.zeros_like(point.x)), *field.surface(point.x))
                    moved = shaken(point, rng)
                    moved = replace(moved, gradient=moved.by(CORRECTED_GFN1)[1])
                    yield replace(sample(moved, *field.surface(moved.x)), counts_energy=False)


def reported(title: str, samples: list[Sample], energy_weight: float = LEVEL_WEIGHT) -> dict[str, float]:
    print(f"{title}, {len(samples)} points. Mean errors of relative energies in kcal/mol, with ligands left out:")
    counted = [n for n, each in enumerate(samples) if each.counts_energy]
    own = [samples[n].point for n in counted]
    before = relative_errors(own, np.array([samples[n].energy for n in counted]))
    for species, errors in relative_errors(own, cross_validated(samples, energy_weight)[0][counted]).items():
        if errors:
            print(f"  {species}: {np.mean(before[species]):.2f} without the correction, {np.mean(errors):.2f} with it")
    return fitted(samples, energy_weight)


def write(name: str, title: str, strengths: dict[str, float]) -> None:
    (ROOT / "templates" / "levels" / f"{name}.toml").write_text(as_toml(strengths, title), encoding="utf-8")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["level", "search"]
    if "level" in wanted:
        write(CORRECTED, "The correction that takes GFN1-xTB to TPSS-D3.", level_strengths())
    if "search" in wanted:
        # Fitted terms for straight angles would take away the stiffness that keeps the metal's plane flat.
        samples = [each.without("straight") for each in search_samples()]
        strengths = reported("MMFF94 to the default level", samples, SEARCH_WEIGHT)
        write(SEARCH_CORRECTION, f"The correction that takes MMFF94 to {CORRECTED}, for the search.", strengths)

"""The level that optimises and ranks, against DFT and crystals of ligands that its fit has not seen."""

import json
import logging
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import KCAL, built, gfn2_points, perceived, scrambled

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.classical import ClassicalSurface
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.correction import Terms, fitted_strengths
from nhc_descriptors.engines.gfn2.engine import GAS
from nhc_descriptors.ligands.carbene import carbene_from_smiles
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

import geometries
from reference_data import ligands

pytestmark = pytest.mark.slow

CORRECTED = CORRECTED_GFN1.level.name
VOLUME = "trans__vbur_sambvca__M2.00__boltz"


def correction(geometry):
    return ClassicalSurface(Terms(geometry, perceived(geometry).bonds).weighted(fitted_strengths(CORRECTED)))


def test_the_corrections_gradient_is_that_of_its_energy():
    geometry = built("N#CCN1[C]N(CCBr)CC1", "cis").geometry
    x, step = geometry.positions.ravel() / BOHR, np.random.default_rng(0).normal(scale=1e-5, size=3 * len(geometry))
    surface = correction(geometry)
    assert (surface(x + step)[0] - surface(x - step)[0]) / 2 == pytest.approx(surface(x)[1] @ step, rel=1e-5)


def test_the_correction_depends_on_neither_atom_order_nor_place_nor_hand():
    geometry = built("IMesMe", "cis").geometry
    energies = [correction(g)(g.positions.ravel() / BOHR)[0] for g in (geometry, scrambled(geometry, 3, mirror=True))]
    assert energies[0] == pytest.approx(energies[1], abs=1e-10) and abs(energies[0]) > 1e-4


def test_an_element_that_the_fit_has_not_seen_feels_no_correction():
    geometry = built("C[Se]CCN1[C]N(C)C=C1", "trans").geometry
    forces = correction(geometry)(geometry.positions.ravel() / BOHR)[1].reshape(-1, 3)
    selenium = geometry.numbers == 34
    assert not any("Se" in name for name in fitted_strengths(CORRECTED))
    assert not forces[selenium].any() and forces[geometry.numbers == 46].any()


def test_no_ligand_that_is_set_aside_enters_a_fit():
    test, fit, search = ({*map(carbene_from_smiles, ligands(use).values())} for use in ("test", "fit", "search"))
    assert 3 * len(test) >= len(test | fit) - 1 and not test & (fit | search)


def test_conformer_energies_follow_dft_in_every_species():
    errors = {species: np.mean(each) for species, each in geometries.energy_errors(CORRECTED).items()}
    assert set(errors) == {"trans", "cis", "pdcl2", "free", "au_cl"}
    assert max(errors.values()) < 1.0


def test_bonds_and_angles_at_palladium_follow_dft():
    errors = pd.DataFrame(geometries.metal_errors(CORRECTED)).set_index(0)[1].abs().groupby(level=0).mean()
    assert errors[["Pd-C", "Pd-Cl", "Pd-S"]].max() < 0.02
    assert errors[["L-Pd-L", "Pd-S-C"]].max() < 3


def hold(error, aim, measured):
    """An aim that docs/validation.md reports as missed is an expected failure, unless the error has grown."""
    assert error < measured + 0.05
    if error >= aim:
        pytest.xfail(f"the mean error is {error:.2f} points, and the aim is {aim}")


def test_the_librarys_volumes_are_those_of_crystals(shared):
    crystals = pd.read_csv(shared / "structures/xray/index.csv").query("family == 'Pd_trans_X2_L'")
    volumes = nhc.library().descriptors[VOLUME]
    hold(np.abs(volumes[crystals["nhc_name"]].to_numpy() - crystals["vbur_xray"]).mean(), aim=2.0, measured=2.27)


def test_the_librarys_volumes_are_in_the_order_of_crystals():
    volumes = nhc.library().descriptors[VOLUME]
    assert volumes[["ICy", "IiPr"]].max() < volumes["ItBu"] - 4
    assert volumes["IBn"] < volumes["IPr*"]


def test_relaxed_complexes_have_dfts_volumes(shared):
    errors = [error for *_, error in geometries.relaxed_errors(CORRECTED, geometries.unseen_complexes("Pd_trans_X2_L"))]
    assert len(errors) == 47
    hold(np.abs(errors).mean(), aim=1.0, measured=1.19)


def test_the_stored_energies_are_the_levels(study):
    (atoms, *_), rows = study.ensemble("IiPr", "cis"), study.conformers.query("ligand == 'IiPr' and species == 'cis'")
    geometry = Geometry.from_atoms(atoms)
    surface = CORRECTED_GFN1.surface(Molecule.of(geometry), perceived(geometry).bonds)
    energy, gradient = surface(geometry.positions.ravel() / BOHR, 0.0)
    assert KCAL * (energy - rows["energy"].iloc[0]) == pytest.approx(0, abs=0.01)
    assert np.linalg.norm(gradient) < 1.2e-3
    assert (study.levels.geometry, study.levels.ranking) == (CORRECTED, CORRECTED)


def test_every_workflow_but_gfn2_takes_the_default_level():
    names = ("xtb", "crest", "pyscf", "paper", "cpcmx", "cluster", "gfn2")
    assert [Method.of(load_workflow(name)).optimisers[-1].level.name for name in names] == [CORRECTED] * 6 + ["gfn2"]


def test_the_gfn2_workflow_gives_plain_gfn2s_minima(gfn2_study):
    rows = gfn2_study.conformers.query("species == 'trans'")
    energies = [
        gfn2_points(Geometry.from_atoms(atoms)).energy(GAS).energy for atoms in gfn2_study.ensemble("IMe", "trans")
    ]
    assert rows["energy"].tolist() == pytest.approx(energies, abs=2e-6)
    assert (gfn2_study.levels.geometry, gfn2_study.levels.ranking) == ("gfn2", "gfn2")


def test_a_study_of_the_last_release_moves_to_the_new_level_and_keeps_its_tables(tmp_path, caplog):
    with tarfile.open(Path(__file__).with_name("data") / "study-format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = nhc.Study.open(tmp_path / "study")
    before = old.descriptors
    assert "level" not in json.loads(old.manifest_path.read_text())["workflow"]["conformers"]
    assert old.levels.geometry == "gfn2"
    with caplog.at_level(logging.INFO):
        new = nhc.run([], old.path, jobs=1)
    assert f"move from gfn2 to {CORRECTED}" in caplog.text
    assert (new.levels.geometry, new.status().loc["IMe", "state"]) == (CORRECTED, "done")
    assert new.descriptors.loc["IMe", "trans__distance__Pd-Cl_mean__mean"] > 2.3
    (earlier,) = map(nhc.Study.open, old.path.glob("earlier/*"))
    assert earlier.descriptors.equals(before) and earlier.levels.geometry == "gfn2"

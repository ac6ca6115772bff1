"""The tables of a real study, checked against each other and against chemistry."""

import re

import numpy as np
import pytest
from helpers import KCAL, gfn2_points, perceived

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.gfn2.engine import GAS


def test_every_class_of_ligand_fills_every_column(study):
    table = study.descriptors
    values = table.loc[:, ~table.columns.str.startswith("meta__")]
    assert list(table.index) == ["IMe", "IMes", "IiPr", "CAAC-Me2", "ThzMe3"]
    assert table["meta__complete"].all()
    assert np.isfinite(values.to_numpy(dtype=float)).all()
    assert (values.std() > 1e-3).sum() > 0.95 * values.shape[1] > 500
    assert list(table.loc["IMes", ["meta__core", "meta__wingtip"]]) == ["imidazol", "Mes"]


def test_every_column_is_explained(study):
    columns = study.columns
    assert list(columns.index) == ["ligand", *study.descriptors.columns]
    assert set(columns["family"]) == {"meta", "atomic", "global", "geometric", "steric", "solvation", "energy", "delta"}
    described = columns[columns["family"] != "meta"]
    assert not described.duplicated(["meaning", "level"]).any()
    pattern = r"(cis|trans|pdcl2|free)(-(trans|pdcl2|free))?__\w[\w.@-]*__(mean|min|max|boltz)"
    assert all(re.fullmatch(pattern, name) for name in described.index)
    assert columns.loc["trans__quadrupole_anisotropy__mean", "level"] == "gfn2-alpb4.81"
    assert list(columns.loc["trans-pdcl2__homo__mean", ["family", "unit"]]) == ["delta", "eV"]


def test_a_study_stays_finished_when_the_method_moves_on(study, monkeypatch):
    monkeypatch.setattr("nhc_descriptors.settings.workflow.METHOD_VERSION", 99)
    assert set(study.status()["state"]) == {"done"}


def test_the_papers_buried_volume_for_mesityl(study):
    assert study.descriptors.loc["IMes", "free__vbur_4.0__C2__mean"] == pytest.approx(52, abs=3)


def test_statistics_follow_from_the_conformers(study):
    table = study.descriptors
    for (ligand, species), rows in study.conformers.groupby(["ligand", "species"]):
        assert len(rows) == table.loc[ligand, f"meta__conformers_{species}"] <= 10
        assert KCAL * np.ptp(rows["energy"]) <= 4
        assert rows["weight"].sum() == pytest.approx(1)
        values = rows.iloc[:, 5:].dropna(axis=1)
        expected = {"mean": values.mean(), "min": values.min(), "max": values.max(), "boltz": rows["weight"] @ values}
        for statistic, wanted in expected.items():
            found = table.loc[ligand, [f"{species}__{name}__{statistic}" for name in values.columns]]
            assert found.to_numpy(dtype=float) == pytest.approx(wanted.to_numpy(), abs=1e-6)
    assert table["trans-pdcl2__homo__mean"].to_numpy() == pytest.approx(
        (table["trans__homo__mean"] - table["pdcl2__homo__mean"]).to_numpy(), abs=1e-6
    )


def test_the_stored_structures_are_those_described(study):
    rows = study.conformers.query("ligand == 'IiPr' and species == 'trans'")
    frames = study.ensemble("IiPr", "trans")
    assert len(frames) == len(rows) > 1
    for atoms, (_, row) in zip(frames, rows.iterrows(), strict=True):
        structure = perceived(Geometry.from_atoms(atoms))
        assert structure.species.name == "trans"
        (record,) = nhc.measure_sterics(atoms, structure.roles["C2"] + 1, radius=4.0)
        assert record["vbur"] == pytest.approx(row["vbur_4.0__C2"], abs=0.05)


def test_reaction_energies_are_products_less_reactants(gfn2_study):
    study = gfn2_study
    table = study.descriptors
    mean = KCAL * study.conformers.groupby(["ligand", "species"])["energy"].mean().unstack().loc[table.index]
    assert table["trans__isomerisation_energy@gfn2__mean"].to_numpy() == pytest.approx(
        (mean["cis"] - mean["trans"]).to_numpy(), abs=1e-3
    )
    # What is left of each is the reference species' energy, here from `xtb --opt tight` 6.7.1.
    for quantity, product, reference in (("dms", "pdcl2", -10.57155), ("nhc", "free", -24.29291)):
        for species in ("cis", "trans"):
            loss = table[f"{species}__{quantity}_loss_energy@gfn2__mean"]
            assert (loss > 5).all()
            assert ((loss - mean[product] + mean[species]) / KCAL).to_numpy() == pytest.approx(reference, abs=2e-4)


def test_strain_is_the_bound_ligand_less_the_relaxed_one(study):
    conformers = study.conformers.query("ligand == 'IMes'")
    structure = perceived(Geometry.from_atoms(study.ensemble("IMes", "cis")[0]))
    bound = gfn2_points(structure.geometry.subset(structure.ligand_atoms)).energy(GAS).energy
    relaxed = min(
        gfn2_points(Geometry.from_atoms(atoms)).energy(GAS).energy for atoms in study.ensemble("IMes", "free")
    )
    expected = KCAL * (bound - relaxed)
    assert conformers.query("species == 'cis'")["strain_energy@gfn2"].iloc[0] == pytest.approx(expected, abs=0.01)
    assert expected > 0

"""Plugins, installed for real, and users' own species."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CHEAP, KCAL, command, stored
from tblite.interface import Calculator

import nhc_descriptors as nhc

EXAMPLES = Path(__file__).parents[1] / "examples"
SPECIES = {name: EXAMPLES / "species" / f"{name}.toml" for name in ("au_cl", "ni_co3", "peppsi")}
# A SYNTHETIC program, whose output is its name, an energy, and the atoms.
TOY = """
import numpy as np
import nhc_descriptors as nhc

def recognises(name, head):
    return head.startswith("TOY")

def read(path, text):
    _, energy, *atoms = text.splitlines()
    rows = np.array([line.split() for line in atoms], dtype=float)
    geometry = nhc.Geometry(rows[:, 0].astype(int), rows[:, 1:])
    return [nhc.Record(path, "toy", "1", nhc.Level("toy"), geometry, 0, 1, True, float(energy))]

QUANTITIES = (nhc.Quantity("homo", "eV", "Taken"),)

def values(sample):
    yield "homo", 0.0
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    return tmp_path / "site"


@pytest.fixture
def toy(site):
    (info := site / "toy-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[nhc_descriptors.parsers]\ntoy = toy\n[nhc_descriptors.descriptors]\ntoy = toy\n"
    )
    (site / "toy.py").write_text(TOY)


def test_the_example_plugin_adds_a_descriptor_and_a_level_without_a_new_search(site, reference, tmp_path):
    source = shutil.copytree(EXAMPLES / "plugin", tmp_path / "plugin")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    folder = shutil.copytree(reference, tmp_path / "study")
    before = stored(folder)
    result = command("run", "-o", folder, "--set", "plugins.descriptors=shape", "--set", "plugins.engines=gfn1")
    assert result.returncode == 0, result.stderr
    new = "".join(path.read_text() for path in stored(folder).keys() - before.keys())
    assert "representatives" not in new and '"liquid":"toluene"' not in new
    study, old = nhc.Study.open(folder), nhc.Study.open(reference).descriptors
    table = study.descriptors
    assert table[old.columns].drop(columns="meta__fingerprint").equals(old.drop(columns="meta__fingerprint"))
    assert set(table["meta__fingerprint"]).isdisjoint(old["meta__fingerprint"])
    (free,), cis, trans = (study.ensemble("IMe", species) for species in ("free", "cis", "trans"))
    radius = np.sqrt(np.mean(free.get_all_distances() ** 2) / 2)
    assert table.loc["IMe", "free__gyration_radius__boltz"] == pytest.approx(radius, abs=1e-6)
    assert study.columns.loc["cis__gyration_radius__max", ["family", "unit"]].tolist() == ["shape", "Å"]
    assert {"trans-free__gyration_radius__mean", "trans__nhc_loss_energy@gfn1__mean"} < set(table)
    swelling = table["trans__gyration_radius__boltz"] / table["free__gyration_radius__boltz"]
    assert table["trans__swelling__boltz"].tolist() == pytest.approx(swelling.tolist(), abs=1e-6)
    assert study.columns.loc["trans__swelling__boltz", "family"] == "shape"
    energies = [
        np.mean([Calculator("GFN1-xTB", a.numbers, a.positions / 0.52917721).singlepoint()["energy"] for a in frames])
        for frames in (cis, trans)
    ]
    assert table.loc["IMe", "trans__isomerisation_energy@gfn1__mean"] == pytest.approx(
        KCAL * np.subtract(*energies), abs=1e-3
    )


def test_an_engine_plugin_optimises_ranks_and_gives_the_main_level(cheap):
    study = nhc.Study.open(cheap)
    assert set(study.levels.model_dump().values()) == {"cheap"}
    assert study.failures.empty and study.conformers["energy"].min() > 50


def test_an_engine_plugin_that_does_not_say_that_it_heeds_charges_gets_no_ion(tmp_path):
    settings = {"paper_species": [], "species": EXAMPLES / "species" / "azolium.toml"}
    study = nhc.run("IMe", tmp_path, workflow=CHEAP, settings=settings, jobs=1)
    assert study.descriptors.empty and study.failures["cause"].str.contains("HEEDS_CHARGE_AND_SPIN").any()


def test_a_plugin_may_give_a_plain_geometry_and_a_levels_name():
    calculation = nhc.Calculation(nhc.Geometry(np.array([2]), np.zeros((1, 3))), "mine-wet", "", -1.0, "mine")
    assert (calculation.geometry.charge, calculation.level.name, calculation.gas_level.name) == (0, "mine-wet", "mine")


def test_a_parser_plugin_serves_read_and_parse(toy, reference, tmp_path):
    (atoms,) = nhc.Study.open(reference).ensemble("IMe", "free")
    (tmp_path / "jobs").mkdir()
    rows = [f"{z} {x} {y} {h}" for z, (x, y, h) in zip(atoms.numbers, atoms.positions, strict=True)]
    (tmp_path / "jobs/a.out").write_text("\n".join(["TOY", "-1.5", *rows]))
    assert [each["energy"] for each in json.loads(command("read", tmp_path / "jobs", "--json").stdout)] == [-1.5]
    assert command("parse", tmp_path / "jobs", "-o", tmp_path / "study").returncode == 0
    assert nhc.Study.open(tmp_path / "study").conformers[["ligand", "energy"]].to_numpy().tolist() == [["IMe", -1.5]]


@pytest.mark.parametrize(("name", "cause"), [("toy", "defines 'homo', as global does"), ("none", "no plugin 'none'")])
def test_a_bad_plugin_is_refused_before_any_work(toy, tmp_path, name, cause):
    result = command("run", "IMe", "-o", tmp_path / "study", "--set", f"plugins.descriptors={name}")
    assert (result.returncode, cause in result.stderr, (tmp_path / "study").exists()) == (2, True, False)


def test_species_from_template_files(tmp_path):
    copies = [shutil.copy(path, tmp_path) for path in SPECIES.values()]
    (tmp_path / "mine.toml").write_text(
        f"species = {[Path(path).name for path in copies]}\n[search]\nprogram = 'library'"
    )
    study = nhc.run("IMe", tmp_path / "study", workflow=tmp_path / "mine.toml")
    for path in copies:
        Path(path).unlink()
    table = nhc.run([], study.path, settings={"sterics.radii": [4.0]}).descriptors
    row = table.loc["IMe"]
    assert study.failures.empty and row.notna().all()
    assert row["au_cl__angle__C2-Au-Cl__mean"] > 175
    assert row["au_cl__vbur_sambvca__M2.00__mean"] == pytest.approx(26.3, abs=1)  # Clavier and Nolan, 2010
    assert row["ni_co3__tau4__Ni__mean"] > 0.9 > 0.15 > row["peppsi__tau4__Pd__mean"]
    assert row["ni_co3__distance__CO-O_mean__mean"] == pytest.approx(1.14, abs=0.02)
    assert not table.filter(regex="torsion.*Ni-CO-O").size
    assert study.ensemble("IMe", "peppsi")[0].get_chemical_formula() == "C10H12Cl3N3Pd"
    assert row[["au_cl__nhc_loss_energy__boltz", "ni_co3__nhc_loss_energy__boltz"]].between(30, 90).all()
    assert "[Au(NHC)Cl]" in study.columns.loc["au_cl__homo__mean", "meaning"]
    assert "[Ni(CO)3(NHC)]" in nhc.write_report(study).read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('element = "Cl"', 'element = "S"', "odd in number"),
        ('element = "Cl"', 'element = "CL"', "not an element"),
        ("4.270", "8.070", "Au-Cl1 is 6.09 Å"),
        ('bonded_to = "Au"', 'bonded_to = "Pd"', "an earlier role"),
        ('site = "Cl"', 'site = "N"', "taken by the NHC"),
        ('site = "Cl"', 'sight = "Cl"', "sight"),
        ("atoms = [", "atoms = ", "not valid TOML"),
    ],
)
def test_a_bad_template_names_its_flaw(tmp_path, old, new, cause):
    (tmp_path / "gold.toml").write_text(SPECIES["au_cl"].read_text().replace(old, new))
    with pytest.raises(nhc.InputError, match=cause):
        nhc.build("IMe", settings={"species": tmp_path / "gold.toml"})

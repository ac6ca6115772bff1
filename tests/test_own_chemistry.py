"""Users' own species, reactions and deltas, which are all data."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import computed_once
from helpers import CHEAP, KCAL
from tblite.interface import Calculator

import nhc_descriptors as nhc
from nhc_descriptors.settings.loading import load_workflow

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
SPECIES = {path.stem: path for path in (EXAMPLES / "species").glob("*.toml")}
BOHR = 0.529177210903


@pytest.fixture(scope="module")
def adducts(tmp_path_factory):
    return computed_once(tmp_path_factory, "adducts", ["IMe"], workflow=EXAMPLES / "adducts.toml", jobs=1)


def by_tblite(atoms, charge=0, unpaired=0):
    calculator = Calculator("GFN2-xTB", atoms.numbers, atoms.positions / BOHR, charge, unpaired)
    calculator.set("verbosity", 0)
    return calculator.singlepoint()


def test_ions_atoms_and_open_shells_go_through_the_whole_job(adducts):
    row = adducts.descriptors.loc["IMe"]
    assert adducts.failures.empty and row.notna().all()
    assert list(adducts.status().columns) == ["state", "free", "pd", "au_cation", "azolium", "selenourea", "triplet"]
    assert row["pd__angle__Pd-C2-N_mean__boltz"] == pytest.approx(128.4, abs=2)  # as with TPSS-D3
    assert row["selenourea__distance__C2-Se__boltz"] == pytest.approx(1.84, abs=0.06)  # crystals have 1.82 to 1.86
    assert row["azolium__angle__N-C2-N__boltz"] > row["free__angle__N-C2-N__boltz"] + 4  # they have 108° and 102°
    assert "[Au(NHC)]+" in nhc.write_report(adducts, adducts.path.parent / "adducts.html").read_text()


def test_reaction_energies_have_each_species_charge_and_spin(adducts):
    row, lone = adducts.descriptors.loc["IMe"], adducts.ensemble("IMe", "au_cation")[0][-1:]
    states = {"free": (0, 0), "triplet": (0, 2), "au_cation": (1, 0), "azolium": (1, 0), "pd": (0, 0)}
    energy = {name: KCAL * by_tblite(adducts.ensemble("IMe", name)[0], *s)["energy"] for name, s in states.items()}
    expected = {
        "free__singlet_triplet_energy@gfn2__mean": energy["triplet"] - energy["free"],
        "au_cation__nhc_loss_energy@gfn2__mean": energy["free"]
        + KCAL * by_tblite(lone, 1)["energy"]
        - energy["au_cation"],
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=0.02)
    assert row["azolium__nhc_loss_energy@gfn2__mean"] > row["pd__nhc_loss_energy@gfn2__mean"] > 20


def test_an_ions_dipole_is_about_its_centre_of_mass(adducts):
    (atoms,) = adducts.ensemble("IMe", "au_cation")
    atoms.translate(-atoms.get_center_of_mass())
    expected = 2.541746 * np.linalg.norm(by_tblite(atoms, 1)["dipole"])
    assert adducts.descriptors.loc["IMe", "au_cation__dipole@gfn2__mean"] == pytest.approx(expected, abs=0.01)


def test_a_species_gets_only_its_families_and_is_described_truly(adducts):
    columns = adducts.columns
    assert set(columns.filter(regex="^triplet__", axis=0)["family"]) == {"geometric"}
    assert set(columns.filter(regex="^azolium__", axis=0)["family"]) == {"atomic", "geometric", "energy"}
    assert "at the Se atom;" in columns.loc["selenourea__charge_mulliken__Se__mean", "meaning"]
    assert columns.loc["au_cation__nhc_loss_energy__mean", "meaning"].startswith(
        "NHC binding: energy of [Au(NHC)]+ -> free + Au (charge +1, multiplicity 1)"
    )
    assert not columns["meaning"].str.contains("chloride|DMS").any()


def test_the_columns_grow_linearly_with_the_species(tmp_path):
    copies = [shutil.copy(SPECIES["au_cl"], tmp_path / f"gold{n}.toml") for n in range(3)]
    settings = {"paper_species": ["free"]}
    tables = [
        nhc.run("IMe", tmp_path / "study", workflow=CHEAP, settings=settings | {"species": copies[:n]}).descriptors
        for n in (1, 2, 3)
    ]
    assert tables[2].shape[1] - tables[1].shape[1] == tables[1].shape[1] - tables[0].shape[1] > 100
    study = nhc.run([], tmp_path / "study", settings={"deltas": [["gold2", "gold0"]]})
    assert study.descriptors.loc["IMe", "gold2-gold0__charge_mulliken__Au__mean"] == 0
    assert "at the Cl atom;" in study.columns.loc["gold0__charge_mulliken__Cl__mean", "meaning"]


def test_parsed_output_is_the_species_with_its_charge_and_spin(adducts, xtb_program, tmp_path):
    for name, options in {"free": [], "triplet": ["--uhf", "2"], "azolium": ["--chrg", "1"]}.items():
        (folder := tmp_path / "jobs" / name).mkdir(parents=True)
        adducts.ensemble("IMe", name)[0].write(folder / "in.xyz", format="xyz")
        with (folder / "out").open("w") as log:
            subprocess.run([xtb_program, "in.xyz", *options], cwd=folder, stdout=log, stderr=log, check=True)
    parsed = nhc.parse(tmp_path / "jobs", tmp_path / "study", workflow=EXAMPLES / "adducts.toml", jobs=1)
    assert parsed.status().loc["IMe", ["free", "azolium", "triplet"]].tolist() == [1, 1, 1]
    assert parsed.descriptors.loc["IMe", "free__singlet_triplet_energy__mean"] == pytest.approx(
        adducts.descriptors.loc["IMe", "free__singlet_triplet_energy@gfn2__mean"], abs=0.02
    )


def test_the_papers_jobs_state_the_charge_and_spin(adducts, tmp_path):
    jobs = nhc.prepare(shutil.copytree(adducts.path, tmp_path / "study"), jobs=1).script.parent
    for pattern, state in {
        "IMe/triplet-*/optimisation": "charge=0 unpaired=2",
        "IMe/azolium-*/optimisation": "charge=1 unpaired=0",
        "IMe/azolium-*/bound-nhc-tpss-d3-def2-tzvp": "charge=0 unpaired=0",
        "_references/au_cation_fragment-*/optimisation": "charge=1 unpaired=0",
    }.items():
        assert state in (next(jobs.glob(pattern)) / "control").read_text()


def reaction(reactants, products, name="own_energy"):
    return {"reactions": [{"name": name, "reactants": reactants.split(), "products": products.split()}]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (reaction("trans", "pdcl2"), r"not balanced: its products have -2 C, -6 H, -1 S"),
        (reaction("cis trans", "pdcl2 dms pd_dms_cl2"), r"not balanced: its products have -1 NHC"),
        (reaction("trans", "gold"), "names gold, which is not among"),
        (reaction("dms", "dms"), "no species that holds the NHC"),
        (reaction("trans", "cis", "isomerisation_energy"), "two reactions named"),
        (reaction("trans", "cis", "homo"), "the name of a quantity"),
        ({"deltas": [["trans", "gold"]]}, "needs two of the study's species"),
        ({"paper_species": []}, "no species that holds the NHC"),
    ],
)
def test_bad_chemistry_is_refused_before_any_work(tmp_path, settings, cause):
    with pytest.raises(nhc.InputError, match=cause):
        nhc.run("IMe", tmp_path / "study", settings=settings)
    assert not (tmp_path / "study").exists()


def test_a_reaction_must_keep_its_charge(tmp_path):
    (tmp_path / "radical.toml").write_text(SPECIES["au_cation"].read_text().replace("charge = 1", "multiplicity = 2"))
    settings = {"species": [SPECIES["au_cation"], tmp_path / "radical.toml"], **reaction("au_cation", "radical")}
    with pytest.raises(nhc.InputError, match="its products have -1 charge"):
        load_workflow(settings=settings)

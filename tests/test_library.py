"""The shipped library, and known trends in it."""

import numpy as np
import pandas as pd
import pytest
from helpers import KCAL, command

import nhc_descriptors as nhc
from nhc_descriptors.core.files import LIBRARY_ARCHIVE
from nhc_descriptors.ligands.carbene import carbene_from_smiles
from nhc_descriptors.settings.fingerprints import computed_fingerprint
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method

REGENERATE = "`make library` computes the library again"


@pytest.fixture(scope="module")
def table():
    return nhc.library().descriptors


def test_its_fingerprint_is_the_codes(table):
    workflow = load_workflow()
    assert set(table["meta__fingerprint"]) == {str(computed_fingerprint(workflow, {}, Method.of(workflow).levels))}, (
        REGENERATE
    )


def drifted(table, computed, ligand="ThzMe3"):
    """The columns in which the ligand differs by over a tenth of the spread between the library's ligands."""
    columns = computed.filter(regex="^(?!meta__).*__boltz$").columns.intersection(table.columns)
    change = (computed.loc[ligand, columns] - table.loc[ligand, columns]).abs() / (table[columns].std() + 1e-3)
    return columns[~(change < 0.1)].tolist()


@pytest.fixture(scope="module")
def described_again(tmp_path_factory):
    """The library's own conformers of two ligands, with one more radius."""
    settings = {"search.program": "library", "sterics.radii": [3.0, 3.5, 4.0, 5.0, 6.0]}
    return nhc.run(["IMes", "ThzMe3"], tmp_path_factory.mktemp("again"), settings=settings)


def test_the_code_still_gives_its_descriptors(table, described_again):
    """This and the next catch a change whose version was not raised."""
    assert set(table.columns) < set(described_again.descriptors.columns), REGENERATE
    for ligand in described_again.descriptors.index:
        assert drifted(table, described_again.descriptors, ligand) == [], REGENERATE


def test_the_code_still_gives_its_geometries(table, study):
    """A trans complex's DMS turns so freely that rounding decides where it stops, so only its energy is compared."""
    assert list(study.descriptors.columns) == list(table.columns), REGENERATE
    assert drifted(table, study.descriptors.filter(regex="^(cis|pdcl2|free)__"), "IMe") == [], REGENERATE
    ours, theirs = (each.conformers.groupby(["ligand", "species"])["energy"].min() for each in (study, nhc.library()))
    assert KCAL * (ours - theirs[ours.index]).abs().max() < 0.05, REGENERATE


def test_a_change_to_any_one_quantity_counts_as_drift(table):
    boltz = table.filter(regex="^(?!meta__).*__boltz$")
    for quantity, columns in boltz.columns.groupby(boltz.columns.str.split("__").str[1]).items():
        changed = boltz.copy()
        changed[columns] += 0.2 * boltz[columns].std() + 1e-3
        assert drifted(boltz, changed) == columns.tolist(), quantity


def test_it_holds_the_catalogue_complete_and_small(table):
    assert table["meta__smiles"].to_dict() == nhc.list_ligands().set_index("name")["smiles"].to_dict(), REGENERATE
    assert len(table) >= 50 and table["meta__complete"].all()
    assert set(nhc.library().status()["state"]) == {"done"}
    assert LIBRARY_ARCHIVE.stat().st_size < 15e6


def test_it_holds_the_papers_and_the_common_ligands(table, shared):
    wanted = pd.concat(pd.read_csv(shared / "ligands" / name)["smiles"] for name in ("paper.csv", "common.csv"))
    assert set(map(carbene_from_smiles, wanted.dropna())) <= set(table["meta__smiles"])


@pytest.mark.parametrize("column", ["free__vbur_4.0__C2__mean", "trans__vbur_sambvca__M2.00__boltz"])
def test_the_buried_volume_rises_with_the_wingtip(table, column):
    assert (np.diff(table.loc[["IMe", "IMes", "IPr", "IPr*"], column]) > 1).all()


def test_the_sigma_orbital_is_high_in_a_caac_and_lowered_by_chlorine(table):
    sigma = table["free__sigma_orbital__boltz"]
    assert sigma.filter(like="CAAC").min() > sigma[["IMe", "IMes", "IPr"]].max()
    assert all(sigma[f"{name}^Cl"] < sigma[name] - 0.3 for name in ("IMe", "IMes", "IPr", "IPent", "IHept"))


def test_ligands_with_one_core_have_one_pi_orbital(table):
    pi = table["free__pi_orbital__boltz"]
    assert np.ptp(pi[["BIAN-IMes", "BIAN-IPr", "BIAN-IPr#"]]) < 0.25
    assert np.ptp(pi[["IPr", "IPent", "IHept", "INon"]]) < 0.25


def test_no_ligand_is_an_outlier_of_the_continuum(table):
    assert table.filter(regex="^(cis|trans|pdcl2|free)__solvation_energy__").stack().between(-25, 0).all()
    assert (table["trans__homo__mean"] - table["trans__homo@gfn2__mean"]).abs().max() < 0.8
    assert (table["trans__dms_loss_energy__boltz"] > 0).all()


def test_the_command_exports_the_table_and_the_geometries(table, tmp_path):
    result = command("library", "-o", "known.csv", "--geometries", "all", cwd=tmp_path)
    assert len(result.stdout.splitlines()) == len(table) + 1
    assert pd.read_csv(tmp_path / "known.csv", index_col=0)["free__homo__mean"].equals(table["free__homo__mean"])
    assert len(list(tmp_path.glob("all/ligands/*/*.xyz"))) == 4 * len(table)
    assert command("library", "--geometries", "all", cwd=tmp_path).returncode == 2


def test_a_new_descriptor_needs_no_new_search(described_again):
    assert not any("representatives" in path.read_text() for path in described_again.path.glob("calculations/*/*.json"))
    row = described_again.descriptors.loc["IMes"]
    assert row["free__vbur_6.0__C2__mean"] < row["free__vbur_4.0__C2__mean"]
    with pytest.raises(nhc.InputError, match="default seed"):
        nhc.run([], described_again.path, settings={"seed": 1})

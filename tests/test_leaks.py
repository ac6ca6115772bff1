"""Nothing about a ligand's result may reach the fit that predicts it. All responses are synthetic."""

import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import command
from test_modelling import EXAMPLE, synthetic, unseen

import nhc_descriptors as nhc
from nhc_descriptors.explore.predicting import predict
from nhc_descriptors.modelling.inputs import read_inputs
from nhc_descriptors.modelling.model_file import MODELS

IME, IIPR = "CN1[C]N(C)C=C1", "CC(C)N1[C]N(C(C)C)C=C1"


def entered_twice(seed, twice=4):
    """Noise for twelve ligands, some of which have a second name with nearly the same yield."""
    x, y = synthetic(seed, ligands=12, descriptors=18, conditions=1, signal=0, noise=20)
    again = (y[:twice] + np.random.default_rng(seed).normal(0, 2, (twice, 1))).clip(0, 100)
    return (pd.concat([table, copy.rename("{} again".format)]) for table, copy in ((x, x[:twice]), (y, again)))


def library_inputs(screen):
    """Read a screen against the library, without the time that a fit takes."""
    nothing = dict.fromkeys(("ligands", "conformers", "splits", "test_size"))
    options = {"ignore": (), "exclude": (), "test": (), "random_splits": 0, "seed": 0, **nothing}
    return read_inputs("library", screen, columns=["free__vbur*"], **options)


def test_noise_with_ligands_entered_twice_seldom_beats_the_baseline():
    results = [nhc.model(*entered_twice(seed), permutations=39, seed=seed, jobs=1) for seed in range(12)]
    assert sum(bool(result.model.beating) for result in results) <= 2


def test_the_shared_case_of_two_names_for_each_ligand(shared):
    folder = shared / "cases" / "tables"
    result = nhc.model(folder / "dup_descriptors.csv", folder / "dup_yields.csv", permutations=39, jobs=1)
    assert result.verdict.startswith("No model beats the baseline")
    assert (len(result.model.ligands), result.data.folds.max() + 1) == (12, 12)
    assert result.summary["nested_r2"].max() < 0.3 > result.summary["loo_r2"]["recommended"]


@pytest.mark.parametrize(("known_by", "folds"), [("descriptors", None), ("descriptors", 4), ("smiles", None)])
def test_a_second_name_does_not_reach_a_ligands_prediction(known_by, folds):
    x, y = entered_twice(0, twice=1)
    if known_by == "smiles":
        x.loc["L000 again"] += 0.3
        x["smiles"] = [IME, *("C" * n + "O" for n in range(1, 12)), "Cn1cc[n+](C)c1.[I-]"]
    changed = y.copy()
    changed.loc["L000 again"] = 0.0
    before, after = (nhc.model(x, screen, permutations=0, folds=folds, jobs=1) for screen in (y, changed))
    assert before.data.ligands[:2] == ["L000", "L000 again"]
    assert list(after.data.y[:2, 0]) == [y["c0"].iloc[0], 0]
    for name in before.summary.index:
        assert (unseen(before, name)[:2] == unseen(after, name)[:2]).all()
    assert not np.allclose(unseen(before, "mean"), unseen(after, "mean"))


def test_a_test_ligand_is_held_out_under_every_name():
    result = nhc.model(*entered_twice(0), test=["L001"], random_splits=3, permutations=0, jobs=1)
    assert result.data.ligands[result.data.training :] == ["L001", "L001 again"]
    for split in result.inputs.splits:
        assert all((f"L00{n}" in split.test) == (f"L00{n} again" in split.test) for n in range(4))


@pytest.mark.parametrize("with_smiles", [True, False])
def test_a_training_ligand_is_flagged_under_any_name(with_smiles):
    x = pd.read_csv(EXAMPLE[0], index_col=0)
    x = x if with_smiles else x.drop(columns="meta__smiles")
    fitted = nhc.model(x, EXAMPLE[1], exclude="IMes", permutations=0, folds=3, jobs=1).model
    candidates = x.loc[["IPr", "IMes"]].set_axis(pd.Index(["mine", "other"], name="ligand"))
    assert nhc.screen(fitted, candidates).set_index("ligand")["trained"].to_dict() == {"mine": True, "other": False}
    if with_smiles:
        assert not predict(fitted, x.loc[["IMes"]].rename({"IMes": "IPr"}))["trained"].any()


@pytest.mark.parametrize(
    ("name", "response", "result"), [("onefile.csv", "ee", "ee mean"), ("onefile_ton.csv", (), "TON")]
)
def test_other_results_in_the_shared_files_are_no_descriptors(shared, name, response, result):
    path = shared / "cases" / "tables" / name
    found = nhc.model(path, path, response=response, permutations=0, jobs=1)
    assert found.inputs.descriptors.names and all("__" in each for each in found.inputs.descriptors.names)
    assert any("Not used as descriptors" in note and repr(result) in note for note in found.notes)
    assert found.summary["nested_r2"][list(MODELS)].max() < 0.5


def test_a_result_under_an_unknown_heading_is_no_descriptor():
    x, y = synthetic(0, ligands=8, descriptors=8, conditions=2)
    table = x.assign(**{"yield": y["c0"], "mg": y["c1"]})
    for doubtful in (table, table.assign(mg=3 * y["c0"])[["mg", *x, "yield"]]):
        with pytest.raises(nhc.InputError, match=r"'mg' may be descriptors, or further results.*--ignore"):
            nhc.model(doubtful, doubtful)
    assert nhc.model(table, table, ignore="mg", permutations=0, jobs=1).model.descriptors == list(x)
    ours = table.rename(columns={name: f"free__{name}__mean" for name in x})
    assert "mg" not in nhc.model(ours, ours, permutations=0, jobs=1).model.descriptors


def test_a_name_that_contradicts_its_smiles_is_an_error(shared):
    with pytest.raises(nhc.InputError, match=r"'IPr' is .*\(IiPr\) in the screen, but .*\(IPr\)"):
        nhc.model("library", shared / "cases" / "tables" / "name_vs_smiles.csv", columns="free__vbur*")


def test_a_smiles_finds_its_ligand_and_the_catalogue_checks_a_name():
    names = ["IMe", "IMes", "SIMes", "IPr", "ICy", "IAd", "mine"]
    screen = pd.DataFrame({"ligand": names, "smiles": ["Cn1cc[n+](C)c1.[I-]", *[""] * 5, IIPR], "yield": range(30, 37)})
    table = library_inputs(screen).descriptors
    np.testing.assert_array_equal(*(table.values[table.ligands.index(name)] for name in ("mine", "IiPr")))
    x = synthetic(0, ligands=7)[0].set_axis(pd.Index(names, name="ligand"))
    with pytest.raises(nhc.InputError, match="in the catalogue"):
        nhc.model(x, screen.assign(smiles=["", "", "", IIPR, "", "", ""]))


def test_lookalike_names(shared):
    inputs = library_inputs(shared / "cases" / "tables" / "lookalike_names.csv")
    wells = inputs.analysis.wells.set_index("ligand")["value"]
    assert (wells["IPr"], wells["IPr·HCl"], wells["SIPr"]) == (63, 12, 71)
    assert inputs.first_names["IPr·HCl"] == "IPr"
    structure = nhc.library().descriptors.loc["IMesMe", "meta__smiles"]
    assert any(f"'IMesMe' is {structure}" in note and "'IMes^Me'" in note for note in inputs.notes)


def test_a_pending_ligand_gets_no_prediction_and_its_study_is_not_replaced(tmp_path):
    with tarfile.open(Path(__file__).parent / "data" / "study-format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (manifest,) = tmp_path.rglob("study.json")
    study = manifest.parent
    table = nhc.Study.open(study).descriptors
    x, y = synthetic(0, ligands=8, descriptors=8, conditions=1)
    x = x[["d3", "d7"]].set_axis(["free__homo__mean", "free__lumo__mean"], axis=1)
    nhc.model(x, y, permutations=0, jobs=1).model.save(tmp_path / "model.json")
    assert predict(tmp_path, study)["prediction"].notna().all()

    # This is what a run leaves if it is stopped after a ligand's structure was corrected.
    stored = json.loads(manifest.read_text())
    stored["ligands"][0]["smiles"] = "CCCN1[C]N(C)C=C1"
    manifest.write_text(json.dumps(stored))
    result = command("predict", tmp_path / "model.json", study)
    found = pd.read_csv(io.StringIO(result.stdout), index_col="ligand")["prediction"]
    assert (result.returncode, "pending" in result.stderr) == (1, True)
    assert found.isna().to_dict() == {name: name == stored["ligands"][0]["name"] for name in table.index}
    assert nhc.screen(tmp_path / "model.json", study / "descriptors.csv")["prediction"].isna().sum() == 1
    assert command("predict", tmp_path / "model.json", study, "-o", manifest).returncode == 2
    assert json.loads(manifest.read_text()) == stored

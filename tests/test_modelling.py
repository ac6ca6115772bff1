"""Whole fits. Screens are synthetic unless they come from the `shared` fixture."""

import io
import json
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import command
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.explore.modelling import model
from nhc_descriptors.modelling.conformers import Conformers
from nhc_descriptors.modelling.estimators import PairRegressor, RecommendedRegressor
from nhc_descriptors.modelling.model_file import MODELS, Model
from nhc_descriptors.modelling.models.encodings import parts
from nhc_descriptors.modelling.models.ridge import ALPHAS
from nhc_descriptors.modelling.prediction import predict
from nhc_descriptors.modelling.reading.descriptor_tables import read_descriptors

EXAMPLES = Path(__file__).parents[1] / "examples"
EXAMPLE = EXAMPLES / "model_descriptors.csv", EXAMPLES / "model_simulated_yields.csv"
STORED = Path(__file__).parent / "data" / "model_v1"


def synthetic(seed, ligands=16, descriptors=30, conditions=3, signal=1.0, noise=3.0):
    """Yields that follow d3 and d7."""
    rng = np.random.default_rng(seed)
    names = pd.Index([f"L{n:03}" for n in range(ligands)], name="ligand")
    x = pd.DataFrame(rng.normal(size=(ligands, descriptors)), names).add_prefix("d")
    y = 55 + signal * (x[["d3", "d7"]] @ [11, -9]).to_numpy()[:, None] + rng.normal(0, noise, (ligands, conditions))
    return x, pd.DataFrame(y.clip(0, 100), names).add_prefix("c")


def unseen(result, name):
    rows = result.predictions[result.predictions["model"] == name]
    return rows["unseen"].to_numpy().reshape(result.data.y.shape)


def test_a_planted_pair_is_found_among_500_noise_columns():
    result = model(*synthetic(0, ligands=20, descriptors=502, conditions=5), permutations=99)
    chosen = result.coefficients.groupby(["model", "condition"])["descriptor"].agg(set)
    assert list(chosen) == [{"d3", "d7"}] * 10
    top = result.selection.head(2)
    assert set(top["descriptor"]) == {"d3", "d7"}
    assert list(top["agnostic"]) == pytest.approx([1, 1])
    assert top["recommended"].sum() > 0.9
    assert (result.summary["gain"][list(MODELS)] > 0.5).all()
    assert result.model.beating == list(MODELS)
    assert result.summary["gain"]["random"] < 0


def test_on_noise_the_papers_error_flatters_and_the_nested_does_not():
    options = {"ligands": 12, "descriptors": 25, "conditions": 2, "signal": 0, "noise": 12}
    results = [model(*synthetic(seed, **options), permutations=39, seed=seed, jobs=1) for seed in range(60)]
    summaries = pd.concat([result.summary for result in results])
    means = summaries.groupby("model")[["loo_mae", "nested_mae"]].mean()
    assert means["loo_mae"]["specific"] < 0.7 * means["nested_mae"]["mean"]
    assert (means["nested_mae"][list(MODELS)] > 0.98 * means["nested_mae"]["mean"]).all()
    assert means["nested_mae"]["recommended"] < 1.1 * means["nested_mae"]["mean"]
    for name in MODELS:
        assert stats.kstest(summaries["p_value"][name] - 0.5 / 40, "uniform").pvalue > 0.02
    by_condition = pd.concat([result.metrics.query("model == 'specific'") for result in results])["p_value"]
    assert stats.kstest(by_condition - 0.5 / 40, "uniform").pvalue > 0.02
    assert sum(result.verdict.startswith("No model beats the baseline") for result in results) >= 54


def test_nested_errors_equal_the_papers_method_written_with_scikit_learn():
    x, y = synthetic(1, ligands=9, descriptors=8, conditions=1, noise=8)
    x = x[["d0", "d1", "d3", "d7"]].assign(d8=x["d3"] + 0.55 * x["d2"])
    result = model(x, y, permutations=0, transform=False)
    x, y, expected, kept_counts = x.to_numpy(), y.to_numpy()[:, 0], [], set()
    for train, (test,) in LeaveOneOut().split(x):
        r, kept = np.abs(np.corrcoef(x[train].T)), []
        for n in range(x.shape[1]):
            kept += [n] if all(r[n, kept] <= 0.9) else []
        kept_counts.add(len(kept))
        z = stats.zmap(x[:, kept], x[train][:, kept])
        terms = np.hstack([z, stats.zmap(z**2, z[train] ** 2)])
        subsets = [terms[:, sorted(set(p))] for p in combinations_with_replacement(range(terms.shape[1]), 2)]
        fits = [RidgeCV([1.0], store_cv_results=True).fit(subset[train], y[train]) for subset in subsets]
        best = subsets[np.argmin([np.sqrt(fit.cv_results_).mean() for fit in fits])]
        expected.append(RidgeCV(ALPHAS).fit(best[train], y[train]).predict(best[[test]]).clip(0, 100)[0])
    assert len(kept_counts) > 1  # so pruning once, outside the folds, would show
    assert unseen(result, "specific")[:, 0] == pytest.approx(expected, abs=1e-8)
    (row,) = result.metrics.query("model == 'specific'").itertuples()
    assert (row.nested_mae, row.nested_r2) == pytest.approx((mean_absolute_error(y, expected), r2_score(y, expected)))


def test_the_estimators_are_the_models_of_the_command():
    x, y = synthetic(2, ligands=10, descriptors=9)
    x.iloc[2, 3] = y.iloc[4, 1] = np.nan
    result = model(x, y, permutations=0)
    estimators = {name: PairRegressor(name, full_scale=100) for name in MODELS} | {
        "recommended": RecommendedRegressor(100)
    }
    for name, estimator in estimators.items():
        assert unseen(result, name) == pytest.approx(cross_val_predict(estimator, x, y, cv=LeaveOneOut()))


@pytest.mark.parametrize("folds", [None, 4])
def test_a_ligands_own_yield_does_not_reach_its_nested_prediction(folds):
    x, y = synthetic(3)
    facts = pd.DataFrame({"core": list("AB") * 8, "smiles": ["C" * n + "O" for n in range(1, 17)]}, x.index)
    changed = y.copy()
    changed.iloc[5] = [100, 0, 3]
    before, after = (model(x, screen, ligands=facts, permutations=0, folds=folds) for screen in (y, changed))
    assert len(before.summary) == 8
    for name in before.summary.index:
        assert (unseen(before, name)[5] == unseen(after, name)[5]).all()
    assert not np.allclose(unseen(before, "recommended"), unseen(after, "recommended"))


def test_a_test_ligand_changes_nothing_that_was_fitted():
    x, y = synthetic(4, ligands=13)
    test = ["L000", "L001", "L002"]
    y["edge"] = [0, 0, 0, 5, 10, 15, 20, 24, 28, 40, 50, 60, 70]  # under 25 only if the test ligands count
    other_x, other_y = x.copy(), y.copy()
    other_x.loc[test], other_y.loc[test] = 99.0, 120.0
    first, second = model(x, y, test=test, permutations=20), model(other_x, other_y, test=test, permutations=20)
    without = model(x.drop(test), y.drop(test), permutations=20)
    assert "edge" in first.data.conditions
    assert first.model.model_dump_json() == second.model.model_dump_json() == without.model.model_dump_json()
    fitted = [column for column in first.metrics if not column.startswith("test")]
    assert first.metrics[fitted].equals(second.metrics[fitted])
    assert (first.metrics["test_mae"] != second.metrics["test_mae"]).all()


def test_the_order_of_rows_and_columns_and_the_cores_do_not_matter():
    x, y = synthetic(5)
    x["d30"] = 2 * x["d3"]
    first, second = model(x, y, permutations=30, jobs=1), model(x.iloc[::-1, ::-1], y[::-1], permutations=30, jobs=2)
    assert first.metrics.equals(second.metrics)
    assert first.selection.set_index("descriptor")["stands_for"]["d3"] == "d30"


def test_everything_left_out_is_named():
    x, y = synthetic(6)
    x.loc["L002", "d2":], x.loc["L003", "d5"], x["flat"] = np.nan, np.nan, 1.0
    y = y.rename({"L001": "L0O1"}).assign(poor=y["c0"] / 4, sparse=y["c0"].head(5), same=50)
    result = model(x, y, exclude="L004,L005", permutations=0)
    assert (result.data.conditions, result.data.training) == (["c0", "c1", "c2"], 12)
    notes = "\n".join(result.notes)
    for text in (
        "no row of descriptors: 'L0O1' (perhaps 'L001')",
        "no measured value: 'L001'",
        "descriptors are empty: 'L002'",
        "training median, for 'L003' (1)",
        "on request: 'L004', 'L005'",
        "median under 25: 'poor'",
        "too few measured ligands: 'sparse'",
        "one value for all ligands: 'same'",
        "'flat'",
    ):
        assert text in notes
    assert "poor" in model(x, y, permutations=0, min_median=0).data.conditions


def test_another_response_from_the_descriptors_own_table():
    x, y = synthetic(7, noise=1)
    table = x.assign(TEP=-2000 - y["c0"])
    result = model(table, table, response="TEP", permutations=0)
    assert "TEP" not in result.model.descriptors
    assert 0.5 < result.summary["nested_mae"]["recommended"] < 3
    assert predict(result.model, x)["lower"].max() < -2000


def test_a_condition_that_one_ligand_alone_makes_vary():
    x, y = synthetic(8, conditions=1)
    y["c0"] = [40.0] * 15 + [90.0]
    assert np.isfinite(model(x, y, permutations=5).metrics["nested_mae"]).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y: model(x, y.rename(lambda name: f"M{name}")), "no ligand is in both tables"),
        (lambda x, y: model(x, y[:5]), "at least 6 ligands"),
        (lambda x, y: model(x, y / 4), "--min-median 0"),
        (lambda x, y: model(x * 0, y), "no descriptor varies"),
        (lambda x, y: model(x, y, test=["L01"]), "--test: no such ligand"),
        (lambda x, y: model(x, y, test=list(x.index[:11])), "leaves 5 ligands"),
        (lambda x, y: model(x, y, columns=["e*"]), "no column matches"),
        (lambda x, y: model(x, y, response="yeild"), "no column 'yeild'"),
        (lambda x, y: model(x, y, prune=2), "prune"),
        (lambda x, y: model(x, y, permutation=2), "permutation"),
        (lambda x, y: model(*synthetic(0, ligands=1001)), "past the limit"),
        (lambda x, y: model(*synthetic(0, ligands=20, descriptors=3000, conditions=400)), "over the limit"),
    ],
)
def test_bad_input_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        change(*synthetic(9))


def test_no_file_of_the_users_is_replaced(tmp_path):
    x, y = synthetic(9)
    y.to_csv(tmp_path / "wells.csv")
    for screen, cause in ((tmp_path / "wells.csv", "replace this input"), (y, "holds no model")):
        with pytest.raises(InputError, match=cause):
            model(x, screen, tmp_path)
    assert (tmp_path / "wells.csv").read_text() == y.to_csv()


def test_one_hot_and_fingerprint_models_equal_scikit_learns():
    result = model(*EXAMPLE, test=["IMes", "ICy"], permutations=0, transform=False)
    table = pd.read_csv(EXAMPLE[0], index_col=0).loc[result.data.ligands]
    generator = GetMorganGenerator(radius=2, fpSize=1024)
    features = {
        "onehot": np.hstack([pd.get_dummies(table["meta__core"]), table["meta__wingtip"].str.get_dummies("/")]),
        "ecfp": np.array([generator.GetFingerprintAsNumPy(Chem.MolFromSmiles(s)) for s in table["meta__smiles"]]),
    }
    for name, x in features.items():
        expected = RidgeCV(ALPHAS).fit(x[:-2].astype(float), result.data.y[:-2, 0]).predict(x[-2:].astype(float))
        assert unseen(result, name)[-2:, 0] == pytest.approx(expected.clip(0, 100), abs=1e-6)
    tested = result.predictions.query("set == 'test'").drop_duplicates("ligand")
    assert dict(zip(tested["ligand"], tested["unseen_wingtip"], strict=True)) == {"ICy": True, "IMes": False}


@pytest.mark.parametrize(
    "wingtips", [["Me", "Mes"], ["*CC=C", "Me"], ["*C/C=C/C"], ["*C/C=C/C", "*CC#N"], ["*C/C=C/C", "Dipp"]]
)
def test_wingtips_are_told_from_double_bonds(wingtips):
    assert parts({"wingtip": {"L": "/".join(wingtips)}}, "wingtip", "L") == set(wingtips)


def test_the_papers_splits_with_synthetic_numbers(shared):
    paper = shared / "ligands" / "paper.csv"
    x, y = (table.set_axis(pd.read_csv(paper)["catalyst"]) for table in synthetic(10, ligands=21))
    result = model(x, y, splits=paper, ligands=paper, random_splits=2, test_size=4, permutations=0)
    assert result.data.ligands[16:] == ["Pd-1", "Pd-10", "Pd-14"]
    splits = result.split_metrics.drop_duplicates("split")
    assert list(splits["ligands"]) == [16, 16, 14, 14, 17, 17]
    # The paper counts 0 of 3, 2 of 3, 2 of 5 and 5 of 5 test ligands with a new wingtip.
    assert [len(names.split()) for names in splits["unseen_wingtip"][:4]] == [0, 2, 2, 5]
    assert any("No ECFP model" in note and "Pd-19" in note for note in result.notes)


@pytest.mark.parametrize(
    ("screen", "conditions", "least_gain"),
    [("ni-borylation", 59, 0.1), ("ni-suzuki", 1, -0.05), ("pd-direct-arylation", 9, -0.05)],
)
def test_measured_screens(shared, screen, conditions, least_gain):
    folder = shared / "yields" / screen
    result = model(folder / "descriptors.csv", folder / "yields.csv", permutations=39)
    assert (len(result.data.conditions), len(result.inputs.descriptors.names)) == (conditions, 190)
    errors = result.metrics.groupby("model")["nested_mae"].mean()
    assert errors["recommended"] <= (1 - least_gain) * min(errors["mean"], errors["median"])
    assert result.verdict.startswith("No model beats the baseline") == (screen == "pd-direct-arylation")


def test_single_conformers_of_a_real_study(study):
    table = read_descriptors(study.path)
    assert table.names == sorted(study.descriptors.filter(regex="^(?!meta__)"), key=lambda n: (len(n), n.casefold()))
    own = pd.Series(table.values[table.ligands.index("IiPr")], table.names)
    variants = Conformers(study.path / "conformers.csv", ["IiPr"], table.names).variants("IiPr", own.to_numpy())
    single = {species: pd.DataFrame(rows, columns=table.names) for species, _, rows in variants}["trans"]
    homo = study.conformers.query("ligand == 'IiPr' and species == 'trans'")["homo"].to_numpy()
    assert np.ptp(homo) > 1e-3
    for column, expected in {
        "trans__homo__min": homo,
        "trans__homo__boltz": homo,
        "trans-free__homo__mean": homo - own["free__homo__mean"],
        "cis-trans__homo__boltz": own["cis__homo__boltz"] - homo,
        "free__homo__mean": own["free__homo__mean"],
    }.items():
        assert single[column].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_predictions_by_conformer_use_the_fitted_model():
    x, y = synthetic(11)
    x = x.rename(columns={"d3": "free__vbur__mean", "d7": "trans__homo__mean"})
    rows = [
        (name, "free", n, 0.5, value + shift)
        for name, value in x["free__vbur__mean"].items()
        for n, shift in ((1, -0.5), (2, 0.5))
    ]
    conformers = pd.DataFrame(rows, columns=["ligand", "species", "conformer", "weight", "vbur"])
    result = model(x, y, conformers=conformers, permutations=0)
    for name in MODELS:
        found = result.conformer_predictions.query("model == @name and conformer == '2'")
        expected = predict(result.model, x.assign(free__vbur__mean=x["free__vbur__mean"] + 0.5), using=name)
        both = found.merge(expected, on=["ligand", "condition"])
        assert len(both) == y.size
        assert list(both["prediction_x"]) == pytest.approx(list(both["prediction_y"]))
    stale = model(x, y, conformers=conformers.assign(vbur=conformers["vbur"] + 1), permutations=0)
    assert stale.conformer_predictions.empty
    assert "do not give its descriptors" in stale.notes[-1]


def test_intervals_cover_new_ligands_and_strange_ones_are_flagged():
    inside, flagged = [], []
    for seed in range(8):
        x, y = synthetic(seed, ligands=130, descriptors=10, noise=5)
        fitted = model(x, y[:30], permutations=0).model
        new = predict(fitted, x[30:])
        inside.append(pd.Series(y[30:].to_numpy().ravel()).between(new["lower"], new["upper"]).mean())
        flagged.append(new["out_of_domain"].mean())
    assert np.mean(inside) == pytest.approx(0.9, abs=0.04)
    assert 0 < np.mean(flagged) < 0.15
    for name in MODELS:
        known = predict(fitted, x[:30], using=name)
        assert not known["out_of_domain"].any()
        assert (known["nearest"] == known["ligand"]).all()
        assert predict(fitted, x[:30].assign(d3=8), using=name)["out_of_domain"].all()
    narrow = predict(fitted, x[30:], level=0.5)
    assert ((narrow["upper"] - narrow["lower"]) < (new["upper"] - new["lower"])).all()


def test_the_commands(tmp_path):
    x, y = synthetic(12)
    x = x.assign(meta__fingerprint="abc")
    x.to_csv(tmp_path / "d.csv")
    y.to_excel(tmp_path / "y.xlsx")
    result = command("model", "d.csv", "y.xlsx", "-o", "out", "--test", "L000,L001", cwd=tmp_path)
    assert result.returncode == 0
    assert "The recommended model beats the baseline" in result.stdout
    metrics = pd.read_csv(tmp_path / "out" / "metrics.csv")
    assert set(metrics["model"]) == {*MODELS, "random", "mean", "median"}
    assert metrics.filter(regex="^(train|loo|nested|test)_(mae|r2)$").notna().sum().tolist() == [6 * 3] * 8

    x.loc["L002", "d3"] = np.nan
    x.to_csv(tmp_path / "new.csv")
    result = command("predict", "out/model.json", "new.csv", cwd=tmp_path)
    assert result.returncode == 1
    assert "are empty: 'L002'" in result.stderr
    found = pd.read_csv(io.StringIO(result.stdout)).set_index("ligand")["prediction"]
    assert found["L002"].isna().all()
    error = np.abs(found[["L000", "L001"]].to_numpy().reshape(2, 3) - y[:2].to_numpy()).mean(axis=0)
    assert list(metrics.query("model == 'recommended'")["test_mae"]) == pytest.approx(list(error))

    x.assign(meta__fingerprint="xyz").to_csv(tmp_path / "new.csv")
    result = command("predict", "out", "new.csv", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "fingerprint 'xyz'" in result.stderr
    for table, cause in ((x.drop(columns="meta__fingerprint"), "no meta__fingerprint"), (x.drop(columns="d7"), "'d7'")):
        with pytest.raises(InputError, match=cause):
            predict(tmp_path / "out", table)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_of_format_version_1_predicts_as_it_did(name):
    """It was fitted to the example's simulated yields. Never write these files anew."""
    expected = pd.read_csv(STORED / "predictions.csv").query("model == @name")
    found = predict(STORED / "model.json", STORED / "descriptors.csv", using=name)
    for column in ("prediction", "lower", "upper"):
        assert list(found[column]) == pytest.approx(list(expected[column]), abs=1e-6)
    assert list(found["out_of_domain"]) == list(expected["out_of_domain"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stored: stored | {"format_version": 2}, "newer release"),
        (lambda stored: stored | {"conditions": ["one"]}, "do not fit together"),
        (lambda stored: stored | {"training": "none"}, "damaged"),
        (lambda stored: [stored], "not a model"),
    ],
)
def test_other_model_files_are_refused(tmp_path, change, cause):
    (tmp_path / "model.json").write_text(json.dumps(change(json.loads((STORED / "model.json").read_text()))))
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path)

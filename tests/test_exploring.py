"""Enumeration, screening, neighbours and diverse sets. The yields are SIMULATED."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import command
from rdkit import Chem
from scipy.spatial.distance import cdist

import nhc_descriptors as nhc
from nhc_descriptors.modelling.space import distances, medoids

VBUR = "free__vbur_4.0__C2__mean"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Yields that rise with the buried volume, for every other ligand of middling size."""
    vbur = nhc.library().descriptors[VBUR]
    known = vbur[vbur.between(40, 72)].iloc[::2]
    noise = np.random.default_rng(0).normal(scale=2, size=(len(known), 2))
    yields = pd.DataFrame(np.outer(known - 30, [2.0, 1.6]) + noise, known.index, ["hot", "cold"])
    folder = tmp_path_factory.mktemp("model")
    nhc.model("library", yields, folder, columns=["free__vbur_*__mean"], permutations=19)
    return folder, known


def test_enumeration_counts_each_ligand_once_and_knows_its_name():
    assert nhc.enumerate_ligands("imidazol,imidazolin", ["mes", "Dipp"])["name"].tolist() == [
        "IMes",
        "IPr",
        "SIMes",
        "SIPr",
    ]
    # Three wingtips make 6 unordered pairs on a symmetrical core, 9 on a triazole, and 3 ligands of a thiazole.
    table = nhc.enumerate_ligands(["imidazol", "1,2,4-triazol", "thiazol"], "Me,Mes,Cy", unsymmetrical=True)
    assert table["core"].value_counts().to_dict() == {"1,2,4-triazol": 9, "imidazol": 6, "thiazol": 3}
    assert table["name"].is_unique and "IMesMe" in table["name"].tolist()


def test_an_enumeration_is_a_table_of_ligands_also_in_python(fitted):
    table = nhc.enumerate_ligands("imidazol", "Me,Mes")
    assert nhc.estimate(table).index.tolist() == ["IMe", "IMes"]
    assert nhc.screen(fitted[0], table.set_index("name"))["ligand"].tolist() == ["IMes", "IMe"]
    assert nhc.estimate(table.drop(columns="smiles")).index.tolist() == ["IMe", "IMes"]
    with pytest.raises(nhc.InputError, match="'name' and 'smiles'"):
        nhc.estimate(table.rename(columns={"smiles": "my smi"}))


def test_descriptors_are_not_taken_for_a_list_of_ligands_and_gaps_in_the_work_are_named(fitted):
    table = nhc.library().descriptors[:3].assign(meta__complete=[True, False, True])
    assert f"may change: {table.index[1]!r}." in " ".join(nhc.screen(fitted[0], table).attrs["notes"])
    with pytest.raises(nhc.InputError, match="no meta__fingerprint"):
        nhc.screen(fitted[0], table.drop(columns="meta__fingerprint"))


def test_too_many_predictions_are_refused(fitted, monkeypatch):
    monkeypatch.setattr("nhc_descriptors.modelling.prediction.MAX_PREDICTIONS", 100)
    with pytest.raises(nhc.InputError, match="110 predictions, over the limit"):
        nhc.predict(fitted[0], "library")


def test_a_study_saved_with_decimal_commas_gives_the_same_predictions(fitted, tmp_path):
    nhc.library().descriptors.to_csv(tmp_path / "german.csv", sep=";", decimal=",")
    assert nhc.predict(fitted[0], tmp_path / "german.csv").equals(nhc.predict(fitted[0], "library"))


def test_enumeration_takes_users_fragments_with_their_stereochemistry(tmp_path):
    (tmp_path / "mine.csv").write_text("Name;SMILES\n=S;C[C@H](*)c1ccccc1\nsalt;*n1c[n+](*)c(C)c1C\n")
    result = command("enumerate", "--fragments", "mine.csv", "-o", "out.csv", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    (row,) = pd.read_csv(tmp_path / "out.csv").itertuples()
    assert (row.name, row.wingtip) == ("salt(=S)", "'=S")
    amine = Chem.FindMolChiralCenters(Chem.MolFromSmiles("C[C@H](N)c1ccccc1"))[0][1]
    assert [label for _, label in Chem.FindMolChiralCenters(Chem.MolFromSmiles(row.smiles))] == [amine] * 2


@pytest.mark.parametrize(
    ("core", "wingtip", "cause"),
    [("Mes", "Me", "not a core"), ("imidazol", "CC", "mark with"), ("imidazol", "Mesityl", "neither a known part"),
     ("*N1CN(*)CC1", "Me", "no carbene site"), ("imidazol", "*CC(=O)[O-]", "net charge")],
)  # fmt: skip
def test_a_bad_part_is_named(core, wingtip, cause):
    with pytest.raises(nhc.InputError, match=cause):
        nhc.enumerate_ligands(core, wingtip)


def test_a_screen_ranks_the_library_and_flags_what_is_unlike_the_training_set(fitted):
    folder, known = fitted
    result = command("screen", folder)
    table = pd.read_csv(io.StringIO(result.stdout), index_col="ligand")
    truth = 1.8 * (nhc.library().descriptors[VBUR] - 30)
    new = table[~table["trained"] & ~table["out_of_domain"]]
    assert set(table.index[table["trained"]]) == set(known.index)
    assert table["prediction"].is_monotonic_decreasing and table["rank"].iloc[0] == 1
    assert len(new) > 10 and new["prediction"].corr(truth) > 0.95
    assert truth[new.index].between(new["lower"], new["upper"]).mean() > 0.7
    assert table.loc[["IMe", "BzOxMe"], "out_of_domain"].all()
    assert table["best_condition"].iloc[0] == "hot"


def test_a_screen_in_one_condition_is_the_models_prediction(fitted):
    folder, _ = fitted
    table = nhc.screen(folder, ["ipr", nhc.Ligand("mine", "CN1[C]N(C)C=C1")], condition="Cold", lowest_first=True)
    wells = nhc.predict(folder, "library").query("condition == 'cold'").set_index("ligand")
    assert table["ligand"].tolist() == ["mine", "IPr"]
    columns = ["prediction", "lower", "upper"]
    assert table[columns].to_numpy() == pytest.approx(wells.loc[["IMe", "IPr"], columns].to_numpy())
    with pytest.raises(nhc.InputError, match="--study"):
        nhc.screen(folder, "CCN1[C]N(C)C=C1")


def test_neighbours_are_a_chemists(study):
    nearest = nhc.similar(["ipr", "IMes", "CAAC-Et2"], count=1)
    assert nearest["neighbour"].tolist()[1] in ("IXy", "SIMes", "IMes^Me")
    assert ["IPr" in nearest["neighbour"][0], "CAAC" in nearest["neighbour"][2]] == [True, True]
    renamed = study.descriptors.rename(lambda name: f"my {name}")
    assert nhc.similar(renamed, count=1)["neighbour"].tolist() == study.descriptors.index.tolist()
    with pytest.raises(nhc.InputError, match="fingerprint"):
        nhc.similar(renamed.assign(meta__fingerprint="other"))


def test_a_diverse_set_covers_the_classes():
    table = nhc.diverse(10, keep="sipr")
    cores = nhc.library().descriptors.loc[table["ligand"], "meta__core"]
    assert table["ligand"].iloc[0] == "SIPr" and table["ligand"].is_unique and cores.nunique() >= 4
    assert table["stands_for"].sum() == len(nhc.list_ligands())
    with pytest.raises(nhc.InputError, match="between 1 and"):
        nhc.diverse(1000)


@pytest.mark.parametrize("seed", range(5))
def test_medoids_come_close_to_the_best_of_all_subsets(seed):
    points = np.random.default_rng(seed).normal(size=(14, 3))
    costs = cdist(points, points, "sqeuclidean")
    best = min(costs[list(subset)].min(axis=0).sum() for subset in combinations(range(14), 4))
    assert costs[medoids(distances(points, points), 4, [])].min(axis=0).sum() <= 1.15 * best


@pytest.mark.parametrize(("name", "text"), [("a.txt", "IMe\nIMes\n"), ("a.csv", "ligand\nIMe\nIMes\n")])
def test_a_plain_list_of_names_gives_candidates(fitted, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert nhc.screen(fitted[0], tmp_path / name).equals(nhc.screen(fitted[0], ["IMe", "IMes"]))

"""A model's report in a real browser. The yields are simulated, and the conformers synthetic."""

import base64
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from nhc_descriptors.explore.modelling import model
from nhc_descriptors.modelling.prediction import predict
from nhc_descriptors.modelling.replicates import analyse_screen

EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = {
    "IPr": "<script>document.title=1</script>",
    "IMes": "=1+1",
    "ICy": "../x",
    "IAd": "a b;c",
    "IBn": "NA",
    "TPT": r"$\frac$ {{ 7 }} 配体",
}


def fit_with_odd_names(folder):
    x = pd.read_csv(EXAMPLES / "model_descriptors.csv", index_col=0).rename(NAMES)
    y = pd.read_csv(EXAMPLES / "model_simulated_yields.csv", index_col=0, skiprows=2).rename(NAMES)
    y = y.rename(columns=lambda name: name.replace("EtOH", "@<b>EtOH"))
    y.iloc[0, 2] -= 40
    vbur = x["free__vbur_4.0__C2__mean"]
    rows = [(name, "free", n, 0.5, vbur[name] + shift) for name in x.index for n, shift in ((1, -2), (2, 2))]
    conformers = pd.DataFrame(rows, columns=["ligand", "species", "conformer", "weight", "vbur_4.0__C2"])
    return x, model(x, y, folder, conformers=conformers, test=["=1+1", "../x"], random_splits=1, permutations=99)


def test_the_report_in_chromium(page, tmp_path):
    _, result = fit_with_odd_names(tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert (page.title(), page.locator("script, b").count()) == ("Models of yield", 0)
    assert page.inner_text("#verdict") == result.verdict
    assert "errors hold for the conditions kept" in page.inner_text("body")
    assert page.inner_text("#summary tbody .main") == f"{result.summary['nested_mae']['recommended']:.1f}"
    assert page.inner_text("#doubtful td") == NAMES["IPr"]
    assert "toluene/K2CO3" in page.inner_text("#note-list")

    figures = "errors parity conditions coefficients splits conformers map distributions"
    assert page.eval_on_selector_all("figure", "all => all.map(f => f.id.slice(7))") == figures.split()
    assert page.eval_on_selector_all("img", "all => all.every(i => i.complete && i.naturalWidth > 200)")
    assert page.locator("#figure-distributions img").count() == 6
    svg = ElementTree.fromstring(base64.b64decode(page.get_attribute("#figure-map img", "src").split(",")[1]))
    assert set(list(NAMES.values())[1:]) <= set(svg.itertext())

    assert not page.is_visible("#metrics")
    page.click("text=Every condition's errors")
    assert page.is_visible("#metrics")
    assert page.locator("#metrics tbody tr").count() == len(result.metrics)
    assert page.eval_on_selector_all("a", "all => all.every(a => document.querySelector(a.hash))")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_names_stay_text_in_the_tables_and_come_back(tmp_path):
    x, result = fit_with_odd_names(tmp_path)
    for path in tmp_path.glob("*.csv"):
        text = pd.read_csv(path).select_dtypes(exclude=["number", "bool"]).astype(str).stack()
        assert not text.str.match("[=+@-]").any()
    again = analyse_screen(tmp_path / "wells.csv", response="value", conditions="condition").wells
    assert again[["ligand", "condition", "value"]].equals(
        result.inputs.analysis.wells[["ligand", "condition", "value"]]
    )
    assert set(predict(tmp_path, x)["nearest"]) >= set(NAMES.values()) - {"=1+1", "../x"}

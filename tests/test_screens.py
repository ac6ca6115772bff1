"""Screens and descriptor tables as people save them, and the analysis of replicates. All numbers are synthetic."""

import io
import zipfile
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import command
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import MAX_FILE_BYTES
from nhc_descriptors.core.tables.table import MAX_ROWS
from nhc_descriptors.modelling.reading.descriptor_tables import read_descriptors
from nhc_descriptors.modelling.reading.screens import read_screen
from nhc_descriptors.modelling.replicates import analyse_screen

LIGANDS = ["IPr", "IMes", "NA"]
WELLS = {
    ("IPr", "EtOH"): 45.5,
    ("IPr", "THF"): 80,
    ("IMes", "EtOH"): 2.5,
    ("IMes", "THF"): 60,
    ("NA", "EtOH"): 0,
}
LONG = "ligand,solvent,yield\nIPr,EtOH,45.5\nIPr,THF,80\nIMes,EtOH,2.5\nIMes,THF,60\nNA,EtOH,0\n"


def saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return tmp_path / "t.csv"


def wells(source, **reading):
    return (
        analyse_screen(source, ligands=LIGANDS, **reading).wells.set_index(["ligand", "condition"])["value"].to_dict()
    )


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace("solvent", "Condition").replace("yield", "GC yield (%)").replace(",", "\t") + "NA\tTHF\tn.d.\n",
        "\ufeffPlate 7, March\r\n\r\nYield %;Catalyst;Solvent\r\n"
        "45,5 %;ipr;EtOH\r\n80%; IPr ;THF\r\n;;\r\n<5;IMes;etoh\r\n"
        "~60;IMes;THF\r\nn.r.;NA;EtOH\r\n-;NA;THF\r\nn.r. = no reaction\r\n",
        "ligand,EtOH,THF\nIDipp,45.5,80\nIMes,2.5,60 ± 3\nNA,trace,\nAverage,16,70\n",
        ",EtOH,THF,\nIPr,45.5,80,\nIMes,2.5,60,\nNA,0\n",
        'entry,NHC,smiles,Yield EtOH (%),Yield THF (%),notes\n1,IPr,C,"45,5",80,ok\n2,IMes,N,"2,5",60,\n3,NA,O,0,,\n',
        "solvent,IPr,IMes,NA\nEtOH,45.5,2.5,0\nTHF,80,60,#N/A\n",
        "ligand,EtOH rep 1,EtOH rep 2,EtOH mean,THF\nIPr,45,46,1,80\nIMes,2.5,,1,60\nNA,0,0,1,\n",
        "ligand,EtOH,,THF,\n,run 1,run 2,run 1,run 2\nIPr,45,46,80,80\nIMes,2,3,60,\nNA,0,0,,\n",
        "ligand,solvent,yield 1,yield 2,yield SD\n"
        "IPr,EtOH,45,46,1\nIPr,THF,80,,\nIMes,EtOH,2,3,1\nIMes,THF,59,61,1\nNA,EtOH,0,0,0",
        "ligand,solvent,yield,area\nIPr,EtOH,45,1\nIPr,EtOH,46,2\nIPr,THF,80,3\nIMes,EtOH,2.5,4\nIMes,THF,60,5\nNA,EtOH,0,6",
    ],
)
def test_layouts_and_spellings_give_the_same_wells(tmp_path, text):
    assert wells(saved(tmp_path, text)) == WELLS
    assert read_screen(tmp_path / "t.csv", ligands=LIGANDS).full_scale == 100


def test_data_frames_are_read_like_files():
    long = pd.read_csv(io.StringIO(LONG), keep_default_na=False)
    wide = long.pivot(index="ligand", columns="solvent", values="yield")
    assert wells(long) == wells(long.set_index(["ligand", "solvent"])) == wells(wide) == wells(wide.T) == WELLS


def test_a_workbook_with_percent_cells_notes_and_a_formula_for_a_name(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Run by", "the robot"])
    sheet = book.create_sheet("plate")
    for row in [["My plate"], [], ["ligand", "EtOH", "THF"], ["IPr", 0.455, 0.8], ["=1+1", 0.025, "n.d."]]:
        sheet.append(row)
    for cell in ("B4", "C4", "B5"):
        sheet[cell].number_format = "0.0%"
    book.save(tmp_path / "t.xlsx")
    expected = {("IPr", "EtOH"): 45.5, ("IPr", "THF"): 80, ("=1+1", "EtOH"): 2.5}
    assert wells(tmp_path / "t.xlsx") == expected
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="each hold such a table"):
        wells(tmp_path / "t.xlsx")
    assert wells(tmp_path / "t.xlsx", sheet="plate") == expected


@pytest.mark.parametrize("form", ["long", "stated", "stacked", "stacked below", "mixed"])
def test_several_columns_make_a_condition(tmp_path, form):
    cells = [(s, b) for s in ("EtOH", "THF") for b in ("K2CO3", "CsF")]
    rows = [(name, s, b, 10 * n + m) for n, name in enumerate(LIGANDS, 1) for m, (s, b) in enumerate(cells)]
    long = pd.DataFrame(rows, columns=["ligand", "solvent", "base", "yield"])
    body = "IPr,10,11,12,13\nIMes,20,21,22,23\nNA,30,31,32,33\n"
    text = {
        "long": long.assign(temp=60).to_csv(),
        "stated": long.rename(columns={"solvent": "condition"}).to_csv(),
        "stacked": ",EtOH,,THF,\nligand,K2CO3,CsF,K2CO3,CsF\n" + body,
        "stacked below": "ligand,EtOH,EtOH,THF,THF\n,K2CO3,CsF,K2CO3,CsF\n" + body,
        "mixed": long.pivot(index=["ligand", "solvent"], columns="base", values="yield").to_csv(),
    }[form]
    reading = {"response": ["K2CO3", "CsF"]} if form == "mixed" else {}
    assert wells(saved(tmp_path, text), **reading) == {(name, f"{s} / {b}"): y for name, s, b, y in rows}
    factors = read_screen(tmp_path / "t.csv", **reading).factors
    assert list(factors.loc["THF / CsF"]) == ["THF", "CsF"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONG + "NA,THF,good\n", "row 7, column 'yield': 'good' is not a number"),
        (LONG + "NA,THF,4 5\n", "not a number"),
        (LONG + "NA,THF,455\n", "row 7, column 'yield': 455 cannot be a yield"),
        (LONG + "NA,THF,45,5\n", "row 7: more cells than the header"),
        (LONG + ",THF,45\n", "row 7, column 'yield': 45 is a value without its ligand"),
        (LONG + "NA,,45\n", "row 7, column 'solvent': an empty cell may mean the same as above, or none"),
        ("ligand,solvent,ee,TON\n" + "".join(f"{n},{s},1,2\n" for n in LIGANDS for s in "AB"), "--response"),
        (
            "ligand,temp,yield\n" + "".join(f"{n},{t}{i},5\n" for i, n in enumerate(LIGANDS) for t in "12"),
            "--condition",
        ),
        ('ligand,TON\nIPr,"1,250"\nIMes,800\n', "thousands separator"),
        ("ligand,EtOH,,THF\nIPr,10,20,30\nIMes,10,20,30\n", "column 3 has numbers but no heading"),
        ("IPr,10,20\nIMes,30,40\n", "no header row"),
        ("ligand,yield\n", "no rows"),
        ("", "no header row"),
    ],
)
def test_unclear_screens_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        wells(saved(tmp_path, text))


def test_not_detected_or_not_determined(tmp_path):
    path = saved(tmp_path, LONG + "NA,THF,n.d.\n")
    assert any("--nd-is-zero" in note for note in read_screen(path).notes)
    assert wells(path, nd_is_zero=True) == WELLS | {("NA", "THF"): 0}


@pytest.mark.parametrize(
    ("text", "values", "full_scale"),
    [
        ("ligand;TEP\nIPr;2.051,5\nIMes;2050,7\n", [2051.5, 2050.7], None),
        ('ligand,TON\nIPr,"1,250"\nIMes,80.5\n', [1250, 80.5], None),
        ("ligand,ee\nIPr,\N{MINUS SIGN}45\nIMes,>99\n", [-45, 99], None),
        ("ligand,A,B\nIPr,0.5,2.1\nIMes,-1,1\n", [0.5, -1, 2.1, 1], None),
        ("ligand,yield\nIPr,0.45\nIMes,0.9\n", [0.45, 0.9], 1),
        ("ligand,yield\nIPr,>95\nIMes,quant.\n", [97.5, 100], 100),
    ],
)
def test_other_responses_and_scales(tmp_path, text, values, full_scale):
    screen = read_screen(saved(tmp_path, text))
    assert (list(screen.measurements["value"]), screen.full_scale) == (values, full_scale)


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(
            st.sampled_from([*LIGANDS, "ligand", "yield", "base", "", "", "5", "4,5", "<5", "x", '"']), max_size=4
        ),
        max_size=6,
    )
)
def test_any_table_is_read_or_refused(tmp_path_factory, rows):
    path = saved(tmp_path_factory.getbasetemp(), "\n".join(map(";".join, rows)))
    for read in (lambda: list(wells(path).values()), lambda: read_descriptors(path).ligands):
        try:
            assert read()
        except InputError as error:
            assert "t.csv" in str(error)


def test_tables_past_the_limits_are_refused(tmp_path):
    with pytest.raises(InputError, match="past the limit"):
        wells(saved(tmp_path, "ligand,yield\n" + "A,1\n" * (MAX_ROWS + 1)))
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_FILE_BYTES + 1))
    with pytest.raises(InputError, match="when unzipped"):
        wells(tmp_path / "t.xlsx")


def test_bookkeeping_and_text_are_never_descriptors(tmp_path):
    rng = np.random.default_rng(0)
    numeric = [
        "meta__conformers_cis",
        "kraken_id",
        "LigandID",
        "CAS no.",
        "core",
        "split1",
        "Yield (%)",
        "wiener_index",
        "vbur",
    ]
    frame = pd.DataFrame(rng.integers(2, 99, (12, len(numeric))), columns=numeric)
    frame = frame.assign(name=list("ABCDEFGHIJKL"), n=range(1, 13), supplier="ours", stable=True)
    frame.to_csv(tmp_path / "d.csv")
    for source in (frame, tmp_path / "d.csv"):
        table = read_descriptors(source)
        assert table.names == ["vbur", "wiener_index"]
        assert (table.values == frame[table.names].to_numpy()).all()
        assert "'kraken_id'" in table.notes[0]
    assert read_descriptors(frame, only=["n", "v*"]).names == ["n", "vbur"]
    assert read_descriptors(frame, ignore=["w*"]).names == ["vbur"]


def test_an_untidy_descriptor_table(tmp_path):
    text = "My DFT\n\nLigand; vbur ;homo\n;%;eV\nNA;1,5;\n'=1+1;2;\N{MINUS SIGN}6,25\nMean;1,75;-6\n"
    table = read_descriptors(saved(tmp_path, text))
    assert (table.ligands, table.names) == (["NA", "=1+1"], ["homo", "vbur"])
    np.testing.assert_equal(table.values, [[np.nan, 1.5], [-6.25, 2]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ligand,a\nA,1\nA,2\n", "more than one row for 'A'"),
        ("ligand,a,a\nA,1,2\n", "two columns are headed 'a'"),
        ("ligand,a\nA,1\nB,2\nC,2.O\n", "row 4, column 'a': '2.O' is not a number"),
        ("ligand,a\nA,x\n", "no column of numbers"),
        ("ligand,meta__fingerprint,a\nA,x,1\nB,y,2\n", "different methods"),
    ],
)
def test_unclear_descriptor_tables_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_descriptors(saved(tmp_path, text))


def test_outliers_medians_and_wells_to_repeat(tmp_path):
    runs = {
        "agree": [(50, 60), (70, 80)],
        "yields apart": [(50, 90), (71, 90)],
        "conversions apart": [(50, 60), (52, 95)],
        "outlier": [(80, 90), (10, 15), (84, 92), (90, 95)],
        "tight": [(50, 60), (50, 60), (50, 60), (53, 60)],
        "two camps": [(10, 90), (12, 90), (80, 90), (84, 90)],
        "single": [(33, 40)],
    }
    text = "ligand,yield,conversion\n" + "".join(f"{name},{y},{c}\n" for name in runs for y, c in runs[name])
    analysis = analyse_screen(saved(tmp_path, text))
    table = analysis.wells.set_index("ligand")
    assert list(table["value"]) == [60, 60.5, 51, 84, 50, 46, 33]
    assert list(table.index[table["repeat"]]) == ["yields apart", "conversions apart", "two camps"]
    assert table["outlier"].dropna().to_dict() == {"outlier": 10}
    kept = [[y for y, _ in pairs if (name, y) != ("outlier", 10)] for name, pairs in runs.items() if len(pairs) > 1]
    differences = [np.mean([abs(a - b) for a, b in combinations(values, 2)]) for values in kept]
    assert analysis.experimental_error == pytest.approx(np.mean(differences))
    result = command("wells", tmp_path / "t.csv")
    assert pd.read_csv(io.StringIO(result.stdout))["repeat"].sum() == 3
    assert "3 well(s) need repeating" in result.stderr


def test_agreement_and_methods_equal_scipys():
    rng = np.random.default_rng(1)
    y = rng.uniform(20, 80, 30) + rng.normal(size=(2, 2, 30)) * np.array([6, 1])[:, None, None]
    rows = [(f"L{n}", f"PM{m + 1}", r + 1, value) for (m, r, n), value in np.ndenumerate(y)]
    analysis = analyse_screen(
        pd.DataFrame(rows, columns=["ligand", "method", "replicate", "yield"]).sample(frac=1, random_state=0)
    )
    means, spreads = y.mean(axis=1), np.ptp(y, axis=1)
    assert list(analysis.agreement["first"]) == ["PM1 run 1", "PM2 run 1", "PM1"]
    assert list(analysis.agreement["pearson"]) == pytest.approx([stats.pearsonr(*pair)[0] for pair in (*y, means)])
    assert list(analysis.methods["p_value"]) == pytest.approx(
        [stats.wilcoxon(*pair).pvalue for pair in (means, spreads)]
    )
    assert analysis.methods["p_value"][1] < 0.01 < analysis.methods["p_value"][0]

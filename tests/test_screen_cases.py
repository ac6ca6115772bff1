"""Screens that are easy to misread, each with its right value. All yields are synthetic."""

import csv
from itertools import product

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

import nhc_descriptors as nhc

SOLVENTS_AND_BASES = ["EtOH / K2CO3", "EtOH / CsF", "THF / K2CO3", "THF / CsF"]


def wells(source, **reading):
    return nhc.analyse_screen(source, **reading).wells.set_index(["ligand", "condition"])["value"].to_dict()


def saved(tmp_path, text):
    (tmp_path / "t.csv").write_text(text.replace("|", "\n"), encoding="utf-8-sig")
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("name", "ligand", "expected", "full_scale"),
    [
        ("merged_solvent.xlsx", "IMe", dict(zip(SOLVENTS_AND_BASES, [12, 90, 22, 10], strict=True)), 100),
        ("merged_solvent_base_long.csv", "ItBu", dict(zip(SOLVENTS_AND_BASES, [70, 65, 10, 5], strict=True)), 100),
        (
            "merged4.xlsx",
            "IMe",
            {
                f"{heat} C / {rest}": value
                for (heat, rest), value in zip(
                    product((60, 80), SOLVENTS_AND_BASES), [12, 22, 12, 22, 3, 5, 6, 7], strict=True
                )
            },
            100,
        ),
        ("stacked.csv", "IMe", dict(zip(SOLVENTS_AND_BASES, [12, 22, 22, 22], strict=True)), 100),
        ("precatalyst_cond.csv", "IMe", {"Pd(OAc)2": 12, "Pd2dba3": 22}, 100),
        ("side2.csv", "IMe", {"EtOH": 12, "THF": 10}, 100),
        ("frac_quant.csv", "ItBu", {"yield": 1}, 1),
        ("lowpct.csv", "SIMes", {"yield (%)": 1.2}, 100),
        ("footn_super2.csv", "ICy", {"yield": 8}, 100),
        ("footn_super2.csv", "IAd", {"yield": 6}, 100),
        ("footn_super2.csv", "ItBu", {"yield": 12}, 100),
        ("sem_cond.csv", "IMe", {"Boc-indole": 12, "SEM-indole": 22, "Ts-indole": 12}, 100),
        ("wide_with_vbur.csv", "IMe", {"EtOH": 12, "THF": 22}, 100),
        ("cp1252.csv", "IMes", {"yield 80 °C": 45}, 100),
        ("utf16.txt", "IMes", {"yield": 45}, 100),
        ("fmt.xlsx", "L15", {"yield": 45}, 100),
        ("temps_header2.csv", "IMe", {"25": 12, "60": 22, "80": 12}, 100),
    ],
)
def test_shared_cases_are_read(shared, name, ligand, expected, full_scale):
    analysis = nhc.analyse_screen(shared / "cases" / "tables" / name)
    own = analysis.wells[analysis.wells["ligand"] == ligand]
    assert dict(zip(own["condition"], own["value"], strict=True)) == expected
    assert (analysis.wells["replicates"].max(), analysis.screen.full_scale) == (1, full_scale)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("partfmt.xlsx", "row 7, column 'yield': 0.3 may be a fraction"),
        ("frac_rep_pct_rep.csv", "column 'yield 1': 0.12 may be a fraction"),
        ("col_mostly_paren.csv", r"column 'DMF': '22 \(19\)' is not a number"),
    ],
)
def test_shared_cases_are_refused(shared, name, cause):
    with pytest.raises(nhc.InputError, match=cause):
        wells(shared / "cases" / "tables" / name)


@pytest.mark.parametrize("heading", ["plate", "date", "notes", "batch"])
def test_a_column_in_doubt_is_refused_and_each_option_settles_it(tmp_path, heading):
    path = saved(tmp_path, f"ligand,{heading},yield|A,x,10|A,y,20|B,x,30|B,y,50")
    with pytest.raises(nhc.InputError, match=f"pass --condition none; .* pass --condition '{heading}'"):
        wells(path)
    assert wells(path, conditions="none") == {("A", "yield"): 15, ("B", "yield"): 40}
    assert wells(path, conditions=heading) == {("A", "x"): 10, ("A", "y"): 20, ("B", "x"): 30, ("B", "y"): 50}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("entry,ligand,yield|1,A,10|2,A,20|3,B,5", {"yield": 15}),
        ("ligand,replicate,date,yield|A,1,May 1,10|A,2,May 2,20|A,mean,,99|B,1,May 1,5", {"yield": 15}),
        ("ligand,method,yield|A,I,10|A,II,20|B,I,5|B,II,6", {"I": 10, "II": 20}),
        ("run,ligand,Pd source,yield|1,A,x,10|2,A,y,20|3,B,x,5", {"x": 10, "y": 20}),
        ("ligand,total volume,yield|A,1,10|A,2,20|B,1,5|B,2,6", {"1": 10, "2": 20}),
        ("ligand,solvent,yield|A,c1ccccc1,10|A,C1CCCCC1,20", {"c1ccccc1": 10, "C1CCCCC1": 20}),
        ("ligand,additive,yield|A,,10|A,LiCl,20|B,,5|B,LiCl,6", {"none": 10, "LiCl": 20}),
        ("ligand,time (h),1 mol%,5 mol%|A,3,10,20|B,3,5,60", {"1 mol": 10, "5 mol": 20}),
        ("ligand,Boc,SEM,Ts|A,10,20,30|B,1,2,3", {"Boc": 10, "SEM": 20, "Ts": 30}),
        ("ligand,X run 1,X run 2,X mean,Y mean,Y SD|A,10,20,99,30,1", {"X": 15, "Y mean": 30}),
        ("Heat,60|ligand,yield|A,10|B,5|Heat,80|ligand,yield|A,20|B,6", {"Heat 60": 10, "Heat 80": 20}),
        ("Run 1|ligand,yield|A,10|B,5|Run 2|ligand,yield|A,20|B,6", {"yield": 15}),
        ("EtOH,,,THF,|ligand,yield,,ligand,yield|A,10,,B,6|B,5,,A,20|C,1,,,", {"EtOH": 10, "THF": 20}),
        ("Plate 1,,,|,,EtOH,THF|,ligand,yield,yield|,A,10,20|,B,5,6", {"EtOH": 10, "THF": 20}),
        ("ligand,X,,NHC,Y|A,10,,B,6|B,5,,A,20", {"X": 10, "Y": 20}),
        ("ligand,yield|A,45ᵃ|A,55ᵃ|B,12[b]|C,3*", {"yield": 50}),
    ],
)
def test_what_a_file_tells_apart_stays_apart(tmp_path, text, expected):
    found = wells(saved(tmp_path, text))
    assert {condition: value for (name, condition), value in found.items() if name == "A"} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ligand,yield|EtOH|A,10|B,5|THF|A,20|B,6", "--condition 'subheading'"),
        ("ligand,25,60|A,10,20|B,5,6|ligand,80,100|A,1,2", "row 4.*without its ligand"),
        ("ligand,yield|A,45|A,8²|B,5", "differs from a repeat by a footnote"),
        ("ligand,TON|A,10³|B,5", "power of ten"),
        ("ligand,yield|A,0.12|B,0.45|C,88|D,91", "may be a fraction"),
        ("ligand,X,Y|A,0.5,50|B,0.2,20|C,0.9,90", "may be a fraction"),
        ("ligand,ee|A,45%|B,0.3", "may be a fraction"),
        ("ligand,ee,TON|A,45,20|B,30,90", "--response"),
        ("ligand,x,k|A,1,20|A,2,30|B,1,90|B,2,40", "--response"),
        ("solvent,base,IPr,IMes|EtOH,KOH,10,20|,CsF,30,40|THF,NaOH,1,2", "same as above, or none"),
        (",,EtOH,,THF|ligand,a,b,a,b|A,10,20,30,40", "over its first column"),
        ("partner,precursor salt,additive smiles,source,yield|x,a,C,q,10|y,b,N,r,20", "could name the ligands"),
    ],
)
def test_two_readings_are_refused(tmp_path, text, cause):
    with pytest.raises(nhc.InputError, match=cause):
        wells(saved(tmp_path, text))


def test_a_row_of_units_does_not_hide_merged_cells(tmp_path):
    text = "solvent,base,IPr,IMes|,,%,%|EtOH,K2CO3,1,5|,CsF,20,6|THF,K2CO3,3,7|,CsF,40,8"
    found = wells(saved(tmp_path, text))
    assert [found["IPr", condition] for condition in SOLVENTS_AND_BASES] == [1, 20, 3, 40]


def test_whatever_is_left_out_is_named(tmp_path):
    book = openpyxl.Workbook()
    rows = [["My plate"], ["ligand", "%Vbur", "supplier", "X", "Y"], ["A", 30, "ours", 10, 20], ["B", 40, "", 5, 60]]
    for row in [*rows, ["Average", 35, None, 7.5, 40], ["a: isolated"]]:
        book.active.append(row)
    book.active.merge_cells("A1:E1")
    book.active["D4"] = CellRichText("5", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    book.create_sheet("Remarks").append(["By the robot"])
    book.save(tmp_path / "t.xlsx")
    assert wells(tmp_path / "t.xlsx") == {("A", "X"): 10, ("A", "Y"): 20, ("B", "X"): 5, ("B", "Y"): 60}
    notes = " ".join(nhc.read_screen(tmp_path / "t.xlsx").notes)
    assert [
        text for text in ("My plate", "%Vbur", "supplier", "Average", "a: isolated", "Remarks") if text not in notes
    ] == []


def test_empty_rows_of_a_csv_file_do_not_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("nhc_descriptors.core.tables.table.MAX_ROWS", 10)
    assert wells(saved(tmp_path, "ligand,yield|A,10|" + ",|" * 50 + "B,20")) == {("A", "yield"): 10, ("B", "yield"): 20}


def arranged(layout, y, ligands, solvents, bases):
    """Return the rows of a screen. None stands for a cell that is merged with the one above it or on its left."""
    pairs, runs = list(product(solvents, bases)), range(y.shape[-1])

    def cell(name, solvent, base, run):
        return y[ligands.index(name), solvents.index(solvent), bases.index(base), run]

    def wide(columns, names=ligands):
        return [[name, *(cell(name, *pair, run) for pair in columns)] for name in names for run in runs]

    if layout == "wide":
        return [["ligand", *map(" / ".join, pairs)], *wide(pairs)]
    if layout == "grouped":
        return [
            ["", *(s if b == bases[0] else None for s, b in pairs)],
            ["ligand", *(b for _, b in pairs)],
            *wide(pairs),
        ]
    if layout == "replicate columns":
        header = ["ligand", *(f"{s} / {b} run {run + 1}" for s, b in pairs for run in runs)]
        return [header, *([name, *(cell(name, *pair, run) for pair in pairs for run in runs)] for name in ligands)]
    if layout == "blocks":
        return [row for s in solvents for row in ([s], ["ligand", *bases], *wide([(s, b) for b in bases]), [])]
    if layout == "side by side":
        orders = (ligands[n:] + ligands[:n] for n in range(len(pairs)))
        parts = [
            [["ligand", " / ".join(pair)], *wide([pair], names)] for pair, names in zip(pairs, orders, strict=True)
        ]
        return [[text for row in rows for text in (*row, "")] for rows in zip(*parts, strict=True)]
    if layout.startswith("across"):
        rows = [[s, b, *(cell(name, s, b, run) for name in ligands)] for s, b in pairs for run in runs]
        rows = [["solvent", "base", *ligands], *rows]
    else:
        rows = [[s, b, name, run + 1, cell(name, s, b, run)] for s, b in pairs for name in ligands for run in runs]
        rows = [["solvent", "base", "ligand", "replicate", "yield"], *rows]
    merged = [[None if n and row[0] == rows[n - 1][0] else row[0], *row[1:]] for n, row in enumerate(rows)]
    return merged if layout.endswith("merged") else rows


def written(path, rows, merges_down):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-16") as file:
            csv.writer(file, delimiter=";").writerows(rows)
        return path
    book, ranges = openpyxl.Workbook(), {}
    for r, row in enumerate(rows, start=1):
        book.active.append(row)
        for c, text in enumerate(row, start=1):
            if text is not None and (c == 1 or not merges_down):
                start = r, c
            elif text is None:
                ranges[start] = r, c
    for (top, left), (bottom, right) in ranges.items():
        book.active.merge_cells(start_row=top, start_column=left, end_row=bottom, end_column=right)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "layout",
    [
        "long",
        "long merged",
        "wide",
        "grouped",
        "replicate columns",
        "blocks",
        "side by side",
        "across",
        "across merged",
    ],
)
@settings(max_examples=12, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(3, 5), st.integers(2, 3), st.integers(2, 3), st.integers(1, 2)),
    form=st.sampled_from(["{}", "{}%", "{},0", "{} ± 2"]),
    suffix=st.sampled_from([".csv", ".xlsx"]),
)
def test_a_screen_in_any_layout_comes_back_the_same(tmp_path_factory, layout, seed, shape, form, suffix):
    y = np.random.default_rng(seed).integers(0, 101, shape)
    labels = (["IPr", "IMes", "SIMes", "ICy", "IAd"], ["EtOH", "THF", "DMF"], ["K2CO3", "CsF", "KOH"])
    ligands, solvents, bases = (names[:count] for names, count in zip(labels, shape, strict=False))
    rows = arranged(layout, np.vectorize(form.format, otypes=[object])(y), ligands, solvents, bases)
    path = written(tmp_path_factory.getbasetemp() / f"screen{suffix}", rows, layout.endswith("merged"))
    if (layout, suffix, shape[-1]) == ("across merged", ".csv", 2):
        # With neither the merges nor labels for the replicates, a gap could stand for no solvent.
        with pytest.raises(nhc.InputError, match="same as above, or none"):
            wells(path)
        return
    expected = {(ligands[n], f"{solvents[s]} / {bases[b]}"): value for (n, s, b), value in np.ndenumerate(y.mean(-1))}
    assert wells(path) == expected

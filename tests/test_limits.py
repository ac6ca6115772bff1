"""Input past a limit is refused quickly, under a cap on memory. And users' names stay text everywhere."""

import gzip
import resource
import shutil
import subprocess
import zipfile

import openpyxl
import pandas as pd
import pytest
from helpers import NHC, command

import nhc_descriptors as nhc

IME = "CN1[C]N(C)C=C1"
NAMES = ["=1+1", "<script>", "../x", "a b;c", "NA", "$(touch hacked)", "007", "True", "Max", 'say "a,b"']


def swollen(file, start, line):
    file.write(start)
    for _ in range(210):
        file.write(line * (10**6 // len(line)))


def huge_file(folder):
    with (folder / "a.xyz").open("wb") as file:
        file.truncate(10**10)
    return "sterics", "a.xyz", "--center", 1


def many_atoms(folder):
    (folder / "a.xyz").write_text("999999\n\n" + "C 0 0 0\n" * 999999)
    return "sterics", "a.xyz", "--center", 1


def zipped_structure(folder):
    with gzip.open(folder / "a.xyz.gz", "wb", 1) as file:
        swollen(file, b"", b"1\n\nC 0 0 0\n")
    return "sterics", "a.xyz.gz", "--center", 1


def zipped_output(folder):
    with gzip.open(folder / "a.out.gz", "wb", 1) as file:
        swollen(file, b" * xtb version 6\n", b"x" * 99 + b"\n")
    return "read", "a.out.gz"


def zipped_workbook(folder):
    with zipfile.ZipFile(folder / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:  # noqa: SIM117
        with book.open("xl/worksheets/sheet1.xml", "w") as file:
            swollen(file, b"", b"<row/>")
    return "build", "a.xlsx", "-o", "out"


def many_rows(folder):
    (folder / "a.csv").write_text("ligand,yield\n" + "a,1\n" * 2_000_000)
    return "wells", "a.csv"


def many_cells(folder):
    (folder / "a.csv").write_text("ligand" + ",a" * 9999 + "\n" + ("L" + ",1" * 9999 + "\n") * 5100)
    return "diverse", 3, "--among", "a.csv"


def many_distances(folder):
    (folder / "a.csv").write_text("ligand,size\n" + "".join(f"L{n},{n % 7}\n" for n in range(50_000)))
    return "diverse", 3, "--among", "a.csv"


def many_ligands(folder):
    (folder / "a.csv").write_text("name,smiles\n" + f"a,{IME}\n" * 150_000)
    return "run", "a.csv", "-o", "out"


def large_ligand(folder):
    return "run", f"{'C' * 200}N1[C]N(C)C=C1", "-o", "out"


def many_combinations(folder):
    return "enumerate", "--unsymmetrical", "--wingtip", ",".join(f"*{'C' * n}" for n in range(1, 80))


@pytest.mark.parametrize(
    "case",
    [huge_file, many_atoms, zipped_structure, zipped_output, zipped_workbook, many_rows, many_ligands, large_ligand,
     many_combinations, many_cells, many_distances],
)  # fmt: skip
def test_past_a_limit_the_refusal_is_quick_and_small(tmp_path, case):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    arguments = [*NHC, *map(str, case(tmp_path))]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, preexec_fn=capped, check=False)
    assert (result.returncode in (1, 2), "limit" in result.stderr, "Traceback" in result.stderr) == (True, True, False)


def test_names_do_nothing_and_come_back(reference, programs, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["name", "smiles"])
    for row, name in enumerate(NAMES, start=2):
        book.active.append([name, IME])
        book.active.cell(row, 1).data_type = "s"
    book.save(tmp_path / "names.xlsx")
    folder = tmp_path / "deep" / "study"
    nhc.run("IMe", folder, settings={"limits.job_seconds": 1e-6}, jobs=1)
    shutil.copytree(reference / "calculations", folder / "calculations", dirs_exist_ok=True)
    assert command("run", "names.xlsx", "-o", folder, "-w", "xtb", cwd=tmp_path).returncode == 0
    study, expected = nhc.Study.open(folder), ["IMe", *NAMES]
    assert study.descriptors.index.tolist() == study.conformers["ligand"].unique().tolist() == expected
    assert nhc.estimate(folder / "descriptors.csv").index.tolist() == expected
    assert nhc.similar(folder, count=1)["ligand"].tolist() == expected
    assert "'=1+1" in pd.read_csv(folder / "descriptors.csv", usecols=[0])["ligand"].tolist()

    small = {"cosmotherm.solvents": [], "turbomole.functionals": ["tpss-d3"], "turbomole.dielectric": 1}
    prepared = nhc.prepare(study, settings=small, jobs=1)
    free = [name for name in prepared.conformers if "/free-" in name]
    subprocess.run(["sh", prepared.script, *free], cwd=tmp_path, check=True)  # on SYNTHETIC stand-ins
    assert len(free) == len(list(prepared.script.parent.rglob(".nmr.done"))) == len(expected)
    assert [path.name for path in folder.parent.iterdir()] == ["study"]
    assert not list(tmp_path.rglob("hacked"))
    assert nhc.estimate(prepared.script.with_name("nhc_ligands.csv")).index.tolist() == expected


def test_printed_names_steer_no_terminal_and_survive_any_locale(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(f"name,smiles\n\x1b[2Jx,{IME}\n")
    assert "\\x1b[2Jx" in command("estimate", tmp_path / "a.csv").stdout
    (tmp_path / "b.csv").write_text("ligand,yield\nIPr·Ü,50\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "IPr·Ü" in command("wells", tmp_path / "b.csv").stdout

import asyncio
import ctypes
import json
import ntpath
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import pytest
from helpers import CHEAP, NHC, command, stored, tables
from hypothesis import given
from hypothesis import strategies as st

import nhc_descriptors as nhc
from nhc_descriptors.core.files import folder_name
from nhc_descriptors.core.text import escaped, unescaped
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.settings.loading import load_workflow

pytestmark = pytest.mark.slow

IME, SIME = "CN1[C]N(C)C=C1", "CN1[C]N(C)CC1"


def with_jobs_of(cheap, folder):
    """A study without ligands, whose store already holds IMe's and IEt's jobs."""
    shutil.copytree(cheap / "calculations", folder / "calculations")
    manifest = json.loads((cheap / "study.json").read_text())
    (folder / "study.json").write_text(json.dumps(manifest | {"ligands": []}))
    return folder


def test_one_seed_gives_one_table_at_any_number_of_jobs(cheap, tmp_path):
    assert tables(nhc.run(["IMe", "IEt"], tmp_path, workflow=CHEAP, jobs=3).path) == tables(cheap)


def test_four_drawings_give_one_result(cheap, tmp_path):
    drawings = [IME, "Cn1cc[n+](C)[c-]1", "c1c[n+](C)cn1C.[Cl-]", "Cl[Pd](Cl)=C1N(C)C=CN1C"]
    table = nhc.run(
        [nhc.Ligand(f"L{n}", smiles) for n, smiles in enumerate(drawings)], tmp_path, workflow=CHEAP
    ).descriptors
    assert table.to_numpy().tolist() == [nhc.Study(cheap).descriptors.loc["IMe"].tolist()] * 4


def test_a_run_killed_again_and_again_resumes_to_the_same_table(cheap, tmp_path):
    for finished in (0, 3, 20, len(stored(cheap)) - 2):
        process = subprocess.Popen(
            [*NHC, "run", "IMe", "IEt", "-w", CHEAP, "-o", tmp_path, "-j", "2"], start_new_session=True
        )
        while process.poll() is None and not ((tmp_path / "study.json").exists() and len(stored(tmp_path)) >= finished):
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    before = stored(tmp_path)
    assert command("run", "IMe", "IEt", "-w", CHEAP, "-o", tmp_path).returncode == 0
    assert tables(tmp_path) == tables(cheap)
    assert before.items() <= stored(tmp_path).items()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_its_driver(tmp_path, blow):
    process = subprocess.Popen([*NHC, "run", "IMes", "-o", tmp_path], start_new_session=True, stderr=subprocess.PIPE)
    while not stored(tmp_path):
        time.sleep(0.05)
    process.send_signal(blow)
    _, errors = process.communicate(timeout=20)  # the workers hold this pipe open for as long as they live
    assert b"Traceback" not in errors
    assert nhc.Study(tmp_path).status()["state"].tolist() == ["pending"]


def test_ctrl_c_works_after_rdkit_has_borrowed_the_signal():
    script = """
import asyncio, os, threading, rdkit.Chem
from nhc_descriptors.execution.workers import Workers
methane = rdkit.Chem.MolFromSmiles("C")
methane.GetSubstructMatches(methane)
threading.Timer(0.3, os.kill, (os.getpid(), 2)).start()
Workers(1, 1).drive(asyncio.sleep(60))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=30, check=False).returncode == -signal.SIGINT


def test_a_rerun_adds_ligands_and_recomputes_only_what_changed(cheap, tmp_path):
    with_jobs_of(cheap, tmp_path)
    first = nhc.run(nhc.Ligand("L", IME), tmp_path, settings={"sterics.radii": [4.0]}).descriptors
    before = stored(tmp_path)
    assert nhc.run([], tmp_path).descriptors.equals(first)
    assert stored(tmp_path) == before

    added = nhc.run("SIMe", tmp_path).descriptors
    assert added.loc[["L"]].equals(first)
    assert before.items() < stored(tmp_path).items()

    changed = nhc.run(nhc.Ligand("L", SIME), tmp_path).descriptors
    assert changed.loc["L"].tolist() == added.loc["SIMe"].tolist() != first.loc["L"].tolist()

    shutil.rmtree(tmp_path / "earlier")
    widened = nhc.run([], tmp_path, settings={"sterics.radii": [4.0, 4.5]}).descriptors
    assert widened["free__vbur_4.5__C2__mean"].notna().all()
    assert set(widened["meta__fingerprint"]).isdisjoint(first["meta__fingerprint"])
    (earlier,) = tmp_path.glob("earlier/*")
    assert nhc.Study.open(earlier).descriptors.equals(changed)
    assert set(nhc.Study.open(earlier).status()["state"]) == {"done"}


def test_an_interrupt_keeps_what_is_finished_and_never_empties_a_table(tmp_path):
    def interrupt_at(count):
        def progress(share, finished, total):
            if finished == count:
                raise InterruptedError

        return progress

    with pytest.raises(InterruptedError):
        nhc.run(["IMe", "IMes"], tmp_path, workflow=CHEAP, jobs=1, progress=interrupt_at(1))
    assert list(nhc.Study(tmp_path).descriptors.index) == ["IMe"]
    before = tables(tmp_path)
    with pytest.raises(InterruptedError):
        nhc.run([], tmp_path, settings={"seed": 1}, progress=interrupt_at(0))
    assert tables(tmp_path) == before


def test_a_store_that_cannot_be_written_is_a_plain_error(cheap, tmp_path):
    nhc.run("IMe", with_jobs_of(cheap, tmp_path))
    shutil.rmtree(tmp_path / "calculations")
    (tmp_path / "calculations").touch()
    result = command("run", "IEt", "-o", tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "calculations" in result.stderr
    assert list(nhc.Study(tmp_path).descriptors.index) == ["IMe"]


def test_damaged_stored_files_are_computed_again(cheap, tmp_path):
    expected = tables(nhc.run(["IMe", "IEt"], with_jobs_of(cheap, tmp_path)).path)
    for path in [*sorted(stored(tmp_path))[::3], tmp_path / "ligands" / "IMe" / "result.json"]:
        path.write_bytes(path.read_bytes()[:40])
    assert tables(nhc.run([], tmp_path).path) == expected


def test_a_crash_or_a_hang_costs_one_job():
    workers = Workers(2, job_seconds=5)

    async def work():
        calls = [(ctypes.string_at, 0), (time.sleep, 600), (int, "x"), (abs, -1), (abs, -2)]
        return await asyncio.gather(*(workers.call(*call) for call in calls), return_exceptions=True)

    crash, hang, bug, *results = workers.drive(work())
    assert all(isinstance(error, nhc.CalculationError) for error in (crash, hang, bug))
    assert "crashed" in str(crash)
    assert "stopped after 5 s" in str(hang)
    assert results == [1, 2]


def test_a_crash_marks_its_ligand_and_the_next_run_completes_it(cheap, tmp_path, monkeypatch):
    """The engine's first calculation with an NHC ends in a real segmentation fault."""
    (tmp_path / "crash").touch()
    monkeypatch.setenv("NHC_CHEAP_CRASH", str(tmp_path / "crash"))
    study = nhc.run(["IMe", "IEt"], tmp_path, workflow=CHEAP)
    assert sorted(study.descriptors["meta__complete"]) == [False, True]
    (cause,) = study.failures.query("status == 'failed'")["cause"]
    assert "crashed" in cause
    assert command("status", tmp_path).returncode == 1
    assert tables(nhc.run([], tmp_path).path) == tables(cheap)


def test_it_runs_inside_a_notebooks_event_loop():
    async def cell():
        return nhc.build("IMe")

    assert list(asyncio.run(cell()).structures["IMe"]) == ["cis", "trans", "pdcl2", "free"]


def test_odd_names_stay_text_and_stay_inside_the_study(cheap, tmp_path):
    names = ["IPr", "IPr*", "IPr#", "../x", "/etc/x", "=1+1", "NA", "007", "a b;c", "CON", 'q"uote,']
    study = nhc.run([nhc.Ligand(name, IME) for name in names], with_jobs_of(cheap, tmp_path / "inner" / "study"))
    assert list(study.descriptors.index) == names
    assert len(list((study.path / "ligands").iterdir())) == len(names)
    assert [path.name for path in (tmp_path / "inner").iterdir()] == ["study"]
    assert "\n'=1+1," in (study.path / "descriptors.csv").read_text()
    again = nhc.run(study.path / "descriptors.csv", study.path)
    assert list(again.descriptors.index) == names


@given(st.text(min_size=1) | st.sampled_from(["..", ".", "nul", "COM1", "a.", "a ", "x" * 999, "-rf"]))
def test_folder_names_are_valid_everywhere(name):
    folder = folder_name(name)
    assert Path(folder).name == folder
    assert folder.isascii()
    assert folder[0].isalnum()
    assert len(folder) < 255
    assert not set(folder) & set('<>:"/\\|?* .')
    assert not ntpath.isreserved(folder)
    assert folder.casefold() != folder_name(name + "*").casefold()
    assert unescaped(escaped(name)) == name


def test_an_undefined_column_is_empty_with_a_reason(tmp_path):
    study = nhc.run("[C]1NC=CN1", tmp_path)
    assert study.descriptors["free__wingtip_twist__R_mean__mean"].isna().all()
    assert study.descriptors["meta__complete"].all()
    assert "wingtip_twist" in study.failures.query("status == 'undefined'")["cause"].iloc[0]


def test_a_folder_of_someone_elses_files_is_left_alone(tmp_path):
    (tmp_path / "descriptors.csv").write_text("mine")
    with pytest.raises(nhc.InputError, match="would be overwritten"):
        nhc.run("IMe", tmp_path)
    assert (tmp_path / "descriptors.csv").read_text() == "mine"


def test_a_second_run_is_turned_away(tmp_path):
    with filelock.FileLock(tmp_path / ".lock"):
        result = command("run", "IMe", "-o", tmp_path)
    assert result.returncode == 2
    assert "another run" in result.stderr


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(nhc.InputError, match="newer release"):
        nhc.run("IMe", tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[search]\nefort = 2", "did you mean search.effort"),
        ("window = 2", "search.window or conformers.window"),
        ("[serach]\neffort = 2", "did you mean search.effort"),
        ("[sterics]\nradii = []", "sterics.radii"),
        ("seed = -1", "seed = -1"),
        ("seed = true", "seed = True"),
        ("[conformers]\nwindow = nan", "conformers.window"),
        ("[properties]\nsolvents = ['2-MeTHF']", "2-methf"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_workflow_is_an_error(tmp_path, text, cause):
    (tmp_path / "w.toml").write_text(text)
    with pytest.raises(nhc.InputError, match=cause):
        load_workflow(tmp_path / "w.toml")


def test_a_workflow_file_changes_only_what_it_names(tmp_path):
    (tmp_path / "w.toml").write_text("[search]\neffort = 2")
    default, mine = load_workflow(), load_workflow(tmp_path / "w.toml", {"seed": 7})
    assert (mine.search.effort, mine.seed, mine.conformers) == (2, 7, default.conformers)
    assert mine.digest != default.digest == load_workflow(settings={"seed": 7}).digest


def test_a_workflow_as_people_type_it(tmp_path):
    text = '\ufeffSeed = 2\r\n\r\n[PySCF]\r\n  Basis = "DEF2-svp "\r\nfunctionals = "TPSS-D3"\r\n'
    text += '[cpcmx]\r\nsolvents = ["THF"]'
    (tmp_path / "mine.toml").write_bytes(text.encode())
    clean = {"seed": 2, "pyscf.basis": "def2-SVP", "pyscf.functionals": ["tpss-d3"], "cpcmx.solvents": ["thf"]}
    assert load_workflow(tmp_path / "mine.toml") == load_workflow("XTB", clean)
    with pytest.raises(nhc.InputError, match="seed is given twice"):
        load_workflow(settings={"seed": 1, "Seed": 2})


def test_finished_tables_are_written_again_only_when_they_are_out_of_date(cheap, tmp_path):
    folder = shutil.copytree(cheap, tmp_path / "study")
    written = (folder / "conformers.csv").stat().st_mtime_ns
    nhc.run([], folder)
    assert (folder / "conformers.csv").stat().st_mtime_ns == written
    nhc.run(nhc.Ligand("again", IME), folder)
    expected = tables(folder)
    assert not (folder / "earlier").exists()
    (folder / "descriptors.csv").write_text("with my yields typed in")
    assert tables(nhc.run([], folder).path) == expected
    assert [path.read_text() for path in folder.glob("earlier/*/descriptors.csv")] == ["with my yields typed in"]


def test_cpcmx_joins_a_study_under_its_own_level_without_a_new_search(reference, tmp_path, with_crest):
    with_crest()
    folder = shutil.copytree(reference, tmp_path / "study")
    before = stored(folder)
    study = nhc.run([], folder, settings={"cpcmx.solvents": "toluene"})
    assert not any("representatives" in path.read_text() for path in stored(folder).keys() - before.keys())
    row = study.descriptors.loc["IMe"].filter(like="solvation_energy@gfn2-cpcmx-toluene__mean")
    assert len(row) == 4 and row.iloc[0] < row.iloc[1] < row.iloc[3] < 0

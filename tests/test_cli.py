import json
import shutil
import subprocess
import sys
from pathlib import Path

import ase.io
import pytest
from helpers import built, command

import nhc_descriptors as nhc

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def test_run_goes_on_past_a_bad_ligand(tmp_path):
    result = command("run", "IMe", "c1ccccc1", "-o", tmp_path, "-j", 2, "--set", "properties.solvents=[water]")
    assert result.returncode == 1
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["ligand", "IMe"]
    assert "c1ccccc1, input: no carbene site" in result.stderr
    assert "no carbene site" in (tmp_path / "failures.csv").read_text()
    assert "solvation_energy@gfn2-alpb-water" in (tmp_path / "columns.csv").read_text()
    assert command("run", "-o", tmp_path).returncode == 0
    assert command("status", tmp_path).stdout.splitlines()[1].split()[:2] == ["IMe", "done"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "IPrr", "-o", "s"], "did you mean IPr"),
        (["run", "-o", "s"], "no ligand"),
        (["run", "IMe", "-o", "s", "--set", "sed=1"], "did you mean seed"),
        (["run", "IMe", "-o", "s", "--set", "seed"], "KEY=VALUE"),
        (["run", "IMe", "-o", "s", "-w", "nope"], "no workflow"),
        (["conformers", "IMe", "--species", "mer", "-o", "s"], "unknown species"),
        (["sterics", "no.xyz", "--center", "1"], "no such file"),
        (["sterics", "no.xyz", "--center", "1", "--exclude", "a"], "atom numbers"),
        (["status", "."], "not a study"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, arguments, cause):
    result = command(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_build(tmp_path):
    assert command("build", "ime", "-o", tmp_path).returncode == 0
    sizes = {path.name: len(ase.io.read(path)) for path in (tmp_path / "IMe").iterdir()}
    assert sizes == {"cis.xyz": 27, "trans.xyz": 27, "pdcl2.xyz": 18, "free.xyz": 15}


def test_conformers_then_sterics(tmp_path):
    path = tmp_path / "ensemble.xyz"
    assert command("conformers", "IiPr", "--species", "trans", "-o", path).returncode == 0
    size = len(built("IiPr", "trans").geometry)
    energies = [float(line) for line in path.read_text().splitlines()[1 :: size + 2]]
    assert len(energies) > 2
    assert energies == sorted(energies) and energies[-1] < 0  # or `nhc run --ensemble` would not take them as energies
    pd = size - 11
    result = command(
        "sterics", path, "--center", pd, "--exclude", f"{pd + 1}-{size}", "--convention", "sambvca", "--json"
    )
    records = json.loads(result.stdout)
    assert len(records) == len(energies)
    assert all(24 < record["vbur"] < 38 for record in records)


def test_ligands():
    assert "IPr*" in [entry["name"] for entry in json.loads(command("ligands", "--json").stdout)]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_examples_run(tmp_path, example):
    result = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "demo"))
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    shutil.rmtree(source)
    # The checkout's compiled loops serve for the same files, which saves most of a minute.
    for compiled in ROOT.glob("nhc_descriptors/**/__pycache__/*.nb[ic]"):
        module = compiled.parent.with_name(compiled.name.partition(".")[0] + ".py")
        if (installed := site / module.relative_to(ROOT)).exists():
            shutil.copystat(module, installed)
            shutil.copy(compiled, site / compiled.relative_to(ROOT))
    # -S keeps the editable install's import hook out, so a file that the wheel lacks is missed.
    script = (
        f"import sys; sys.path[:0] = {[str(site), *(p for p in sys.path if p.endswith('site-packages'))]};"
        "import nhc_descriptors as nhc; print(nhc.__file__); print(nhc.run('IMe', 's').status().state.item())"
    )
    result = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout.split() == [str(site / "nhc_descriptors" / "__init__.py"), "done"]


def test_a_search_does_not_replace_the_file_that_names_its_ligand(tmp_path):
    nhc.library().ensemble("IMe", "free")[0].write(tmp_path / "mine.xyz")
    before = (tmp_path / "mine.xyz").read_text()
    result = command("conformers", "mine.xyz", "-o", "./mine.xyz", cwd=tmp_path)
    assert (result.returncode, (tmp_path / "mine.xyz").read_text()) == (2, before)

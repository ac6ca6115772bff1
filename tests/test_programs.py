"""Outside programs: the real CREST, xtb and AaronTools, and stand-ins for the ways in which they fail."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import PackageNotFoundError

import numpy as np
import psutil
import pytest
from helpers import KCAL, NHC, built, command, perceived

import nhc_descriptors as nhc
from nhc_descriptors.conformers.outside import crest_search, held_atoms
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.crest import constraints
from nhc_descriptors.engines.gfn2.engine import GAS
from nhc_descriptors.engines.xtb import XtbOptimiser
from nhc_descriptors.execution import libraries
from nhc_descriptors.execution.programs import log_holds, run_program
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.species import shipped_species

pytestmark = pytest.mark.slow

QUICK = {"search.crest_mode": "mquick"}


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a shell script on the PATH under a program's name."""
    (folder := tmp_path / "stand-ins").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NHC_SCRATCH", str(tmp_path / "scratch"))

    def install(name, script):
        (folder / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "Version 3.0.2" && exit\n{script}\n')
        (folder / name).chmod(0o755)

    return install


def is_gone(pid):
    for _ in range(100):
        if not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.05)
    return False


def test_the_crest_workflow_gives_the_default_workflows_lowest_conformers(study, with_crest, tmp_path, monkeypatch):
    with_crest(3)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".CHRG").write_text("1\n")  # which the programs would read in their own folder
    result = nhc.run("IMe", "crest", workflow="crest", settings=QUICK)
    assert result.descriptors["meta__complete"].all()
    assert result.manifest().programs["crest"].startswith("3.")
    assert not any((result.path / "scratch").iterdir())
    ours, theirs = (
        each.conformers.query("ligand == 'IMe'").groupby("species")["energy"].min() for each in (study, result)
    )
    assert (KCAL * (theirs - ours)).between(-0.05, 1.5).all()
    # CREST has no seed, but its stored ensembles give the same table again, even where it is not installed.
    table = (result.path / "descriptors.csv").read_bytes()
    shutil.rmtree(result.path / "ligands")
    monkeypatch.setenv("PATH", str(tmp_path))
    nhc.run([], "crest", jobs=1)
    assert (result.path / "descriptors.csv").read_bytes() == table


def test_crest_2_searches_too_and_is_told_apart_when_it_lacks_xtb(with_crest, tmp_path, monkeypatch):
    folder = with_crest(2)
    found = nhc.search_conformers("IMe", "trans", workflow="crest", settings=QUICK)
    assert {perceived(Geometry.from_atoms(atoms)).species.name for atoms in found} == {"trans"}
    (tmp_path / "crest").symlink_to(folder / "crest")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(nhc.InputError, match=r"xtb is not on the PATH.*CREST 2"):
        nhc.run("IMe", tmp_path / "study", workflow="crest")
    assert not (tmp_path / "study").exists()


def test_crest_3_starts_on_our_constraint_file_every_time(with_crest):
    with_crest(3)
    structure = built("IPr", "cis")
    text = constraints(len(structure.geometry), held_atoms(structure), with_reference=False)
    assert max(map(len, text.splitlines())) < 40
    inputs = {"start.xyz": xyz_text([(structure.geometry, "")]), "held.inp": text}
    arguments = ["start.xyz", "--gfnff", "--cinp", "held.inp", "--dry"]
    assert all(
        run_program("crest", arguments, inputs, lambda f: log_holds(f / "crest.out", "held.inp")) for _ in range(20)
    )


def moved(structure, roles, shift):
    positions = structure.geometry.positions.copy()
    positions[[structure.roles[role] for role in roles]] += shift
    return structure.geometry.moved_to(positions)


def with_long_dms_bond(structure, length):
    bond = structure.position("S") - structure.position("Pd")
    dms = [atom.role for atom in structure.species.atoms if atom.element not in ("Pd", "Cl")]
    return moved(structure, dms, bond * (length / np.linalg.norm(bond) - 1))


def crest_that_writes(stand_in, tmp_path, frames, clustered=": >"):
    (tmp_path / "frames").write_text(frames)
    script = (
        f"cp '{tmp_path}/frames' crest_conformers.xyz; {clustered} crest_clustered.xyz; echo CREST terminated normally."
    )
    stand_in("crest", script)


def test_each_unsound_frame_of_crests_is_dropped_with_its_reason(stand_in, tmp_path):
    cis = built("IMe", "cis")
    frames = [
        (with_long_dms_bond(cis, 2.9), "-5.003"),
        (built("IMe", "trans").geometry, "-5.002"),
        (cis.geometry, "-5.001"),
        (cis.geometry, "1.0"),
    ]
    crest_that_writes(stand_in, tmp_path, xyz_text(frames))  # and an empty file of clusters, with status 0
    found = crest_search(cis, 6.0, 10, "default", CORRECTED_GFN1)
    assert [conformer.energy for conformer in found.representatives] == [-5.001]
    for dropped, cause in zip(
        found.dropped, ["Pd-S bond is broken (2.90", "turned into trans", "failed", "only one"], strict=True
    ):
        assert cause in dropped


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo CREST terminated normally.", "crest_conformers.xyz: no such file"),
        ("head -9 start.xyz > crest_conformers.xyz; echo CREST terminated normally.", "frame 1 ends before"),
        ("echo hello", "did not end normally"),
        ("echo 'ERROR STOP no topology' >&2; exit 3", r"exit status 3 \(ERROR STOP no topology\)"),
        ("kill -SEGV $$", "Segmentation fault"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_its_folder(stand_in, tmp_path, script, cause):
    stand_in("crest", script)
    with pytest.raises(nhc.CalculationError, match=cause) as failure:
        crest_search(built("IMe", "trans"), 6.0, 10, "default", CORRECTED_GFN1)
    (folder,) = (tmp_path / "scratch").iterdir()
    assert str(folder) in str(failure.value)
    assert {"start.xyz", "held.inp", "crest.out", "crest.err"} <= {path.name for path in folder.iterdir()}


def test_a_flooded_log_stays_on_disk_and_threads_are_set(stand_in, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    stand_in("xtb", 'yes OpenBLAS Warning | head -c 100000000 >&2; echo "$OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $1"')

    def read(folder):
        return (folder / "xtb.err").stat().st_size, (folder / "xtb.out").read_text()

    assert run_program("xtb", ["$(id); *"], {}, read) == (100_000_000, "1 1 $(id); *\n")


def test_xtb_takes_200_atoms_on_a_small_stack(with_crest, monkeypatch):
    with_crest(3)
    monkeypatch.delenv("OMP_STACKSIZE", raising=False)
    one = built("IMe", "cis").geometry
    many = Geometry(np.tile(one.numbers, 8), np.vstack([one.positions + 14 * n for n in range(8)]))
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (2**20, limits[1]))
    try:
        assert run_program(
            "xtb", ["a.xyz"], {"a.xyz": xyz_text([(many, "")])}, lambda f: log_holds(f / "xtb.out", "TOTAL ENERGY")
        )
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, limits)


def test_a_time_limit_stops_the_program_and_its_children(stand_in, tmp_path):
    stand_in("xtb", f"sleep 100 & echo $! > '{tmp_path}/pid'; wait")
    with pytest.raises(nhc.CalculationError, match=r"stopped after 0\.5 s.*its files are in"):
        run_program("xtb", [], {}, print, seconds=0.5)
    assert is_gone(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_program_outlives_an_interrupted_run(stand_in, tmp_path, how):
    stand_in("crest", f"sleep 100 & echo $! >> '{tmp_path}/pid'; wait")
    arguments = ["run", "IMe", "-o", tmp_path / "study", "-j", "1", "--set", "search.program=crest"]
    with subprocess.Popen([*NHC, *arguments], stderr=subprocess.DEVNULL) as run:
        while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(how)
    assert is_gone(int((tmp_path / "pid").read_text().split()[0]))


def test_xtb_failing_for_one_ligand_stops_no_other_and_changes_no_method(stand_in, xtb_program, tmp_path):
    stand_in(
        "xtb",
        f'[ "$(grep -c ^N start.xyz)" = 3 ] && echo "-1- scf: no convergence" && exit 1\nexec "{xtb_program}" "$@"',
    )
    settings = {
        "conformers.optimiser": "xtb",
        "conformers.candidates": 1,
        "conformers.refined": 0,
        "search.effort": 0.05,
    }
    study = nhc.run(["IMe", "TzMe2", "ThzMe3"], tmp_path / "study", settings=settings)
    assert study.status()["state"].tolist() == ["done", "failed", "done"]
    assert "scf: no convergence" in study.failures.query("stage == 'optimisation 1'")["cause"].iloc[0]


def test_an_unconverged_xtb_optimisation_is_refused_though_it_exits_with_0(stand_in, xtb_program):
    stand_in("xtb", f'exec "{xtb_program}" "$@" --cycles 1')
    with pytest.raises(nhc.CalculationError, match="did not converge"):
        XtbOptimiser(GAS).optimise(built("IMe", "free").molecule, None)


def test_cpcmx_is_read_in_both_layouts_and_never_from_another_runs_file(xtb_program, tmp_path):
    (tmp_path / "in.xyz").write_text(xyz_text([(shipped_species()["dms"].fragment(), "")]))

    def run(name, *options):
        with (tmp_path / name).open("w") as log:
            subprocess.run([xtb_program, "in.xyz", "--norestart", *options], cwd=tmp_path, stdout=log, check=True)
        return nhc.read(tmp_path / name).records[0]

    gas, split = run("gas.out"), run("thf.out", "--cpcmx", "thf")
    rest = (tmp_path / "fort.6").read_text()
    printed = float(rest.partition("(dG_solv):")[2].split()[1])
    assert (split["level"], KCAL * (split["energy"] - gas["energy"])) == (
        "gfn2-cpcmx-thf",
        pytest.approx(printed, abs=2e-3),
    )
    assert "dipole" not in split  # which is the gas phase's
    (tmp_path / "whole.out").write_text((tmp_path / "thf.out").read_text() + rest)
    run("water.out", "--cpcmx", "water")
    assert nhc.read(tmp_path / "whole.out").records[0]["energy"] == split["energy"]
    assert "another run has overwritten" in nhc.read(tmp_path / "thf.out").refused[0][1]


@pytest.mark.parametrize(("ligand", "species"), [("IPr", "trans"), ("IMesMe", "cis"), ("CAAC-Me2", "pdcl2")])
def test_aarontools_builds_a_sound_complex_of_the_same_ligand(ligand, species):
    smiles = resolve_one(ligand).smiles
    geometry = build_structure(smiles, shipped_species()[species], 0, "aarontools").geometry
    structure = perceived(geometry)
    assert (structure.species.name, structure.smiles) == (species, smiles)
    assert not np.allclose(geometry.positions, built(ligand, species).geometry.positions, atol=0.1)


def test_what_is_missing_is_said_before_any_work(tmp_path, monkeypatch):
    def absent(name):
        raise PackageNotFoundError(name)

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(nhc.InputError, match=r"crest is not on the PATH.*environment.yml.*search.program=builtin"):
        nhc.run("IMe", tmp_path / "study", workflow="paper")
    monkeypatch.setattr(libraries, "version", absent)
    with pytest.raises(nhc.InputError, match=r"pip install .*\[aarontools\]"):
        nhc.build("IMe", settings={"search.builder": "aarontools"})


def test_doctor_tells_working_broken_and_missing_programs_apart(with_crest, stand_in, tmp_path, monkeypatch):
    real = with_crest(3)
    stand_in("xtb", "echo GEOMETRY OPTIMIZATION CONVERGED; sed '2s/.*/ energy: -3.0/' start.xyz > xtbopt.xyz")
    stand_in("ridft", f'exec "{sys.executable}" "{os.path.dirname(__file__)}/synthetic.py" ridft')  # noqa: PTH120
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "stand-ins"), str(real), os.defpath]))
    result = command("doctor", "--json")
    found = {finding["name"]: finding for finding in json.loads(result.stdout)}
    assert result.returncode == 1
    assert [finding["state"] for finding in found.values()] == [
        "works",
        "broken",
        *["works"] * 3,
        "untested",
        "works",
        "missing",
        "untested",  # the tests' own plugin
    ]
    assert "-3.0000 hartree" in found["xtb"]["advice"]
    assert (found["crest"]["version"][:2], found["TURBOMOLE"]["version"]) == ("3.", "7.6.1")

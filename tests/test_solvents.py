"""Finding and computing COSMOtherm's solvents, by the real script on SYNTHETIC stand-ins (see synthetic.py)."""

import os
import re
import subprocess

import pytest
import synthetic
from helpers import built

import nhc_descriptors as nhc
from nhc_descriptors.parsers.turbomole.orbitals import _numbers
from nhc_descriptors.pipelines.protocol.steps import conformer_runs, solvent_runs
from nhc_descriptors.pipelines.protocol.writing import write_jobs
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.structures.solvents import solvent_conformers

IME = nhc.Ligand("IMe", "CN1[C]N(C)C=C1")
SMALL = {"turbomole.functionals": ["b-p"], "turbomole.dielectric": 1}


def run_jobs(folder, settings):
    workflow = load_workflow("paper", SMALL | {f"cosmotherm.{key}": value for key, value in settings.items()})
    write_jobs(folder, workflow, {IME: {"free": [built("IMe", "free")]}}, {})
    return subprocess.run([folder / "run.sh"], capture_output=True, text=True, check=False)


def gsolv_by_solvent(folder):
    records, refused = nhc.read(folder, ibo=False)
    assert not refused
    solutes = [record["cosmo_rs"] for record in records if record.get("cosmo_rs", {}).get("name") == "solute"]
    found = {each["solvent"]: each["terms"]["gsolv"] for solute in solutes for each in solute["mixtures"]}
    assert found == pytest.approx({name: synthetic.gsolv(solutes[0]["properties"]["area"], name) for name in found})
    return found


def test_each_solvent_is_found_or_computed_and_a_missing_one_costs_no_other(tmp_path, monkeypatch):
    programs = synthetic.install(tmp_path / "my programs", ["ethanol", "toluene"])
    (links := tmp_path / "bin").mkdir()
    for program in programs.iterdir():
        (links / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", f"{links}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    for file in ("COSMObase 20/BP-TZVP-COSMO/i/isopropylacetate_c0.cosmo", "own $(files)/cyrene.cosmo"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    solvents = ["nowhere", "ethanol", "2-methyltetrahydrofuran", "isopropylacetate", "cyrene", "mecn"]
    settings = {"solvents": solvents, "folders": ["COSMObase 20", "own $(files)"], "smiles": ["mecn = CC#N"]}
    result = run_jobs(jobs := tmp_path / "jobs", settings)
    (complaint,) = result.stderr.splitlines()
    assert (result.returncode, "no nowhere_c0.cosmo" in complaint, "nowhere=SMILES" in complaint) == (1, True, True)
    computed = {"2-methyltetrahydrofuran-computed", "mecn-computed"}
    assert gsolv_by_solvent(jobs).keys() == {"ethanol", "isopropylacetate", "cyrene"} | computed
    assert not list(jobs.glob("_solvents/[ei]*/c0/optimisation/job.last"))  # what is found is not computed
    (cosmo,) = jobs.glob("_solvents/mecn-*/mecn-computed_c0.cosmo")
    (record,) = nhc.read(cosmo).records
    assert (record["level"], sorted(record["elements"])) == ("bp86-def2-tzvp-cosmoinf", [*"CCHHHN"])
    (job,) = jobs.glob("IMe/*/cosmotherm-2-methyl*/job.inp")
    assert job.read_text().count("-computed_c") == len(solvent_conformers("CC1CCCO1")) > 1

    for name in ("jobex", "ridft"):  # the solvent is computed once
        (programs / name).write_text("#!/bin/sh\nexit 1\n")
    assert run_jobs(jobs, {"solvents": ["mecn"], "smiles": ["mecn=CC#N"], "temperature": 350}).returncode == 0
    assert "its jobs in _solvents/dms-" in run_jobs(jobs, {"solvents": ["dms"], "smiles": ["dms=CSC"]}).stderr
    assert "mistyped, which is no folder" in run_jobs(jobs, {"solvents": ["ethanol"], "folders": ["mistyped"]}).stderr


@pytest.mark.parametrize(("smiles", "count"), [("Cc1ccccc1", 1), ("CCO", 2), ("CCCC", 2), ("O", 1)])
def test_a_solvent_has_its_textbook_conformers(smiles, count):
    assert len(solvent_conformers(smiles)) == count


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("smiles", "a=C1CC", "not a valid SMILES"),
        ("smiles", "a=CC(=O)[O-]", "neutral"),
        ("smiles", "a=CCO.O", "not one"),
        ("smiles", "a=ClC=CCl", "diastereomers"),
        ("smiles", "CCO", "cosmotherm.smiles"),
        ("folders", 'a"b', "cosmotherm.folders"),
    ],
)
def test_a_solvent_that_cannot_be_computed_is_refused_before_any_job(setting, value, cause):
    with pytest.raises(nhc.InputError, match=cause):
        load_workflow("paper", {f"cosmotherm.{setting}": [value]})


def test_unused_solvent_settings_are_no_part_of_the_fingerprint():
    stated = load_workflow("paper").cosmotherm.model_dump(exclude_defaults=True)
    assert stated.keys() == {"solvents", "temperature", "parameters", "database", "basis"}


def test_control_lists_every_atom_once_under_its_element():
    geometry = solvent_conformers("C" * 14)[0]  # enough hydrogens for a second line
    paper = load_workflow("paper")

    for jobs in (
        solvent_runs(geometry, paper.turbomole, paper.cosmotherm),
        conformer_runs(built("IMe", "cis"), paper.turbomole, None),
    ):
        symbols = [row.split()[3] for row in jobs[0].inputs["coord"].splitlines()[1:-1]]
        for job in (job for job in jobs if job.inputs):
            entries = re.findall(r"^([a-z]+) +([\d,\s\\]+)basis", job.inputs["control"], re.MULTILINE)
            listed = sorted((atom, symbol) for symbol, atoms in entries for atom in _numbers(atoms))
            assert listed == list(enumerate(symbols[: job.arguments[0] if job.arguments else None], start=1))
            assert max(map(len, job.inputs["control"].splitlines())) <= 80

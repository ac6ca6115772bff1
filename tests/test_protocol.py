"""The paper's protocol, run by its real script on SYNTHETIC stand-ins for the licensed programs (see synthetic.py)."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import ase.io
import numpy as np
import pytest
import synthetic
from helpers import KCAL, command, copy_with, perceived, tables
from synthetic import Toy

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.engines.corrected import CORRECTED_GFN1

pytestmark = pytest.mark.slow

MAIN, GAS = "tpss-d3-def2-tzvp-cosmo4.81", "tpss-d3-def2-tzvp"


def optimised(jobs, pattern):
    """The geometries that the stand-in ended on."""
    texts = [path.read_text() for path in sorted(jobs.glob(f"{pattern}-*/optimisation/coord"))]
    return [[(a, *map(float, x)) for *x, a in map(str.split, text.splitlines()[1:-1])] for text in texts]


def test_prepare_then_outputs_then_parse_gives_a_full_table(study, programs, tmp_path):
    source = copy_with(study.path, tmp_path / "start", "IMe", "CAAC-Me2")
    assert command("prepare", source, "-j", 1).returncode == 0
    jobs = source / "jobs"
    conformer = min(jobs.glob("IMe/trans-*"))
    for folder, lines in {
        "optimisation": [
            "basis =c def2-SVP",
            "ecp   =pd def2-ecp",
            "jbas  =pd universal-ecp-28",
            "functional tpss",
            "gridsize m4",
            "$disp3 -zero",
        ],
        MAIN: ["basis =pd def2-TZVP", "$klamt", "epsilon=4.81", "$pop nbo"],
        "bp86-def2-tzvp-cosmoinf": ["functional b-p", "epsilon=infinity"],
    }.items():
        assert set(lines) <= {row.strip(" \\") for row in (conformer / folder / "control").read_text().splitlines()}
    assert "$disp" not in (conformer / "bp86-def2-tzvp/control").read_text()
    subprocess.run([jobs / "run.sh"], check=True)
    result = nhc.parse(source, tmp_path / "dft", jobs=1)
    table = result.descriptors
    assert result.failures.empty
    assert table.index.tolist() == ["IMe", "CAAC-Me2"]
    assert table.shape[1] > 9000 and table.notna().all(axis=None) and table["meta__complete"].all()
    assert set(result.columns["family"]) == set(study.columns["family"])
    every_trans, (pdcl2,), (free,), (dms,) = (
        optimised(jobs, p) for p in ("IMe/trans", "IMe/pdcl2", "IMe/free", "*/dms")
    )
    assert result.status().loc["IMe"].tolist() == ["done", len(optimised(jobs, "IMe/cis")), len(every_trans), 1, 1]
    fragment = min(optimised(jobs, "*/pd_dms_cl2_*"), key=lambda atoms: Toy(atoms).energy)

    def gsolv(atoms):
        return synthetic.gsolv(Toy(atoms).area * synthetic.BOHR**2, "toluene")

    def values(trans):
        def loss(products, energy):
            return sum(map(energy, products)) - energy(trans)

        in_toluene = "cosmo-rs-bp-tzvp-20-toluene-298.15k"
        return {
            "trans__dms_loss_energy__mean": KCAL * loss([pdcl2, dms], lambda atoms: Toy(atoms, epsilon=4.81).energy),
            f"trans__nhc_loss_energy@{GAS}__boltz": KCAL * loss([free, fragment], lambda atoms: Toy(atoms).energy),
            "trans__dms_loss_energy@bp86-def2-tzvp__mean": KCAL
            * loss([pdcl2, dms], lambda a: Toy(a, "b-p", dispersion=False).energy),
            f"trans__strain_energy@{GAS}__mean": KCAL * (Toy(trans[: len(free)]).energy - Toy(free).energy),
            f"trans__gsolv@{in_toluene}__mean": gsolv(trans),
            f"trans-free__gsolv@{in_toluene}__mean": gsolv(trans) - gsolv(free),
            f"trans__dms_loss_energy@{GAS}+{in_toluene}__mean": loss(
                [pdcl2, dms], lambda a: KCAL * Toy(a).energy + gsolv(a)
            ),
            "free__cavity_area@cosmo-rs-bp-tzvp-20__mean": Toy(free).area * synthetic.BOHR**2,
        }

    rows, energies = [*map(values, every_trans)], KCAL * np.array([Toy(trans).energy for trans in every_trans])
    weights = {"mean": None, "boltz": np.exp((energies.min() - energies) / 0.59248)}  # RT at 298.15 K
    expected = {
        name: np.average([row[name] for row in rows], weights=weights[name.rpartition("__")[2]]) for name in rows[0]
    }
    assert table.loc["IMe", list(expected)].to_dict() == pytest.approx(expected, abs=2e-3)


def test_prepare_gives_dft_conformers_beyond_the_studys_window(study, tmp_path):
    source = copy_with(study.path, tmp_path / "start", "IiPr")
    before = tables(source)
    jobs = nhc.prepare(source).script.parent
    starts = [Geometry.from_atoms(ase.io.read(p, format="turbomole")) for p in jobs.glob("IiPr/*/optimisation/coord")]
    spreads = {}
    for start in starts:
        structure = perceived(start)
        energy = CORRECTED_GFN1.energy(structure.molecule, structure.bonds)
        spreads.setdefault(structure.species.name, []).append(KCAL * energy)
    assert 4 < max(map(np.ptp, spreads.values())) < 8
    assert max(map(len, spreads.values())) <= 10 and tables(source) == before
    with pytest.raises(nhc.InputError, match="older than its settings"):  # as ligands were taken out
        nhc.write_report(source)


def test_run_writes_the_jobs_then_runs_them_where_the_programs_are(study, tmp_path, request):
    folder = tmp_path / "paper"
    shutil.copytree(study.path / "calculations", tmp_path / "calculations")
    nhc.run(nhc.Ligand("a b;$(c)", "CN1[C]N(C)C=C1"), folder, settings={"limits.job_seconds": 1e-6}, jobs=1)
    shutil.copytree(tmp_path / "calculations", folder / "calculations", dirs_exist_ok=True)
    settings = {"cosmotherm.solvents": ["thf"], "turbomole.functionals": ["tpss-d3"], "search.program": "builtin"}
    paper = nhc.run([], folder, workflow="paper", settings=settings, jobs=1)
    assert "jobex is not on the PATH" in paper.failures.query("status == 'failed'")["cause"].item()
    programs = request.getfixturevalue("programs")
    nhc.run([], folder, jobs=1)
    assert "no thf_c0.cosmo" in paper.failures["cause"].iloc[0]
    assert (paper.levels.main, paper.descriptors["meta__complete"].tolist()) == (MAIN, [False])
    (programs.parent / "DATABASE-COSMO/BP-TZVP-COSMO/t/thf_c0.cosmo").touch()
    for name in ("jobex", "ridft", "mpshift"):  # what is finished is not run again
        (programs / name).write_text("#!/bin/sh\nexit 1\n")
    nhc.run([], folder, jobs=1)
    assert paper.failures.empty
    assert np.isfinite(paper.descriptors.loc["a b;$(c)", "cis__gsolv@cosmo-rs-bp-tzvp-20-thf-298.15k__mean"])


@pytest.mark.parametrize(
    "setting", ["turbomole.basis=def2-TZVP\n$end", 'cosmotherm.solvents=["a b"]', "turbomole.gird=m3"]
)
def test_a_setting_cannot_break_an_input(study, setting):
    result = command("prepare", study.path, "--set", setting)
    assert (result.returncode, "setting" in result.stderr) == (2, True)


def test_a_study_of_format_1_opens_and_takes_new_ligands(tmp_path):
    with tarfile.open(Path(__file__).with_name("data") / "study-format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = nhc.Study.open(tmp_path / "study")
    assert old.manifest().format_version == 1
    assert old.status().loc["IMe"].tolist() == ["done", 1, 1, 1, 1]
    assert len(old.ensemble("IMe", "cis")[0]) == 27
    before = old.descriptors
    assert old.levels.main == old.columns.loc["free__homo__mean", "level"] == "gfn2-gbe4.81"
    assert "IMe" in nhc.write_report(old).read_text()
    assert before.shape == (1, 7265)
    assert len(nhc.prepare(old, jobs=1).conformers) == 8
    after = nhc.run("ThzMe3", old.path, jobs=1).descriptors
    key = "free__vbur_4.0__C2__mean"
    (earlier,) = map(nhc.Study.open, old.path.glob("earlier/*"))
    assert earlier.descriptors.equals(before) and len(earlier.ensemble("IMe", "cis")[0]) == 27
    assert after.index.tolist() == ["IMe", "ThzMe3"]
    assert after.loc["IMe", key] == pytest.approx(before.loc["IMe", key], abs=0.5)


def test_a_study_of_format_2_opens_whole(tmp_path):
    with tarfile.open(Path(__file__).with_name("data") / "study-format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = nhc.Study.open(tmp_path / "study")
    assert (old.manifest().format_version, old.levels.main) == (2, "gfn2-alpb4.81")
    assert old.status().loc["IMe"].tolist() == ["done", 1, 1, 1, 1, 1]
    assert old.descriptors.loc["IMe", "au_cl__vbur_sambvca__M2.00__mean"] == pytest.approx(26.3, abs=1)
    assert len(old.ensemble("IMe", "au_cl")[0]) == 17
    assert "[Au(NHC)Cl]" in nhc.write_report(old).read_text()

"""Real ORCA, Gaussian and xtb logs with their printed values. A log that a test edits is SYNTHETIC from there on."""

import gzip
import re
import subprocess

import numpy as np
import pytest
from ase import Atoms
from helpers import built
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import xyz_text

BOHR = 0.529177210903
PBE0 = "orca-pbe0-d3bj-def2-svp"
#: The number of records, and the last one's values.
CASES = {
    "orca5-d3-freq": (1, {"level": PBE0, "energy": -1.163917440902, "dispersion": -0.000070413, "gibbs": -1.16576938}),
    "orca5-d3-gradient": (1, {"level": PBE0, "dispersion": -0.000070413}),
    "orca4-ni-opt-freq": (1, {"energy": -2661.338497497599, "dispersion": -0.068727596, "gibbs": -2660.99296332}),
    "orca6-freq": (1, {"gibbs": -188.37973130, "modes": 4, "lowest": 679.10}),
    "orca6-libxc": (1, {"level": "orca-mn15-def2-svp-cpcm80.151", "energy": -1101.157126465838}),
    "orca6-usesym-opt": (1, {"energy": -382.055133399486, "optimised": True}),
    "orca6-usesym-freq": (1, {"energy": -382.055107107616, "gibbs": -381.91114546, "modes": 54, "optimised": False}),
    "orca6-cpcm": (1, {"level": "orca-hf-sto-3g-cpcm2.3741", "energy": -74.967672596588}),
    "orca6-cosmo": (1, {"level": "orca-hf-sto-3g-cosmo2.3741", "energy": -74.967076650145}),
    "orca6-several-jobs": (2, {"level": "orca-hf-pc-1", "energy": -237.199466497591, "optimised": False}),
    "g16-apple": (1, {"energy": -113.18788003, "optimised": True, "modes": 1, "version": "2016+C.02"}),
    "g09-terse": (1, {"level": "gaussian-b3lyp-sto-3g", "homo": -0.15308}),
    "g09-linear-freq": (1, {"gibbs": -289.020260, "lowest": 262.1911}),
    "g16-frozen-freq": (1, {"gibbs": -804.626100, "lowest": 70.0531}),
    "g09-ghost-atoms": (1, {"energy": -1231.48008419, "atoms": 56, "shielded": 56}),
    "g16-ru-nhc-loose-then-tight": (5, {"level": "gaussian-olyp-lanl2dz", "energy": -1401.21693688}),
    "xtb-from-sdf": (1, {"energy": -85.970431672923, "atoms": 61, "optimised": True}),
}
RUTHENIUM = """formula = "[Ru(NHC)Cl2(CH2)]"
atoms = [
    { role = "Ru", element = "Ru", site = "Ru", bonded_to = "C2", position = [0.0, 0.0, 1.95] },
    { role = "Cl1", element = "Cl", site = "Cl", bonded_to = "Ru", position = [0.5, 2.3, 2.4] },
    { role = "Cl2", element = "Cl", site = "Cl", bonded_to = "Ru", position = [0.5, -2.3, 2.4] },
    { role = "Ca", element = "C", bonded_to = "Ru", position = [-1.76, 0.0, 2.39] },
    { role = "Ha", element = "H", bonded_to = "Ca", position = [-2.62, 0.0, 1.72] },
    { role = "Hb", element = "H", bonded_to = "Ca", position = [-1.97, 0.0, 3.48] },
]
"""


@pytest.fixture(scope="module")
def log(shared):
    return lambda name: next((shared / "cases" / "outputs").glob(f"{name}.*"))


@pytest.fixture
def edited(log, tmp_path):
    """Writes a case with patterns replaced, and returns its path."""

    def write(name, *changes):
        text = gzip.decompress(log(name).read_bytes()).decode()
        for pattern, replacement in changes:
            text, count = re.subn(pattern, replacement, text)
            assert count, pattern
        (tmp_path / f"{name}.out").write_text(text)
        return tmp_path / f"{name}.out"

    return write


def only(path):
    (record,), refused = nhc.read(path)
    assert not refused
    return record


@pytest.mark.parametrize("name", CASES)
def test_a_real_log_gives_its_printed_values(log, name):
    (records, refused), (count, wanted) = nhc.read(log(name)), CASES[name]
    last = records[-1]
    assert (len(records), refused, last.get("notes")) == (count, [], None)
    assert last["homo"] < last["lumo"] and len(last["charges"]["mulliken"]) == len(last["elements"])
    found = last | {
        "dispersion": last.get("dispersion_energy"),
        "gibbs": last["energy"] + last.get("thermochemistry", {}).get("gibbs_correction", np.nan),
        "modes": len(last.get("frequencies", ())),
        "lowest": last.get("frequencies", [None])[0],
        "atoms": len(last["elements"]),
        "shielded": sum(value is not None for value in last.get("shieldings", ())),
    }
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize("name", ["orca5-d3-freq", "g16-apple"])
def test_spaces_at_the_ends_of_lines_and_no_last_line_end_change_nothing(log, edited, name):
    record = only(edited(name, (r"\n", "  \n"), (r"\s+\Z", "")))
    assert record | {"path": ""} == only(log(name)) | {"path": ""}


def test_an_xtb_optimisation_that_failed_is_not_blamed_on_the_scf(log):
    records, refused = nhc.read(log("xtb-unconverged-opt"))
    assert (records, [cause for _, cause in refused]) == ([], ["the optimisation did not converge"])


@pytest.mark.parametrize("name", ["orca4-ni-opt-freq", "orca5-d3-freq"])
def test_orca_agrees_with_cclib_where_that_can_read_it(log, name):
    import cclib

    record, data = only(log(name)), cclib.io.ccread(str(log(name)))
    assert record["positions"] == pytest.approx(data.atomcoords[-1])
    assert record["frequencies"] == pytest.approx(data.vibfreqs)
    assert record["dipole"] == pytest.approx(data.moments[1] / 2.541746, abs=1e-4)
    frontier = data.moenergies[0][data.homos[0] :][:2] / 27.211386
    assert [record["homo"], record["lumo"]] == pytest.approx(frontier, abs=1e-5)
    for scheme in ("mulliken", "lowdin"):
        assert record["charges"][scheme] == pytest.approx(data.atomcharges[scheme])


def test_of_several_optimisations_in_one_log_the_last_counts(log, tmp_path):
    path = log("g16-ru-nhc-loose-then-tight")
    (tmp_path / "ru.toml").write_text(RUTHENIUM)
    study = nhc.parse(path, tmp_path / "study", settings={"species": [tmp_path / "ru.toml"]}, jobs=1)
    assert (study.levels.main, study.levels.geometry) == ("gaussian-olyp-lanl2dz",) * 2
    (conformer,) = study.stored_conformers(study.descriptors.index.item(), "ru")
    assert conformer.energy == pytest.approx(-1401.21693688, abs=1e-9)
    assert "failed" not in set(study.failures["status"])
    assert [record.get("superseded", False) for record in nhc.read(path).records] == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("name", "pattern", "lost", "note"),
    [
        ("orca5-d3-freq", r"(Final Gibbs free energy +\.\.\. +)\S+", "thermochemistry", "no thermochemistry"),
        ("orca5-d3-freq", r"(\n +5: +)4259\.\d+(?= cm)", "frequencies", "no frequencies"),
        ("orca6-cpcm", r"(Total Dipole Moment +: +)\S+", "dipole", "no dipole"),
        ("orca6-cpcm", r"(\n +4 +2\.0000 +)\S+", "homo", "no orbital energies"),
        ("g16-apple", r"(Frequencies -- +)\S+", "frequencies", "no frequencies"),
        ("g16-apple", r"(thermal Free Energies= +)\S+", "thermochemistry", "no thermochemistry"),
        ("g16-apple", r"(\n   XX= +)\S+", "quadrupole", "no quadrupole"),
        ("g09-terse", r"(Mulliken atomic charges:\n.*\n +1 +C +)\S+", "charges", "no mulliken charges"),
    ],
)
def test_a_lost_quantity_gets_a_note_and_costs_no_other(log, edited, name, pattern, lost, note):
    clean, record = only(log(name)), only(edited(name, (pattern, r"\1**********")))
    assert lost in clean and lost not in record and record["notes"][0].startswith(note)
    assert record["energy"] == clean["energy"] and len(record) >= len(clean) - 2
    assert all(clean[key] == value for key, value in record.items() if key not in ("path", "notes"))


@pytest.mark.parametrize("name", ["orca5-d3-freq", "orca6-cpcm", "g16-apple", "g09-ghost-atoms"])
def test_a_log_with_any_line_overflowed_gives_right_values_or_none(log, tmp_path, name):
    clean, lines = only(log(name)), gzip.decompress(log(name).read_bytes()).decode().split("\n")
    numeric = [n for n, line in enumerate(lines) if re.search(r"\d\.\d{3}", line)]

    @settings(max_examples=40)
    @given(st.sampled_from(numeric))
    def check(n):
        spoilt = re.sub(r"-?\d+\.\d{3,}", lambda number: "*" * len(number[0]), lines[n])
        (tmp_path / "job.out").write_text("\n".join([*lines[:n], spoilt, *lines[n + 1 :]]))
        for record in nhc.read(tmp_path / "job.out").records:
            for key in record.keys() & {"energy", "dispersion_energy", "homo", "lumo", "frequencies", "positions"}:
                assert np.allclose(record[key], clean[key], rtol=0, atol=1e-6), lines[n]
            assert record["level"] == clean["level"]
            assert record.keys() >= clean.keys() or "notes" in record or name == "g16-apple"  # which has two steps

    check()


D4 = ("DFTDOPT( +\\.\\.\\. +)4", r"DFTDOPT\g<1>5")


@pytest.mark.parametrize(
    ("name", "changes", "level"),
    [
        ("orca5-d3-gradient", [("D3BJ def2", "D4 def2"), D4], "orca-pbe0-d4-def2-svp"),
        ("orca5-d3-gradient", [("PBE0 RIJCOSX D3BJ", "PBE0-D3")], PBE0),
        ("orca5-d3-gradient", [("! EnGrad PBE0", "! EnGrad # B3LYP # ScanTS PBE0")], PBE0),
        ("orca5-d3-gradient", [("PBE0 RIJCOSX D3BJ", "r2SCAN-3c"), D4], "orca-r2scan-3c-def2-svp"),
        ("g09-terse", [("sto-3g guess", "6-31g* em=gd3bj guess")], "gaussian-b3lyp-d3bj-6-31g(d)"),
        ("g09-terse", [(r"E\(RB3LYP", "E(RO3LYP")], "gaussian-o3lyp-sto-3g"),
        ("g09-terse", [(r"E\(RB3LYP", "E(ROB3LYP")], "gaussian-b3lyp-sto-3g"),
        ("g09-terse", [(r"E\(RB3LYP", "E(RPM6")], "gaussian-pm6"),
    ],
)
def test_a_level_is_named_after_what_was_computed(edited, name, changes, level):
    assert only(edited(name, *changes))["level"] == level


def test_a_composite_methods_corrections_belong_to_its_energy(edited):
    final = r"\nFINAL SINGLE POINT ENERGY +-1.163917451033"
    path = edited(
        "orca5-d3-gradient", (final, "\nSRB correction  -0.100000000\nFINAL SINGLE POINT ENERGY -1.263917451")
    )
    assert only(path)["energy"] == -1.263917451


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("orca5-d3-gradient", (r"contracted to 2s1p", "contracted to 3s1p")),
        ("orca5-d3-gradient", (r"(ScalHFX +\.+ +)0\.25", r"\g<1>0.40")),
        ("orca5-d3-gradient", ("EnGrad PBE0", "EnGrad DefGrid3 PBE0")),
        ("g16-apple", ("74=-13", "74=-13,75=-4")),
    ],
)
def test_two_levels_never_share_a_name(log, edited, name, change):
    records = nhc.read([log(name), edited(name, change)]).records
    assert len({record["level"] for record in records}) == 2


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("orca6-cpcm", ("\nFINAL SINGLE", "\nMP2 TOTAL ENERGY: -74.97 Eh\nFINAL SINGLE"), "correlated"),
        ("orca6-cpcm", (r"(\n  H) (     )", r"\1:\2"), "ghost atoms carry basis functions"),
        ("orca6-cpcm", (r"\*+ORCA TERMINATED(?s:.*)", ""), "cut off"),
        ("g09-terse", ("sto-3g guess", "sto-3g scrf=smd guess"), "it has a solvent"),
        ("g09-terse", (r" SCF Done.*\n", ""), "no SCF energy"),
    ],
)
def test_a_refusal_gives_the_true_cause(edited, name, change, cause):
    records, ((_, given_cause),) = nhc.read(edited(name, change))
    assert (records, cause in given_cause) == ([], True)


def test_a_job_that_was_cut_off_costs_no_earlier_one(edited):
    records, refused = nhc.read(
        edited("orca6-several-jobs", (r"FINAL SINGLE POINT ENERGY +-237.199466497591(?s:.*)", ""))
    )
    assert ([record["energy"] for record in records], len(refused)) == ([-237.199466497155], 1)


def test_a_checkpoint_file_is_refused_for_its_unknown_level(tmp_path):
    (tmp_path / "job.fchk").write_text("SYNTHETIC\nSP        RB3LYP          STO-3G\n")
    assert "give the job's log" in nhc.read(tmp_path / "job.fchk").refused[0][1]


@pytest.mark.parametrize("stated", [[2.0, -3.0, 1.0], [0.0, 0.0, 0.0]])
def test_orcas_quadrupole_is_moved_to_the_centre_of_mass(log, edited, stated):
    """The SYNTHETIC block holds the moments of the real anion's Mulliken charges, about the origin (2, -3, 1)."""
    clean = only(log("orca6-libxc"))
    atoms, charges = Atoms(clean["elements"], clean["positions"]), np.array(clean["charges"]["mulliken"])
    x = atoms.positions / BOHR - [2.0, -3.0, 1.0]

    def row(label, weights):
        return label + "".join(f"{v:14.5f}" for v in ((weights * x.T) @ x)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])

    nuclei = np.where(atoms.numbers == 46, 18, atoms.numbers)  # palladium has an ECP
    rows = [row("NUC", nuclei), row("EL ", charges - nuclei), row("TOT", charges) + " (a.u.)"]
    moments = "Total Dipole Moment    : {:.6f} {:.6f} {:.6f}\n\nQUADRUPOLE MOMENT\n".format(*charges @ x)
    origin = "Position of electric origin ... {:.6f} {:.6f} {:.6f}".format(*stated)
    record = only(
        edited("orca6-libxc", ("Total Dipole Moment.*", moments + "\n".join(rows)), ("Position of electric.*", origin))
    )
    if not any(stated):
        assert "quadrupole" not in record and "not the second moment about the stated origin" in record["notes"][0]
        return
    centred = (atoms.positions - atoms.get_center_of_mass()) / BOHR
    second = (charges * centred.T) @ centred
    assert record["quadrupole"] == pytest.approx(second - np.trace(second) / 3 * np.eye(3), abs=5e-3)


@pytest.mark.parametrize(("name", "options"), [("in.sdf", []), ("in.mol", ["--opt"]), ("in.pdb", ["--opt"])])
def test_xtb_started_from_a_drawing_gives_its_geometry(xtb_program, tmp_path, name, options):
    from rdkit.Chem import rdDetermineBonds

    geometry = built("IMe", "free").geometry
    molecule = Chem.MolFromXYZBlock(xyz_text([(geometry, "")]))
    rdDetermineBonds.DetermineConnectivity(molecule)
    (tmp_path / name).write_text(
        (Chem.MolToPDBBlock if "pdb" in name else Chem.MolToMolBlock)(molecule) + "$$$$\n" * ("sdf" in name)
    )
    with (tmp_path / "xtb.log").open("w") as file:
        subprocess.run([xtb_program, name, *options], cwd=tmp_path, stdout=file, stderr=file, check=True)
    record = only(tmp_path / "xtb.log")
    moved = np.abs(record["positions"] - geometry.positions).max()
    assert record["elements"] == geometry.to_atoms().get_chemical_symbols()
    assert 0.005 < moved < 0.5 if options else moved < 1e-4

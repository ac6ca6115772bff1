"""The parsers on real files, whose printed values are in expected.json."""

import gzip
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import built, command, gfn2_points, scrambled
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.engines.gfn2.engine import GAS

BOHR, KJ = 0.529177210903, 2625.49964
PRINTED = {
    "total_energy_Eh": ("energy", 1e-9),
    "last_scf_energy_Eh": ("energy", 1e-9),
    "dispersion_Eh": ("dispersion_energy", 1e-8),
    "homo_Eh": ("homo", 1e-8),
    "lumo_Eh": ("lumo", 1e-8),
    "homo_from_irrep_table_Eh": ("homo", 2e-5),
    "lumo_from_irrep_table_Eh": ("lumo", 2e-5),
    "charge_e": ("charge", 1e-4),
    "s2": ("spin_squared", 1e-8),
    "dipole_au": ("dipole", 1e-6),
    "dipole_norm_debye": ("dipole_debye", 1e-3),
    "dipole_debye": ("dipole_debye", 1e-3),
    "quadrupole_anisotropy_au": ("quadrupole_anisotropy_printed", 1e-6),
    "zpe_Eh": ("zero_point_energy", 1e-7),
}
CAVITY = {
    "total_energy_oc_Eh": ("corrected_energy", 1),
    "dielectric_Eh": ("dielectric_energy", 1),
    "dielectric_oc_Eh": ("corrected_dielectric_energy", 1),
    "area_bohr2": ("area", BOHR**2),
    "area_A2": ("area", 1),
    "volume_bohr3": ("volume", BOHR**3),
}
PER_ATOM = {
    "shielding_iso_aniso_ppm": ("shieldings",),
    "shielding_iso_ppm": ("shieldings",),
    "shielding_iso_ppm_zero_based": ("shieldings",),
    "npa_charges_e": ("charges", "npa"),
    "loewdin_charges_e": ("charges", "lowdin"),
}
TERMS = {
    "mu_kcal": "chemical_potential",
    "H_int_kcal": "interaction_energy",
    "H_MF_kcal": "misfit_energy",
    "H_HB_kcal": "hbond_energy",
    "H_vdW_kcal": "vdw_energy",
    "Gsolv_kcal": "gsolv",
}


@pytest.fixture(scope="module")
def outputs(shared):
    return shared / "outputs"


@pytest.fixture(scope="module")
def expected(outputs):
    cases = json.loads((outputs / "expected.json").read_text())
    del cases["_about"]
    return cases


def files_of(expected, *programs):
    for case, files in expected.items():
        if case.startswith(programs):
            yield from ((f"{case}/{name}", values) for name, values in files.items() if not name.startswith("_"))


def one(path, ibo=False):
    records, refused = nhc.read(path, ibo=ibo)
    assert (len(records), refused) == (1, [])
    return records[0]


def refusal(path):
    records, refused = nhc.read(path, ibo=False)
    assert not records
    return "; ".join(cause for _, cause in refused)


def copied(outputs, case, tmp_path):
    return shutil.copytree(outputs / case, tmp_path / "job", copy_function=shutil.copyfile)


def edit(path, old, new, count=-1):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, count))


def without_paths(records):
    return [{key: value for key, value in record.items() if key != "path"} for record in records]


def test_every_output_gives_its_printed_values(outputs, expected):
    compared = 0
    for name, values in files_of(expected, "turbomole", "cosmo/", "gaussian", "orca"):
        if "refuse" in values or not ({"programs", "info"} & set(values) or name.startswith(("gaussian", "orca"))):
            continue
        if "pnoccsd" in name or "rdgrad" in name:
            assert "no result" in refusal(outputs / name)
            continue
        records, refused = nhc.read(outputs / name)
        record = records[-1]
        assert not refused, name
        if "qmmm" in name:
            assert not {"dipole", "quadrupole", "quadrupole_anisotropy", "quadrupole_anisotropy_printed"} & set(record)
            values = {key: value for key, value in values.items() if not key.startswith(("dipole", "quadrupole"))}
        pairs = [(record[field], values[key], error) for key, (field, error) in PRINTED.items() if key in values]
        cavity = values.get("cosmo", values)
        pairs += [
            (record["cosmo"][field], unit * cavity[key], 1e-5) for key, (field, unit) in CAVITY.items() if key in cavity
        ]
        for key in PER_ATOM.keys() & values.keys():
            found = record[PER_ATOM[key][0]]
            pairs.append(
                (found[PER_ATOM[key][1]] if PER_ATOM[key][1:] else found, [row[2] for row in values[key]], 1e-6)
            )
        if "quadrupole_debye_A" in values:
            q = values["quadrupole_debye_A"]
            tensor = np.array([[q["".join(sorted(a + b))] for b in "xyz"] for a in "xyz"]) / 1.345034
            pairs.append((record["quadrupole_anisotropy_printed"], np.sqrt(1.5 * np.sum(tensor**2)), 1e-3))
        if "freeh_first_row" in values:
            pairs.append(
                (KJ * record["thermochemistry"]["gibbs_correction"], values["freeh_first_row"]["chem_pot_kJ_mol"], 1e-3)
            )
            pairs.append((KJ * record["zero_point_energy"], values["zpe_kJ_mol"], 1e-3))
        if "wiberg" in values:
            assert record["bond_orders"] == [[b, a, order] for a, b, order in values["wiberg"]]
        if name.startswith("turbomole"):
            assert record.get("version") == values.get("version")
        assert pairs, name
        for found, wanted, error in pairs:
            assert found == pytest.approx(wanted, abs=error), name
        compared += len(pairs)
    assert compared >= 388  # all that the reference data hold, so that none is skipped unnoticed


def test_every_bad_output_is_refused_with_its_cause(outputs, expected):
    bad = [(name, values["refuse"]) for name, values in files_of(expected, "") if "refuse" in values]
    assert len(bad) == 7
    for name, reason in bad:
        cause = next(
            words for words in ("SCF did not converge", "never ran to a result", "Error termination") if words in reason
        )
        assert cause in refusal(outputs / name)
        assert cause in refusal((outputs / name).parent)


def test_a_folder_is_one_record_of_its_last_energy(outputs, expected):
    for case, files in expected.items():
        if "energy" in files:
            record = one(outputs / case)
            assert record["energy"] == pytest.approx(files["energy"]["last_energy_Eh"], abs=1e-8), case
            assert record["optimised"] == ("_optimisation" in files)
            assert len(record["elements"]) == files["coord"]["n_atoms"]
            assert ("shieldings" in record) == ("mpshift.out" in files)
            if "vibspectrum" in files:
                modes, spectrum = record["frequencies"], files["vibspectrum"]
                assert [len(modes), min(modes), max(modes)] == pytest.approx(list(spectrum.values()), abs=0.011)
    gold = one(outputs / "turbomole/cclibdata-au2-ecp-opt-freq")
    assert (gold["homo"], gold["level"]) == (-0.44436965, "bp86-d3bj-def2-qzvpp")
    assert gold["thermochemistry"]["temperature"] == 298.15
    assert one(outputs / "turbomole/tmio-eiger-uhf")["lumo"] == -0.57619174
    from_control = expected["turbomole/zakary-c60-control-nmr"]["control"]["nmr_iso_ppm"]
    assert one(outputs / "turbomole/zakary-c60-control-nmr")["shieldings"] == [row[2] for row in from_control]
    assert one(outputs / "turbomole/tmio-7.6-aoforce")["frequencies"][0] == -113.75
    assert "ground state" in one(outputs / "turbomole/tmio-7.6-b28-irreps")["notes"][0]


def test_cosmotherm_gives_its_printed_values(outputs, expected):
    compared = 0
    for name, values in files_of(expected, "cosmotherm"):
        if not name.endswith(".out"):
            continue
        found = [record["cosmo_rs"] for record in nhc.read(outputs / name).records]
        energy, area = (1 / 4.184, 100) if "sigma-profile" in name else (1, 1)  # that job is in SI units
        for molecule, printed in zip(found, values["compounds"], strict=True):
            assert f"{molecule['parameters']}.ctd" == values["ctd"]
            assert molecule["properties"]["area"] == pytest.approx(area * printed["area_A2"])
            assert molecule["properties"]["dielectric_energy"] == pytest.approx(energy * printed["E_diel_kcal"])
            assert molecule["properties"]["sigma_moment_2"] == printed["sigma_moments_1_6"][1]
            assert molecule["properties"]["hbond_acceptor_moment"] == printed["hb_acc"]
            assert ("gas_energy" in molecule["properties"]) != values["gas_energy_estimated"]
        for job in values["jobs"]:
            for molecule, printed, x in zip(found, job["compounds"], job["x"], strict=True):
                (mixture,) = [m for m in molecule["mixtures"] if (m["temperature"], m["fraction"]) == (job["T_K"], x)]
                assert mixture["terms"] == {TERMS[key]: value for key, value in printed.items() if key in TERMS}
                compared += 1
    assert compared > 25


def test_cosmotherm_tables_alone_and_beside_their_output(outputs, expected):
    headings = {"Area": "area", "Volume": "volume", "sig2": "sigma_moment_2", "Moment_sig6": "sigma_moment_6"}
    headings |= {
        "Hb_don3": "hbond_donor_moment",
        "mu": "chemical_potential",
        "H_HB": "hbond_energy",
        "ln(gamma)": "ln_gamma",
    }
    compared = 0
    for name, values in files_of(expected, "cosmotherm"):
        for row in (row for table in values.get("tables", ()) for row in table["rows"] if "sigma" not in row):
            title = row.get("Compound") or row.get("Molecule") or row["Molecule/Conformer"]
            for path in (outputs / name, (outputs / name).parent):
                (molecule,) = [r["cosmo_rs"] for r in nhc.read(path).records if r["cosmo_rs"]["name"] == title]
                for heading in headings.keys() & row.keys():
                    stated = [molecule["properties"], *(mixture["terms"] for mixture in molecule["mixtures"])]
                    assert pytest.approx(row[heading], abs=1e-4) in [each.get(headings[heading]) for each in stated]
                    compared += 1
    assert compared > 100


def test_crest_ensembles(outputs, expected):
    for name, values in files_of(expected, "crest"):
        if name.endswith(".xyz"):
            records = nhc.read(outputs / name).records
            assert [record["energy"] for record in records] == values["energies_Eh"]
            assert {len(record["elements"]) for record in records} == {values["n_atoms"]}
    records = nhc.read(outputs / "crest/obelix-2.12-rh").records  # not the rotamers and the best as well
    assert [(record["level"], record["charge"]) for record in records] == [("crest-gfn2", 1)] * 5


CUT = [
    "turbomole/cclibdata-au2-ecp-opt-freq/job.last",
    "turbomole/cclibdata-dvb-opt/job.last",
    "turbomole/scine-cosmo-wiberg/ridft.out",
    "turbomole/tmio-7.3-nh3-cosmo/dscf.log",
    "turbomole/tmio-7.6-scf-unconverged/ridft.log",
    "turbomole/cclib-dvb-nmr/mpshift.out",
    "turbomole/cclib-dvb-nmr/dscf.out",
    "turbomole/cclib-dvb-nmr/control",
    "turbomole/cclib-water-cosmo/mos",
    "turbomole/zakary-c60-control-nmr/control",
    "turbomole/cclibdata-au2-ecp-opt-freq/aoforce.out",
    "cosmo/cpcmx-water-xtb/water.cosmo",
    "cosmotherm/cpcmx-gsolv-methane-water/cosmotherm.out",
    "cosmotherm/cpcmx-gsolv-methane-water/ch4_old.cosmo",
    "cosmotherm/eutectic-infinite-dilution/*.tab",
    "gaussian/bogdos-pd-sp/*.log",
    "gaussian/sigman-acid-nbo-nmr/*.log",
    "orca/cclib-6.0-nmr/dvb_nmr.out",
    "crest/chemsmart-3.0-constrained/crest_conformers.xyz",
]


def is_part_of(part, whole):
    if isinstance(part, dict):
        ignored = {"path", "notes", "optimised", "version", "level"}
        return all(key in whole and is_part_of(value, whole[key]) for key, value in part.items() if key not in ignored)
    if isinstance(part, list) and part and isinstance(part[0], dict):
        return all(any(is_part_of(item, other) for other in whole) for item in part)
    if np.array(part).dtype.kind != "f":
        return part == whole
    # A step that is lost can have repeated a number with more digits.
    return np.shape(part) == np.shape(whole) and np.allclose(part, whole, rtol=5e-3, atol=1e-4)


@pytest.mark.parametrize("name", CUT)
def test_an_output_cut_off_anywhere_gives_right_values_or_none(outputs, tmp_path, name):
    case, pattern = name.rsplit("/", 1)
    folder = copied(outputs, case, tmp_path)
    (file,) = folder.glob(pattern)
    ibo, lines = pattern == "mos", file.read_bytes().splitlines(keepends=True)
    # What the rest of the folder gives without this file is right too, unless it is stale.
    whole = nhc.read(folder, ibo=ibo).records + (nhc.read(file).records if pattern == "job.last" else [])
    energies = {record.get("energy") for record in whole} | {None}

    @settings(max_examples=10 if name.startswith(("gaussian", "orca")) else 60, phases=[Phase.generate])
    @given(st.integers(0, len(lines)) | st.integers(max(0, len(lines) - 120), len(lines)), st.integers(0, 40))
    def check(count, characters):
        file.write_bytes(b"".join(lines[:count]) + b"".join(lines[count : count + 1])[: characters * (count % 2)])
        try:
            records = nhc.read(folder, ibo=ibo).records
        except nhc.InputError:
            return
        for record in records:
            assert record.get("energy") in energies
            assert any(is_part_of(record, right) for right in whole)

    check()


@pytest.mark.parametrize(
    "case", ["cclibdata-au2-ecp-opt-freq", "cclibdata-dvb-opt", "cclib-dvb-nmr", "zakary-c60-nmr-b"]
)
def test_line_ends_compression_names_and_scratch_files_do_no_harm(outputs, tmp_path, case):
    folder = copied(outputs, f"turbomole/{case}", tmp_path)
    clean = without_paths(nhc.read(folder).records)
    logs = sorted(path for path in folder.iterdir() if path.suffix in (".out", ".last"))
    texts = [path.read_bytes() for path in logs]
    for path, text in zip(logs, texts[1:] + texts[:1], strict=True):
        path.write_bytes(text)
    for path in list(folder.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n"), 1))
        path.unlink()
    (folder / "twoint1").write_bytes(np.random.default_rng(0).bytes(5000))
    (folder / "notes.txt").write_text("total energy      = -1.0\n")
    assert without_paths(nhc.read(folder).records) == clean


@pytest.mark.parametrize("missing", [("coord",), ("coord", "energy"), ("coord", "energy", "control"), ("energy",)])
def test_a_stale_output_is_never_mixed_in(outputs, tmp_path, missing):
    folder = copied(outputs, "turbomole/cclibdata-dvb-opt", tmp_path)
    for name in missing:
        (folder / name).unlink()
    assert one(folder)["energy"] == -382.30825774497
    (folder / "job.last").unlink()
    if "coord" not in missing or "energy" not in missing:
        assert "earlier geometry" in refusal(folder)


def test_shieldings_of_another_geometry_or_level_are_not_joined(outputs, tmp_path):
    folder = copied(outputs, "turbomole/cclibdata-dvb-opt", tmp_path)
    shutil.copyfile(outputs / "turbomole/cclib-dvb-nmr/mpshift.out", folder / "mpshift.out")
    assert not any("shieldings" in record and "energy" in record for record in nhc.read(folder).records)
    folder = copied(outputs, "turbomole/cclib-dvb-nmr", tmp_path / "second")
    edit(folder / "mpshift.out", "STO-3G", "def2-SVP")
    assert sorted(("energy" in r, "shieldings" in r) for r in nhc.read(folder).records) == [
        (False, True),
        (True, False),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda job: (job / "GEO_OPT_CONVERGED").rename(job / "GEO_OPT_FAILED"), "optimisation failed"),
        (lambda job: (job / "GEO_OPT_CONVERGED").rename(job / "GEO_OPT_RUNNING"), "still running"),
        (lambda job: (job / "GEO_OPT_CONVERGED").rename(job / "not.converged"), "did not converge"),
        (lambda job: edit(job / "control", "$end", "$actual step   ridft\n$end"), "ridft did not finish"),
        (lambda job: (job / "job.last").unlink(), "no SCF output"),
    ],
)
def test_an_unfinished_job_is_refused(outputs, tmp_path, change, cause):
    folder = copied(outputs, "turbomole/atomate2-h2-jobex", tmp_path)
    change(folder)
    assert cause in refusal(folder)


def test_a_lone_cycle_of_an_unconverged_optimisation_is_refused(outputs, tmp_path):
    file = copied(outputs, "turbomole/tmio-7.6-no3-jobex", tmp_path) / "job.last"
    edit(file, "CONVERGENCY CRITERIA FULFILLED", "")
    edit(file, "MAX gradient          yes", "MAX gradient          no ")
    assert "has not converged" in refusal(file)


def test_an_overflowed_field_costs_that_quantity_alone(outputs, tmp_path):
    file = copied(outputs, "turbomole/scine-cosmo-wiberg", tmp_path) / "ridft.out"
    clean = one(file)
    edit(file, "4.204254      -7.332669", "********** ************")  # the total is still there
    assert one(file) == clean
    for field, lost in (
        ("0.35089", "charges"),
        ("0.86939", "bond_orders"),
        ("-5.426587", "quadrupole"),
        ("153.82", "cosmo"),
    ):
        edit(file, field, "*" * 8)
        assert lost not in one(file)
    assert all(clean[key] == value for key, value in one(file).items() if key != "notes")
    edit(file, "-76.26556564656", "*" * 15)
    assert "no converged energy" in refusal(file)


def test_a_missing_shielding_is_missing_and_shifts_no_other(outputs, tmp_path):
    file = copied(outputs, "turbomole/cclib-dvb-nmr", tmp_path) / "mpshift.out"
    clean = one(file)["shieldings"]
    edit(file, "ATOM  c    3      ISOTROPIC", "")
    file.write_text(re.sub(r"(c    5 +ISOTROPIC:) +\S+", r"\1" + "*" * 17, file.read_text()))
    assert one(file)["shieldings"] == [None if n in (2, 4) else value for n, value in enumerate(clean)]
    edit(file, "molecule :   c1", "molecule :   c2h")
    assert one(file)["shieldings"] == pytest.approx(clean, abs=1e-6)


@pytest.mark.parametrize(
    ("title", "rows", "scheme"),
    [
        ("MULLIKEN POPULATION ANALYSIS", None, "mulliken"),
        ("natural population analysis", ["  1 o  -0.70130  1.0", "  2 h  0.35089  1.0", "  3 h  0.35041  1.0"], "npa"),
        ("natural population analysis", ["  1 o  -0.70130  1.0", "  2 h  0.35089  1.0"], None),
        ("natural population analysis", ["  1 o   8.70130  1.0", "  2 h  0.64911  1.0", "  3 h  0.64959  1.0"], None),
        ("PABOON ANALYSIS", None, None),
    ],
)
def test_charge_tables_in_synthetic_layouts_are_checked(outputs, tmp_path, title, rows, scheme):
    file = copied(outputs, "turbomole/scine-cosmo-wiberg", tmp_path) / "ridft.out"
    edit(file, "LOEWDIN POPULATION ANALYSIS", title)
    if rows:
        file.write_text(re.sub(r"     1o     -0\.70130.*\n.*\n.*\n", "\n".join(rows) + "\n", file.read_text()))
    record = one(file)
    assert record.get("charges") == (scheme and {scheme: [-0.7013, 0.35089, 0.35041]})
    assert bool(scheme) != ("notes" in record)


def test_a_shifted_and_turned_job_has_the_same_anisotropy(outputs, tmp_path):
    """The real cation's printout is rewritten by the textbook rule, in which its charge counts too."""
    source = outputs / "turbomole/cclib-dvb-uhf-6.1/dscf.out"
    text, clean = source.read_text(), one(source)
    printed = {name: float(value) for name, value in re.findall(r"\n +([xyz]{1,2}) +\S+ +\S+ +(\S+)(?=\n)", text)}
    turn, shift = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0], np.array([19.0, -7.0, 4.0])
    dipole = turn @ [printed[axis] for axis in "xyz"]
    tensor = turn @ np.array([[printed["".join(sorted(a + b))] for b in "xyz"] for a in "xyz"]) @ turn.T
    tensor += np.outer(dipole, shift) + np.outer(shift, dipole) + np.outer(shift, shift)

    def moved_atom(row):
        return "".join(f"{v:15.8f}" for v in turn @ np.array(row[1].split(), dtype=float) + shift) + row[2]

    def moved_moment(row):
        place = tuple("xyz".index(axis) for axis in row[1])
        return f"\n  {row[1]} 0.0 0.0 {(tensor if place[1:] else dipole + shift)[place]:.6f}"

    text = re.sub(r"(?m)^((?: +-?\d+\.\d{8}){3})( +[ch] )", moved_atom, text)
    text = re.sub(r"\n +([xyz]{1,2}) +\S+ +\S+ +\S+(?=\n)", moved_moment, text)
    (tmp_path / "moved").write_text(re.sub(r"anisotropy=.*", f"anisotropy= {anisotropy(tensor):.6f}", text))
    record = one(tmp_path / "moved")
    assert record["quadrupole_anisotropy_printed"] > 5 * clean["quadrupole_anisotropy_printed"]
    assert record["quadrupole_anisotropy"] == pytest.approx(clean["quadrupole_anisotropy"], abs=1e-4)


@pytest.fixture
def run_xtb(xtb_program, tmp_path):
    def run(geometry, *options):
        (tmp_path / "in.xyz").write_text(xyz_text([(geometry, "")]))
        with (tmp_path / "xtb.log").open("w") as log:
            subprocess.run(
                [xtb_program, "in.xyz", "--norestart", *options], cwd=tmp_path, stdout=log, stderr=log, check=False
            )
        return tmp_path

    return run


def geometry_in(record):
    from ase.data import atomic_numbers

    return Geometry(np.array([atomic_numbers[symbol] for symbol in record["elements"]]), np.array(record["positions"]))


def test_xtb_output_gives_what_tblite_computes_wherever_the_molecule_lies(run_xtb):
    geometry = scrambled(built("IMe", "cis").geometry, 3)
    record, ours = one(run_xtb(geometry)), gfn2_points(geometry).properties(GAS)
    assert (record["level"], record["energy"]) == ("gfn2", pytest.approx(ours.energy, abs=2e-6))
    assert record["quadrupole"] == pytest.approx(ours.quadrupole, abs=0.03)
    assert abs(record["quadrupole_anisotropy_printed"] - record["quadrupole_anisotropy"]) > 20
    assert record["charges"]["mulliken"] == pytest.approx(ours.charges["mulliken"], abs=1e-3)
    assert record["homo"] == pytest.approx(ours.orbitals.energies[ours.orbitals.occupied - 1], abs=1e-4)
    strong = np.array([(a + 1, b + 1, order) for a, b, order in ours.bond_orders if order > 0.1])
    assert record["bond_orders"] == pytest.approx(strong, abs=2e-3)


def test_xtb_failures_and_a_replaced_input(run_xtb):
    geometry = built("IMe", "free").geometry
    assert "optimisation did not converge" in refusal(run_xtb(geometry, "--opt", "--cycles", "1"))
    assert "SCF did not converge" in refusal(run_xtb(geometry, "--iterations", "2"))
    optimised = one(run_xtb(geometry, "--ohess", "--alpb", "thf"))
    assert (optimised["level"], optimised["optimised"], len(optimised["frequencies"])) == ("gfn2-alpb-thf", True, 45)
    folder = run_xtb(geometry)
    (folder / "in.xyz").write_text(xyz_text([(geometry.moved_to(geometry.positions[:, ::-1]), "")]))
    assert "positions" not in one(folder)


@pytest.mark.parametrize(
    "name", ["turbomole/tmio-7.6-acetone-d3/dscf.log", "gaussian/sigman-acid-nbo-nmr/Ac4_conf-2.log"]
)
def test_the_programs_tensors_share_one_convention(outputs, run_xtb, name):
    """Another origin, sign or factor (1.5, 1.345, 2) would be far outside what the methods differ by."""
    from pyscf import dft, gto

    record = nhc.read(outputs / name).records[0]
    geometry, tensor = geometry_in(record), np.array(record["quadrupole"])
    x = (geometry.positions - geometry.centre_of_mass()) / BOHR
    molecule = gto.M(atom=list(zip(record["elements"], x, strict=True)), basis="6-31g", unit="bohr", verbose=0)
    solver = dft.RKS(molecule, xc="b88,p86").density_fit()
    solver.grids.level = 0
    density = solver.run(conv_tol=1e-5).make_rdm1()
    second = (geometry.numbers * x.T) @ x - np.einsum("kij,ij", molecule.intor("int1e_rr"), density).reshape(3, 3)
    by_xtb = np.array(one(run_xtb(geometry.moved_to(geometry.positions + 5)))["quadrupole"])
    for other in (second - np.trace(second) / 3 * np.eye(3), by_xtb):
        sizes = np.linalg.norm(other), np.linalg.norm(tensor)
        assert 0.83 < sizes[0] / sizes[1] < 1.2
        assert np.sum(other * tensor) > 0.94 * sizes[0] * sizes[1]


def test_the_command_prints_json_or_a_table_and_says_what_it_refused(outputs, tmp_path):
    good, bad = outputs / "turbomole/cclib-water-cosmo", outputs / "turbomole/tmio-7.6-scf-unconverged"
    result = command("read", good, bad, "--json")
    assert (result.returncode, [record["energy"] for record in json.loads(result.stdout)]) == (1, [-74.97201909722])
    assert "ridft.log: the SCF did not converge" in result.stderr
    result = command("read", good, "--no-ibo")
    assert (result.returncode, "-74.97201910" in result.stdout, "ibo" in result.stdout) == (0, True, False)
    assert [command("read", path).returncode for path in (tmp_path, tmp_path / "absent")] == [2, 2]

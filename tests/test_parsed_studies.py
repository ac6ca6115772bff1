"""`nhc parse` on trees of SYNTHETIC TURBOMOLE output (see synthetic.py), and on real Gaussian and xtb output."""

import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import synthetic
from helpers import KCAL, built, command
from synthetic import Toy

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.parsers.discovery import find_sources
from nhc_descriptors.parsers.record import Reading, Record
from nhc_descriptors.parsers.sources import read_source
from nhc_descriptors.pipelines.collect.joining import Groups, join
from nhc_descriptors.structures.species import shipped_species

pytestmark = pytest.mark.slow

MAIN, GAS = "tpss-d3-def2-tzvp-cosmo4.81", "tpss-d3-def2-tzvp"


def atoms_of(geometry, stretch=(1, 1, 1)):
    symbols, positions = geometry.to_atoms().get_chemical_symbols(), geometry.positions * stretch / synthetic.BOHR
    return [(symbol.lower(), *x) for symbol, x in zip(symbols, positions.tolist(), strict=True)]


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def write_conformer(folder, atoms):
    """Each job in its own atom order, orientation and place, under a name that says nothing."""
    cosmo = Toy(synthetic.shuffled(atoms, 1), epsilon=4.81)
    write(folder / "a", {"x": Toy(atoms, basis="def2-SVP").job_last()})
    write(folder / "b", {"x": cosmo.ridft(), "y": cosmo.mpshift()})
    write(folder / "c", {"x": Toy(synthetic.shuffled(atoms, 2)).ridft()})


def conformer(ligand, species, n=0):
    return atoms_of(built(ligand, species).geometry, [(1, 1, 1), (1.05, 0.97, 1), (0.96, 1, 1.05)][n])


def files_in(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


def failed(study):
    return study.failures.query("status == 'failed'")


def parse(tree, **options):
    return nhc.parse(tree, tree.parent / "study", jobs=1, **options)


@pytest.fixture
def tree(tmp_path):
    for number, (ligand, species, n) in enumerate(
        [("IMe", "trans", 0), ("IMes", "trans", 0), ("IMes", "trans", 1), ("IMe", "free", 0), ("IMes", "free", 0)]
    ):
        write_conformer(tmp_path / "tree" / f"job{number}", conformer(ligand, species, n))
    return tmp_path / "tree"


def test_jobs_are_joined_by_geometry_and_nothing_is_written_to_the_tree(tree):
    shutil.copytree(tree / "job1", tree / "a copy")
    (tree / "loop").symlink_to(tree)
    write_conformer(tree / "twin", [(a, -x * 1.002, y, z) for a, x, y, z in conformer("IMe", "trans")])
    write(tree / "solvent", {"out": Toy([("o", 0, 0, 0), ("h", 1.8, 0, 0), ("h", -0.5, 1.7, 0)]).ridft()})
    before = files_in(tree)
    study = parse(tree)
    assert files_in(tree) == before
    assert tuple(study.levels.model_dump().values()) == (MAIN, GAS, "tpss-d3-def2-svp")
    assert study.status().to_numpy().tolist() == [["done", 0, 1, 0, 1], ["done", 0, 2, 0, 1]]
    assert "no carbene carbon" in study.failures.query("status == 'rejected'")["cause"].item()
    row, structure = study.descriptors.loc["IMes"], built("IMes", "trans")
    toys = [Toy(conformer("IMes", "trans", n), epsilon=4.81) for n in range(2)]
    gas = [Toy(conformer("IMes", "trans", n)) for n in range(2)]
    nitrogens = [structure.roles["N1"], structure.roles["N3"]]
    axis = structure.geometry.moved_to(np.array([x for _, *x in gas[0].atoms]))
    lone_pair = replace(structure, geometry=axis).core_frame()[2]
    expected = {
        "trans__charge_npa__Pd__max": max(toy.charges[structure.roles["Pd"]] for toy in toys),
        f"trans__charge_npa@{GAS}__C2__mean": np.mean([toy.charges[structure.roles["C2"]] for toy in gas]),
        "trans__shielding__N_min__min": min(toy.shieldings[n] for toy in toys for n in nitrogens),
        "trans__homo__mean": 27.211386 * np.mean([toy.homo for toy in toys]),
        "trans__solvation_energy__mean": KCAL * np.mean([a.energy - b.energy for a, b in zip(toys, gas, strict=True)]),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=2e-5)
    axial = 2.541746 * lone_pair @ [gas[0].moment(n) for n in range(3)]
    found = study.conformers.query("ligand == 'IMes' and species == 'trans'")[f"dipole_axial@{GAS}"]
    assert pytest.approx(axial, abs=1e-4) in found.tolist()
    assert study.columns.loc["trans__distance__Pd-C2__mean", "level"] == "tpss-d3-def2-svp"
    assert study.columns.loc["trans-free__shielding__C2__mean", "level"] == MAIN


def test_a_failed_conformer_is_listed_and_a_rerun_reads_only_what_changed(tree):
    job, good = tree / "job2/b/x", (tree / "job2/b/x").read_text()
    job.write_text(good.replace("criteria satisfied after", "criteria cannot be satisfied within"))
    write(tree / "job3/d", {"x": synthetic.banner("ridft")})
    result = command("parse", tree, "-o", tree.parent / "study", "-j", 1)
    study = nhc.Study.open(tree.parent / "study")
    assert result.returncode == 1
    assert f"main level: {MAIN}" in result.stderr
    assert failed(study)[["ligand", "species"]].to_numpy().tolist() == [["IMe", "free"], ["IMes", "trans"]]
    assert f"{job}: the SCF did not converge" in result.stderr
    assert study.descriptors[["meta__complete", "meta__conformers_trans"]].to_numpy().tolist() == [[False, 1]] * 2
    stored = files_in(study.path / "calculations")
    job.write_text(good)
    shutil.rmtree(tree / "job3/d")
    nhc.parse([], study.path, jobs=1)
    assert study.descriptors["meta__complete"].all()
    new = [
        path
        for path, state in files_in(study.path / "calculations").items()
        if path.is_file() and stored.get(path) != state
    ]
    assert len(new) == 2  # that folder, and that conformer's descriptors
    tree.rename(tree.with_name("moved"))
    with pytest.raises(nhc.InputError, match="it is gone"):
        nhc.parse(tree.with_name("moved"), study.path)
    with pytest.raises(nhc.InputError, match="holds parsed outputs"):
        nhc.run("IMe", study.path)


def test_missing_jobs_leave_gaps_with_their_reasons_and_never_another_level(tree):
    (tree / "job2/b/y").unlink()
    shutil.rmtree(tree / "job3/b")
    write(tree / "job3/b", {"x": Toy(conformer("IMe", "free"), epsilon=4.81, grid="m3").ridft()})
    write(tree / "job4/trial", {"x": Toy(conformer("IMes", "free"), "b-p", dispersion=False).ridft()})
    write_conformer(tree / "job5", conformer("IMes", "trans", 2))
    write(tree / "job5/a", {"GEO_OPT_FAILED": "\n"})
    study = parse(tree)
    causes = "\n".join(failed(study)["cause"])
    for cause in (f"has no shieldings at {MAIN}", f"only at tpss-d3-def2-svp, {GAS}, {MAIN}-grid-3", "GEO_OPT_FAILED"):
        assert cause in causes
    assert "bp86" not in causes
    table = study.descriptors
    assert table["meta__conformers_trans"].tolist() == [1, 2]
    assert table["trans__shielding__C2__max"].isna().tolist() == [False, True]
    assert (
        table["free__homo__mean"].isna().tolist()
        == table["free__homo@bp86-def2-tzvp__mean"].isna().tolist()
        == [True, False]
    )


def test_names_levels_and_ions_are_the_users_to_choose(tree):
    (tree.parent / "names.csv").write_text("Name;SMILES\n=L1;Cn1cc[n+](C)c1.[I-]\nabsent;CCN1[C]N(CC)C=C1\n")
    neutral = Toy(conformer("IMe", "free"))
    cation = neutral.ridft(populations=False).replace("-10.000000      -0.000000", "-9.000000       1.000000")
    cation = cation.replace(f"{neutral.energy:.11f}", f"{neutral.energy + 0.3:.11f}").replace(
        "DFT-D V3", "UHF mode\nDFT-D V3"
    )
    write(tree / "cation", {"x": cation})
    study = parse(tree, ligands=tree.parent / "names.csv", level="TPSS-D3/def2-TZVP")
    assert (study.descriptors.index.tolist(), study.levels.main) == (["=L1", "IMes"], GAS)
    assert study.descriptors.loc["=L1", "free__ionisation_energy__mean"] == pytest.approx(0.3 * 27.211386)
    before = study.descriptors
    with pytest.raises(nhc.InputError, match=f"the levels are .*{MAIN}"):
        parse(tree, level="b3lyp")
    assert study.descriptors.equals(before)
    assert parse(tree, ligands=nhc.Ligand("L2", "CN1[C]N(C)C=C1")).descriptors.index.tolist() == ["L2", "IMes"]


def test_palladium_without_its_ecp_is_refused(tmp_path):
    text = Toy(conformer("IMe", "pdcl2")).ridft()
    write(tmp_path, {"out": text.replace("number of unique ecp types :  1", "number of occupied orbitals : 66")})
    assert "no ECP was used" in nhc.read(tmp_path).refused[0][1]


def test_more_than_99_atoms_and_a_pile_of_loose_outputs(tmp_path):
    atoms = conformer("IPr*", "free")
    write(tmp_path / "tree", {f"{n}.out": Toy(synthetic.shuffled(atoms, n)).ridft() for n in range(25)})
    row = parse(tmp_path / "tree").descriptors.loc["IPr*"]
    assert (len(atoms), row["meta__conformers_free"], row["meta__complete"]) == (127, 1, True)
    assert row["free__charge_npa__C2__mean"] == pytest.approx(
        Toy(atoms).charges[built("IPr*", "free").roles["C2"]], abs=1e-5
    )


def test_a_rigid_turn_about_the_axis_is_another_geometry():
    structure = built("IMe", "pdcl2")
    x = (structure.geometry.positions - structure.position("C2")) @ structure.core_frame().T
    turned = x.copy()
    chlorides = [structure.roles["Cl1"], structure.roles["Cl2"]]
    turned[chlorides] = x[chlorides] @ [
        [math.cos(0.2), math.sin(0.2), 0],
        [-math.sin(0.2), math.cos(0.2), 0],
        [0, 0, 1],
    ]
    groups = Groups()
    first = groups.find(structure.geometry, add=True)
    assert groups.find(structure.geometry.moved_to(x.round(4))) is first
    assert groups.find(structure.geometry.moved_to(turned)) is None


def test_real_cosmotherm_results_find_their_real_cosmo_file_by_its_cavity(shared):
    folders = [shared / "outputs/cosmotherm/cpcmx-gsolv-methane-water", shared / "outputs/cosmo"]
    groups, homeless = join(sum(map(read_source, find_sources(folders)), Reading()))
    (methane,) = [group for group in groups.all if group.cosmo_rs]
    assert (methane.geometry.numbers.tolist(), homeless) == ([6, 1, 1, 1, 1], [])
    (record,) = methane.cosmo_rs
    assert isinstance(record, Record) and record.cosmo_rs.mixtures[0].terms["gsolv"] == 0.91919


def test_a_real_gaussian_log_of_an_nhc_gives_a_row(shared, tmp_path):
    folder = shared / "outputs/gaussian/chemsmart-nhc"
    study, (record,) = nhc.parse(folder, tmp_path / "study", jobs=1), nhc.read(folder).records
    (row,) = study.descriptors.to_dict("records")
    assert row["meta__complete"]
    assert row["free__homo__mean"] == pytest.approx(-0.29814 * 27.211386)
    assert row["free__quadrupole_anisotropy__boltz"] == pytest.approx(record["quadrupole_anisotropy"])


def test_parsing_the_xtb_programs_output_gives_the_table_of_a_run(gfn2_study, xtb_program, tmp_path):
    study = gfn2_study
    structures = {
        f"{s}{n}": a for s in ("cis", "trans", "pdcl2", "free") for n, a in enumerate(study.ensemble("IMe", s))
    }
    for name, atoms in structures.items():
        write(tmp_path / "tree" / name, {})
        atoms.write(tmp_path / "tree" / name / "in.xyz", format="xyz")
        with (tmp_path / "tree" / name / "out").open("w") as log:
            subprocess.run([xtb_program, "in.xyz"], cwd=tmp_path / "tree" / name, stdout=log, stderr=log, check=True)
    parsed, run = parse(tmp_path / "tree").descriptors.loc["IMe"], study.descriptors.loc["IMe"]
    in_gas = {column.replace("@gfn2__", "__"): value for column, value in run.items() if "@gfn2__" in column}
    geometric = study.columns.query("family in ('steric', 'geometric')").index
    expected = {column: value for column, value in (run[geometric].to_dict() | in_gas).items() if column in parsed}
    assert len(expected) > 4500
    assert {"trans__quadrupole_anisotropy__mean", "trans__isomerisation_energy__boltz", "free__homo__max"} <= set(
        expected
    )
    assert parsed[list(expected)].to_dict() == pytest.approx(expected, abs=0.02)


def test_bad_requests_name_their_cause(tree, study, tmp_path):
    write(tmp_path / "dms", {"out": Toy(atoms_of(shipped_species()["dms"].fragment())).ridft()})
    write(tmp_path / "empty", {"structure.xyz": xyz_text([(built("IMe", "free").geometry, "")])})
    for folder, output, cause in (
        (tree, tree, "never written to"),
        (tree, study.path, "holds the results of `nhc run`"),
        (tmp_path / "absent", tmp_path / "one", "no such file or folder"),
        (tmp_path / "dms", tmp_path / "two", "no output of an NHC"),
        (tmp_path / "empty", tmp_path / "three", "no output of an NHC"),
    ):
        with pytest.raises(nhc.InputError, match=cause):
            nhc.parse(folder, output, jobs=1)

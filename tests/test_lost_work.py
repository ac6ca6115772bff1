"""No command loses a user's file, a row or a stored job. Parsed outputs and yields are SYNTHETIC."""

import json
import logging
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import CHEAP, built, copy_with, stored, tables
from synthetic import Toy
from test_parsed_studies import conformer, write
from typer.testing import CliRunner

import nhc_descriptors as nhc
from nhc_descriptors.cli.app import app
from nhc_descriptors.cli.printing import write_table
from nhc_descriptors.core.files import check_not_input
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.own_files import OwnFiles
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.engines.dft.engine import Pyscf, dft_level
from nhc_descriptors.engines.gfn2.engine import Gfn2
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.pipelines.collect.locations import as_stored, output_paths
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.pipelines.resuming import resumed_workflow
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method
from nhc_descriptors.structures.species import shipped_species
from nhc_descriptors.study.manifest import Manifest, OwnEnsemble

pytestmark = pytest.mark.slow

LEVELS = Method.of(load_workflow()).levels
IME, IET = "CN1[C]N(C)C=C1", "CCN1[C]N(CC)C=C1"


@pytest.fixture(autouse=True)
def _notes(caplog):
    caplog.set_level(logging.INFO, "nhc_descriptors")


@pytest.fixture
def folder(cheap, tmp_path):
    """A finished study of IMe and IEt."""
    return shutil.copytree(cheap, tmp_path / "study")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def only_earlier(folder):
    (earlier,) = folder.glob("earlier/*")
    return nhc.Study.open(earlier)


def edit_manifest(folder, change):
    manifest = json.loads((folder / "study.json").read_text())
    change(manifest)
    (folder / "study.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    "name",
    [
        "study/study.json",
        "study/failures.csv",
        "study/ligands/IMe/cis.xyz",
        "study/jobs/nhc_ligands.csv",
        "model/../study/columns.csv",
        "link/study.json",
        "model/model.json",
        "alias.csv",
    ],
)
def test_an_output_replaces_neither_an_input_nor_a_studys_file(tmp_path, name):
    write(tmp_path / "study", dict.fromkeys(["study.json", "failures.csv", "columns.csv"], "old"))
    write(tmp_path / "model", {"model.json": "old", "yields.csv": "old"})
    (tmp_path / "link").symlink_to("study")
    (tmp_path / "alias.csv").symlink_to("model/yields.csv")
    inputs = [tmp_path / "model", tmp_path / "study", str(tmp_path / "model/yields.csv"), "C" * 5000, None]
    before = contents(tmp_path)
    with pytest.raises(nhc.InputError, match="choose another name"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name, *inputs)
    assert contents(tmp_path) == before
    for other in ("study/predictions.csv", "study/predictions.csv", "model/metrics.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / other, *inputs)
        assert (tmp_path / other).read_text() == "a\n1\n"


def test_every_writer_stays_out_of_a_studys_files(folder):
    before = contents(folder)
    for call in (
        lambda: nhc.library(folder / "descriptors.csv"),
        lambda: nhc.build("IMe", folder / "ligands"),
        lambda: nhc.search_conformers("IMe", "cis", folder / "ligands/IMe/cis.xyz"),
        lambda: nhc.write_report(folder, folder / "ligands/report.html"),
        lambda: check_not_input([folder / "study.json"], [nhc.Study(folder)]),
    ):
        with pytest.raises(nhc.InputError, match="belongs to the study"):
            call()
    assert contents(folder) == before


def test_a_command_replaces_only_its_own_unchanged_files(tmp_path):
    path = tmp_path / "a" / "file"
    for text in ("first", "second"):
        OwnFiles(tmp_path, "model").write(path, text)
    copy = shutil.copytree(tmp_path, tmp_path / "copy")
    OwnFiles(copy, "model").write(copy / "a/file", "third")
    assert (path.read_text(), (copy / "a/file").read_text()) == ("second", "third")
    (copy / "a/file").write_text("edited")
    (tmp_path / "link").symlink_to("nowhere")
    for command, place, name in (
        ("report", tmp_path, "a/file"),
        ("model", copy, "a/file"),
        ("model", tmp_path, "link"),
    ):
        with pytest.raises(nhc.InputError, match="not replaced"):
            OwnFiles(place, command).write(place / name, "new")
    assert (path.read_text(), (copy / "a/file").read_text()) == ("second", "edited")


def test_build_leaves_a_users_file_and_writes_the_others(tmp_path):
    write(tmp_path / "IMe", {"cis.xyz": "my DFT geometry"})
    result = nhc.build("IMe", tmp_path, jobs=1)
    assert [(each.species, "not replaced" in each.cause) for each in result.failures] == [("cis", True)]
    assert (tmp_path / "IMe/cis.xyz").read_text() == "my DFT geometry"
    assert [*result.structures["IMe"]] == ["trans", "pdcl2", "free"]
    OwnFiles(tmp_path, "build").check(tmp_path / f"IMe/{name}.xyz" for name in result.structures["IMe"])
    write(tmp_path / "free", {"free.xyz": (tmp_path / "IMe/free.xyz").read_text()})
    with pytest.raises(nhc.InputError, match="replace this input"):
        nhc.build(tmp_path / "free/free.xyz", tmp_path)


def test_a_report_replaces_only_a_report_or_the_file_that_is_named(folder):
    (folder / "report.html").write_text("my notes")
    with pytest.raises(nhc.InputError, match="not replaced"):
        nhc.write_report(folder)
    assert (folder / "report.html").read_text() == "my notes"
    first = nhc.write_report(folder, folder / "report.html").read_text()
    assert "IEt" in first
    assert nhc.write_report(folder, columns="free__dipole__mean").read_text() != first


def test_a_model_leaves_a_folder_with_an_edited_file_as_it_is(tmp_path):
    names = pd.Index([f"L{n}" for n in range(9)], name="ligand")
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), names, ["a", "b", "c"])

    def fit(column):
        nhc.model(x, (60 + 10 * x[column]).rename("yield").to_frame(), tmp_path, permutations=0, folds=2, jobs=1)
        return (tmp_path / "model.json").read_text()

    assert fit("a") != fit("b")
    for name in ("wells.csv", "report.html", "model.json"):
        written = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(written + b"my remark")
        before = contents(tmp_path)
        with pytest.raises(nhc.InputError, match=f"{name}: not replaced"):
            fit("c")
        assert contents(tmp_path) == before
        (tmp_path / name).write_bytes(written)


def test_a_workflow_file_changes_only_the_settings_that_it_names(tmp_path, caplog):
    own = {"seed": 3, "sterics.radii": [4.5], "pyscf.basis": "def2-SVP"}
    manifest = Manifest.of(load_workflow(settings=own), LEVELS, {}, ligands=[], refused=[])
    (tmp_path / "small.toml").write_text("[Search]\neffort = 2\nwindow = 5")
    chosen = resumed_workflow(manifest, tmp_path / "small.toml", {"search": {"window": 7}})
    assert chosen == load_workflow(settings=own | {"search.effort": 2, "search.window": 7})
    assert "seed = 3" in caplog.text and "sterics.radii = [4.5]" in caplog.text
    assert resumed_workflow(manifest, "cluster", None) == load_workflow("cluster", own)
    assert resumed_workflow(manifest, "xtb", None) == load_workflow("xtb")


def test_every_setting_that_a_run_changes_is_named(folder, caplog):
    edit_manifest(folder, lambda manifest: manifest["workflow"]["limits"].update(job_seconds=99))
    (folder / "small.toml").write_text("seed = 0")
    assert nhc.run([], folder, workflow=folder / "small.toml").manifest().workflow.limits.job_seconds == 99
    nhc.run([], folder, workflow=load_workflow(CHEAP))
    assert "settings change: limits.job_seconds from 99.0 to" in caplog.text


def test_a_name_in_another_case_replaces_no_ligand(folder):
    before = tables(folder)
    with pytest.raises(nhc.InputError, match="another structure named IMe"):
        nhc.run(nhc.Ligand("ime", IET), folder)
    assert tables(nhc.run(nhc.Ligand("IME", IME), folder).path) == before
    study = nhc.run([nhc.Ligand("ime", IET), "IEt"], folder)
    assert tables(folder)[:3] == before[:3]
    assert [each.ligand for each in study.problems() if each.status == "failed"] == ["ime"]


def test_a_new_structure_under_an_old_name_is_named_and_the_old_row_is_kept(folder, caplog):
    before = nhc.Study(folder).descriptors
    after = nhc.run(nhc.Ligand("IMe", IET), folder).descriptors
    assert after.loc["IMe", "meta__smiles"] == before.loc["IEt", "meta__smiles"]
    assert "IMe: a new structure replaces" in caplog.text
    assert only_earlier(folder).descriptors.equals(before)
    assert len(only_earlier(folder).ensemble("IMe", "free")[0]) == 15


def test_a_row_that_the_user_drops_stays_in_the_earlier_tables(cheap, tmp_path):
    study = nhc.run([], copy_with(cheap, tmp_path / "study", "IMe"))
    (earlier,) = study.path.glob("earlier/*")
    assert (study.descriptors.index.tolist(), tables(earlier)) == (["IMe"], tables(cheap))


def test_an_ensemble_changes_the_fingerprint_and_keeps_the_earlier_study(folder, tmp_path):
    study, own = nhc.Study(folder), tmp_path / "own.xyz"
    before, other = study.descriptors, (folder / "ligands/IEt/result.json").stat().st_mtime_ns
    own.write_text(xyz_text([(built("IMe", "free").geometry, "")]))
    after = nhc.run([], folder, ensembles=own, jobs=1).descriptors
    assert set(after["meta__fingerprint"]) == {study.manifest().fingerprint} != set(before["meta__fingerprint"])
    assert only_earlier(folder).descriptors.equals(before)
    assert (folder / "ligands/IEt/result.json").stat().st_mtime_ns == other

    (copy,) = folder.glob("ensembles/*")
    copy.write_text("edited")
    with pytest.raises(nhc.InputError, match="ensemble of IMe is missing or changed"):
        nhc.run([], folder)
    assert nhc.run([], folder, ensembles=own).descriptors.equals(after)
    assert "edited" in [path.read_text() for path in folder.glob("earlier/*/ensembles/*")]
    edit_manifest(folder, lambda manifest: manifest.pop("ensembles"))
    assert nhc.run([], folder).descriptors.equals(before)


def test_each_set_of_ensembles_has_its_own_fingerprint():
    def fingerprint(*files):
        own = [OwnEnsemble(smiles=IME, species="cis", file=file, dropped=()) for file in files]
        return Manifest.of(
            load_workflow(), LEVELS, {}, ligands=[nhc.Ligand("L", IME)], refused=[], ensembles=own
        ).fingerprint

    assert len({fingerprint(), fingerprint("a"), fingerprint("b"), fingerprint("a", "b"), fingerprint("b", "a")}) == 4


def test_conformer_files_are_restored_from_the_stored_jobs_and_an_edited_one_is_kept(folder):
    before, jobs = contents(folder / "ligands"), stored(folder)
    (folder / "ligands/IMe/cis.xyz").unlink()
    (folder / "ligands/IEt/free.xyz").write_text("my own geometry")
    with pytest.raises(nhc.InputError, match="run the study again to restore it"):
        nhc.Study(folder).ensemble("IMe", "cis")
    nhc.run([], folder)
    assert (contents(folder / "ligands"), stored(folder)) == (before, jobs)
    assert list(contents(folder / "earlier").values()) == [b"my own geometry"]


@pytest.mark.parametrize("damage", [b"", b'{"format_version": 2, "workfl', b"[]", b"\xff\x00", None])
def test_a_damaged_manifest_is_restored(folder, damage):
    before, jobs = (folder / "study.json").read_bytes(), stored(folder)
    (folder / "study.json").unlink()
    if damage is not None:
        (folder / "study.json").write_bytes(damage)
    with pytest.raises(nhc.InputError, match=r"`nhc run -o .*` restores it"):
        nhc.Study.open(folder)
    nhc.run([], folder)
    assert ((folder / "study.json").read_bytes(), stored(folder)) == (before, jobs)
    assert list(contents(folder / "earlier").values()) == [damage] * (damage is not None)


def test_without_a_spare_manifest_the_ligands_lead_back_to_the_stored_jobs(folder):
    before, jobs = tables(folder), stored(folder)
    (folder / ".study.json").unlink()
    (folder / "study.json").write_text("{")
    with pytest.raises(nhc.InputError, match="repeat the command that made the study"):
        nhc.run([], folder)
    nhc.run(folder / "descriptors.csv", folder, workflow=CHEAP)
    assert (tables(folder), stored(folder)) == (before, jobs)


def test_someone_elses_study_json_is_left_alone(tmp_path):
    (tmp_path / "study.json").write_text('{"title": "my thesis"}')
    before = contents(tmp_path)
    with pytest.raises(nhc.InputError, match="damaged"):
        nhc.run("IMe", tmp_path)
    assert contents(tmp_path) == before


@pytest.fixture(scope="module")
def parsed_project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for ligand, species in (("IMe", "free"), ("IMe", "pdcl2"), ("SIMe", "free"), ("SIMe", "pdcl2")):
        write(project / "outputs" / ligand / species, {"out": Toy(conformer(ligand, species)).ridft()})
    nhc.parse(project / "outputs", project / "study", workflow="paper", jobs=1)
    return project


def test_a_run_leaves_a_study_that_was_parsed_with_the_papers_workflow(parsed_project):
    before = contents(parsed_project)
    for ligands in ([], "IMe"):
        with pytest.raises(nhc.InputError, match="holds parsed outputs"):
            nhc.run(ligands, parsed_project / "study", settings={"search.program": "builtin"})
    assert contents(parsed_project) == before


def test_a_copied_project_reads_its_own_outputs_and_loses_no_row_in_silence(parsed_project, tmp_path, caplog):
    project = shutil.copytree(parsed_project, tmp_path / "copy")
    study, before = nhc.Study(project / "study"), nhc.Study(parsed_project / "study").descriptors
    (project / "outputs/SIMe").rename(tmp_path / "SIMe")
    for _ in range(2):
        result = CliRunner().invoke(app, ["parse", "-o", str(study.path), "-j", "1"])
        assert (result.exit_code, "failed: SIMe, output: the outputs" in result.stderr) == (1, True)
    assert study.status()["state"].to_dict() == {"IMe": "done", "SIMe": "failed"}
    earlier = only_earlier(study.path)
    assert earlier.descriptors.equals(before) and len(earlier.ensemble("SIMe", "free")[0]) == 17

    edit_manifest(study.path, lambda manifest: manifest["ligands"].pop())
    nhc.parse([], study.path, ligands=nhc.Ligand("renamed", IME), jobs=1)
    assert study.status()["state"].to_dict() == {"renamed": "done"}

    shutil.rmtree(project / "outputs/IMe/pdcl2")
    before = study.descriptors
    study.manifest_path.write_text("")
    nhc.parse([], study.path, jobs=1)
    assert "renamed, pdcl2: now has 0 conformers, where the study had 1" in caplog.text
    copies = [nhc.Study(path.parent) for path in study.path.glob("earlier/*/descriptors.csv")]
    assert any(copy.descriptors.equals(before) and copy.ensemble("renamed", "pdcl2") for copy in copies)


@pytest.mark.parametrize("outputs", ["outputs", "."])
@pytest.mark.parametrize(
    ("action", "what", "reads"),
    [
        (shutil.copytree, ".", "new"),
        (shutil.move, ".", "new"),
        (shutil.copytree, "study", "old"),
        (shutil.move, "study", "old"),
    ],
)
def test_a_study_finds_its_outputs_after_a_copy_or_a_move(parsed_project, tmp_path, outputs, action, what, reads):
    write(tmp_path / "old/outputs", {"out": ""})
    write(tmp_path / "old/study", {"study.json": ""})
    (tmp_path / "link").symlink_to("old")
    study, parsed = nhc.Study(tmp_path / "link/study"), nhc.Study(parsed_project / "study").manifest().parsed
    (path,) = output_paths(study, parsed.model_copy(update={"folders": []}), [tmp_path / "link" / outputs])
    parsed = parsed.model_copy(update={"folders": [as_stored(path, study)], "location": str(study.path.resolve())})
    (tmp_path / "new" / what).parent.mkdir(exist_ok=True)
    action(tmp_path / "old" / what, tmp_path / "new" / what)
    assert output_paths(nhc.Study(tmp_path / "new/study"), parsed, []) == [tmp_path / reads / outputs]


def test_a_copy_of_a_study_that_holds_whole_paths_asks_which_folder_to_read(parsed_project, tmp_path):
    original, study = parsed_project / "outputs", nhc.Study(tmp_path / "study")
    parsed = nhc.Study(parsed_project / "study").manifest().parsed
    parsed = parsed.model_copy(update={"folders": [str(original)], "location": None})
    assert output_paths(study, parsed, []) == [original]
    (tmp_path / "outputs").mkdir()
    with pytest.raises(nhc.InputError, match="may be a copy"):
        output_paths(study, parsed, [])
    for chosen in (original, tmp_path / "outputs"):
        assert output_paths(study, parsed, [chosen]) == [chosen]


def test_an_estimate_goes_on_past_a_refused_ligand():
    result = CliRunner().invoke(app, ["estimate", "IMe", "c1ccccc1", "IPr"])
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["ligand", "IMe", "IPr", "all"]
    assert (result.exit_code, "failed: c1ccccc1, input: no carbene site" in result.stderr) == (1, True)
    with pytest.raises(nhc.InputError, match="no carbene site"):
        nhc.estimate("c1ccccc1")


def test_a_new_version_of_a_program_repeats_only_the_jobs_that_run_it(tmp_path):
    dms, versions = (
        Molecule.of(shipped_species()["dms"].fragment()),
        {"pyscf": "2.15", "rdkit": "2026.9", "tblite": "0.8"},
    )
    calls = [(jobs.calculate, engine, dms, ()) for engine in (Pyscf(dft_level("bp86", "def2-SVP")), Gfn2())]

    def newly_stored(**changed):
        before, workers = stored(tmp_path), Workers(1, 600)
        store = Store(tmp_path / "calculations", workers, versions | changed)

        async def both():
            return [await store.result(*call) for call in calls]

        workers.drive(both())
        return [
            json.loads(path.read_text())[0][0]["level"]["method"] for path in stored(tmp_path).keys() - before.keys()
        ]

    assert len(newly_stored()) == 2
    assert newly_stored(rdkit="2027.3") == []
    assert newly_stored(tblite="0.9") == ["gfn2"]


@pytest.mark.parametrize("name", ["run.sh", "conformers.txt", "nhc_ligands.csv", "IMe/free-*/steps"])
def test_prepare_keeps_a_file_that_the_user_has_edited(cheap, tmp_path, name):
    source = copy_with(cheap, tmp_path / "study", "IMe")
    folder = nhc.prepare(source, jobs=1).script.parent
    (path,) = folder.glob(name)
    path.write_text(edited := path.read_text() + "# mine\n")
    with pytest.raises(nhc.InputError, match="not replaced"):
        nhc.prepare(source, jobs=1)
    assert path.read_text() == edited
    (folder / ".nhc-written").unlink()  # as version 0.3.0 left the folder
    nhc.prepare(source, jobs=1)
    assert [each.read_text() for each in folder.rglob("*.earlier")] == [edited] != [path.read_text()]

"""A study's report in a real browser, and its plots."""

import base64
import shutil
from pathlib import Path

import morfeus
import numpy as np
import pytest
from helpers import built, command
from rdkit import Chem

import nhc_descriptors as nhc
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.ligands.from_geometry import carbene_from_geometry
from nhc_descriptors.report.views import poses
from nhc_descriptors.sterics.conventions import SAMBVCA
from nhc_descriptors.structures.species import shipped_species

ODD = ["</script><script>document.title=1</script>", "=1+1", "../x", "a b;c", "NA", "{{ 7 }} 配体"]


def test_exploring_the_library(page, tmp_path):
    assert command("report", "--column", "free__gap__mean", cwd=tmp_path).returncode == 0
    page.goto((tmp_path / "library.html").as_uri())
    library, rows = nhc.library(), page.locator("#table tbody tr:visible")
    table = library.descriptors
    assert rows.count() == page.locator("#space circle").count() == len(table)
    page.click("#table th:has-text('Buried volume at C2') button")
    assert rows.first.locator("td").first.inner_text() == table["free__vbur_4.0__C2__mean"].idxmin()
    page.fill("#search", "bian DIPP")
    assert rows.count() == 1
    rows.first.click()
    assert page.inner_text("#name") == "BIAN-IPr"
    assert rows.first.locator("td").last.inner_text() == f"{table.loc['BIAN-IPr', 'free__gap__mean']:.2f}"
    page.click("#species button:text-is('cis')")
    energies = 627.5095 * library.conformers.query("ligand == 'BIAN-IPr' and species == 'cis'")["energy"]
    shown = [float(text) for text in page.locator("#energies button").all_inner_texts()]
    assert shown == pytest.approx((energies - energies.min()).tolist(), abs=0.006)
    pictures = []
    for action in (lambda: None, lambda: page.click("#energies button >> nth=1"), lambda: page.check("#hydrogens"),
                   lambda: page.press("#view", "ArrowLeft")):  # fmt: skip
        action()
        pictures.append(page.evaluate("document.getElementById('view').toDataURL()"))
    assert len(set(pictures)) == 4
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5


def test_users_names_and_failures_stay_text(page, reference, tmp_path):
    folder = shutil.copytree(reference, tmp_path / "study")
    study = nhc.run([*(nhc.Ligand(name, "CN1[C]N(C)C=C1") for name in ODD), "<b>nonsense</b>"], folder, jobs=1)
    page.goto(nhc.write_report(study).as_uri())
    names = page.locator("#table tbody td:first-child")
    assert names.all_inner_texts() == ["IMe", "IEt", *ODD]
    names.nth(2).click()
    assert (page.title(), page.inner_text("#name")) == ("study", ODD[0])
    assert "<b>nonsense</b>" in page.inner_text("details[open]")


def test_a_study_of_two_ligands_has_a_report_too(page, reference, tmp_path):
    page.goto(nhc.write_report(reference, tmp_path / "two.html").as_uri())
    assert page.locator("#space circle").count() == 2


def test_the_viewer_keeps_the_hand_of_a_chiral_ligand(page, tmp_path):
    """The molecule is rebuilt from the canvas alone: where each ball is painted, and in which order."""
    ligand, mirror_image = "C[C@H](F)N1[C]N(C)C=C1", "C[C@@H](F)N1[C]N(C)C=C1"
    (pose,) = poses([Conformer(built(ligand, "free").geometry, -1.0)], shipped_species()["free"])
    numbers = pose.structure.geometry.numbers.tolist()
    positions = base64.b64encode(np.rint(100 * pose.positions).astype("<i2").tobytes()).decode()
    # Each atom is given an element of its own, whose radius tells its ball from the others.
    species = {
        "graphs": [{"numbers": list(range(len(numbers))), "bonds": []}],
        "elements": [["#888", n] for n in range(len(numbers))],
        "conformers": [{"graph": 0, "positions": positions}],
    }
    script = (Path(__file__).parents[1] / "templates/report/molecule.js").read_text()
    (tmp_path / "view.html").write_text(f'<link rel="icon" href="data:,"><canvas></canvas><script>{script}</script>')
    page.goto((tmp_path / "view.html").as_uri())
    for turn in ([0, 0], [1.3, -0.8]):
        balls = page.evaluate(
            """([species, turn]) => {
                const view = new MoleculeView(document.querySelector("canvas")), balls = [];
                view.canvas.getContext("2d").arc = (x, y, size) => balls.push([x, y, size]);
                view.hydrogens = true;
                view.turn(...turn);
                view.show(species, species.conformers[0]);
                return balls;
            }""",
            [species, turn],
        )
        painted = np.argsort(np.array(balls)[:, 2])
        screen = np.array(balls)[painted, :2] * [1, -1]  # right and up
        right, up = np.linalg.lstsq(np.c_[pose.positions, np.ones(len(numbers))], screen)[0][:3].T
        depths = pose.positions @ np.cross(right, up) / np.linalg.norm(right)
        towards = np.sign(np.corrcoef(depths, painted)[0, 1]) * depths  # later balls are nearer
        seen = Geometry(np.array(numbers), np.c_[screen, towards] / np.linalg.norm(right))
        assert carbene_from_geometry(seen) == Chem.CanonSmiles(ligand) != Chem.CanonSmiles(mirror_image)


def test_a_steric_map_is_the_top_of_morfeus_buried_points():
    (pose, *_) = poses(nhc.library().stored_conformers("IPr", "trans"), shipped_species()["trans"])
    atoms = pose.structure.ligand_atoms
    numbers, x = pose.structure.geometry.numbers[atoms], pose.positions[atoms]
    radii = np.r_[1.0, SAMBVCA.radii(numbers) + 1e-6]
    buried = morfeus.BuriedVolume([46, *numbers], np.vstack([[0, 0, 0], x]), 1, radii=radii)._buried_points
    heights = pose.heights(71)
    for across, up in [(0, 0), (1.5, 1.5), (-1.5, 1.5), (2, -0.5), (-2, -1)]:
        column = buried[np.hypot(buried[:, 0] - across, buried[:, 1] - up) < 0.075, 2]
        assert heights[round(10 * up) + 35, round(10 * across) + 35] == pytest.approx(column.max(), abs=0.25)


def test_the_plots_are_python_calls(study):
    assert len(nhc.plot_ligand_space(study).axes[0].collections[0].get_offsets()) == 5
    assert nhc.plot_steric_map("library", "IPr", "cis", 2).axes[0].get_title() == "IPr, cis 2"
    lines = nhc.plot_conformer_energies(study, "IiPr").axes[0].collections
    assert [len(each.get_segments()) for each in lines] == study.status().loc["IiPr"].tolist()[1:]
    assert "<svg" in nhc.draw_ligand("IPr")
    with pytest.raises(nhc.InputError, match="no conformers"):
        nhc.plot_steric_map(study, "IPr")

"""ASE calculators as the engine that optimises and ranks."""

import json

import numpy as np
import pytest
from helpers import KCAL, command
from tblite.ase import TBLite

import nhc_descriptors as nhc

pytestmark = pytest.mark.slow

FREE = {"paper_species": "free"}


def shifted(offset, stiffness=1.0):
    """Return a function that makes GFN1-xTB with another zero of energy, as a machine-learned potential has."""

    def potential():
        class Shifted(TBLite):
            def calculate(self, *arguments, **options):
                super().calculate(*arguments, **options)
                self.results["energy"] = stiffness * self.results["energy"] + offset
                self.results["forces"] = stiffness * self.results["forces"]

        return Shifted(method="GFN1-xTB", verbosity=0)

    return potential


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return nhc.run("IEt", tmp_path_factory.mktemp("plain"), settings=FREE | {"conformers.level": "gfn1"}, jobs=1)


def assert_same_minima(study, plain):
    ours, theirs = (each.conformers for each in (study, plain))
    assert len(ours) == len(theirs) > 1
    assert KCAL * np.diff(ours["energy"]) == pytest.approx(KCAL * np.diff(theirs["energy"]), abs=0.02)
    assert ours["angle__N-C2-N"].tolist() == pytest.approx(theirs["angle__N-C2-N"].tolist(), abs=0.1)


def test_a_calculator_from_python_may_have_any_zero_of_energy(plain, tmp_path):
    study = nhc.run("IEt", tmp_path, settings=FREE, calculator=shifted(5000.0), jobs=1)
    assert study.conformers["energy"].min() > 100 and len(study.ensemble("IEt", "free")) > 1
    assert_same_minima(study, plain)
    assert study.levels.geometry == study.columns.loc["free__angle__N-C2-N__boltz", "level"] == "ase-potential"
    assert "IEt" in nhc.write_report(study).read_text()

    before = study.descriptors["meta__fingerprint"].item()
    other = nhc.run([], tmp_path, calculator=shifted(5000.0, stiffness=2.0), jobs=1)  # one name, other weights
    assert other.descriptors["meta__fingerprint"].item() != before
    assert np.diff(other.conformers["energy"])[0] == pytest.approx(2 * np.diff(plain.conformers["energy"])[0], rel=0.2)


def test_a_workflow_names_a_calculator_whose_code_a_study_never_runs_by_itself(plain, tmp_path):
    result = command("run", "IEt", "-w", "calculator", "--set", "paper_species=free", "-o", tmp_path, "-j", 1)
    assert result.returncode == 0, result.stderr
    study = nhc.Study.open(tmp_path)
    assert_same_minima(study, plain)
    manifest = json.loads(study.manifest_path.read_text())
    assert manifest["workflow"]["calculator"] == {"name": "tblite-gfn1", "source": "", "options": {}}
    manifest["workflow"]["calculator"] |= {"source": "os:mkdir", "options": {"path": str(tmp_path / "made")}}
    study.manifest_path.write_text(json.dumps(manifest))
    with pytest.raises(nhc.InputError, match="a study stores no code"):
        nhc.run([], tmp_path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"calculator": dict}, "gives no energy and forces"),
        ({"settings": {"calculator.name": "x", "calculator.source": "no_such_module:Thing"}}, "No module named"),
        ({"settings": {"conformers.level": "mace"}}, "choose from gfn1-corrected, gfn1, gfn2"),
    ],
)
def test_a_bad_calculator_is_refused_before_any_work(tmp_path, options, cause):
    with pytest.raises(nhc.InputError, match=cause):
        nhc.run("IMe", tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()

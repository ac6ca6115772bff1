"""A model needs only its own columns to agree. Yields are SYNTHETIC."""

from pathlib import Path

import pytest

import nhc_descriptors as nhc
from nhc_descriptors.core.column import Column
from nhc_descriptors.modelling.comparing import differing_columns
from nhc_descriptors.settings.fingerprints import computed_fingerprint
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method

AU_CL = Path(__file__).parents[1] / "examples" / "species" / "au_cl.toml"
VOLUME, HOMO, GAS = "trans__vbur_4.0__C2__mean", "trans__homo__mean", "trans__homo@gfn2__mean"
FREE, BINDING = "free__vbur_4.0__C2__mean", "trans__nhc_loss_energy__mean"
ALL = [VOLUME, HOMO, GAS, FREE, BINDING]


def fingerprint(settings):
    workflow = load_workflow(settings=settings)
    return str(computed_fingerprint(workflow, {}, Method.of(workflow).levels))


@pytest.mark.parametrize(
    ("settings", "differing"),
    [
        ({"sterics.radii": [4.0, 6.0]}, []),
        ({"properties.solvents": ["water"], "cpcmx.solvents": ["thf"], "seed": 2}, []),
        ({"species": AU_CL}, []),
        ({"properties.dielectric": 30}, [HOMO, BINDING]),
        ({"paper_species": ["trans", "pdcl2", "free"]}, [FREE, BINDING]),  # the free carbene no longer starts from cis
        ({"conformers.temperature": 350}, ALL),
        ({"conformers.level": "gfn2"}, ALL),
        ({"search.effort": 2}, ALL),
        ({"pyscf.basis": "def2-SVP"}, ALL),
    ],
)
def test_a_setting_changes_the_keys_of_the_columns_that_depend_on_it(settings, differing):
    assert fingerprint(settings) != fingerprint({})
    assert differing_columns(ALL, fingerprint(settings), fingerprint({})) == differing


def test_a_species_of_one_name_with_another_template_is_another_species(tmp_path):
    (tmp_path / "au_cl.toml").write_text(AU_CL.read_text().replace('element = "Cl"', 'element = "Br"'))
    columns = [VOLUME, "au_cl__homo__mean", "free-au_cl__vbur_4.0__C2__mean"]
    pair = (fingerprint({"species": path}) for path in (AU_CL, tmp_path / "au_cl.toml"))
    assert differing_columns(columns, *pair) == columns[1:]


def test_a_table_of_an_earlier_release_agrees_only_with_its_own_kind():
    assert differing_columns(ALL, "0123456789ab", fingerprint({})) == ALL
    assert differing_columns(ALL, "0123456789ab", "0123456789ac") == ALL


def test_a_model_takes_a_table_with_one_more_radius_and_refuses_another_continuum(tmp_path):
    known = nhc.library().descriptors[::4]
    yields = (known[FREE] + 5 * known[HOMO]).rename("response").to_frame()
    model = nhc.model(known, yields, columns=[FREE, HOMO], permutations=0).model
    settings = {"search.program": "library", "sterics.radii": [4.0, 6.0]}
    nhc.run("IMe", tmp_path / "study", settings=settings, jobs=1).descriptors.to_csv(tmp_path / "alone.csv")
    expected = nhc.predict(model, nhc.library().descriptors.loc[["IMe"]])["prediction"].item()
    assert nhc.predict(model, tmp_path / "alone.csv")["prediction"].item() == pytest.approx(expected, abs=0.01)
    other = nhc.run([], tmp_path / "study", settings={"properties.dielectric": 1}, jobs=1)
    with pytest.raises(nhc.InputError, match=f"so '{HOMO}' would not compare"):
        nhc.predict(model, other)


def test_every_name_of_the_library_is_read_and_written_back():
    columns = nhc.library().columns
    names = columns.index[columns["family"] != "meta"].tolist()
    assert [Column.named(name).name for name in names] == names
    assert not any(map(Column.named, columns.index.difference(names)))

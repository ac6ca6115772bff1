import csv

import ase.io
import morfeus
import numpy as np
import pytest
from ase import Atoms
from dbstep import Dbstep
from helpers import built
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import nhc_descriptors as nhc
from nhc_descriptors.sterics.buried_volume import buried_octants
from nhc_descriptors.sterics.cone_angle import cone_angle
from nhc_descriptors.sterics.conventions import BONDI
from nhc_descriptors.sterics.sterimol import sterimol


def vbur(structure, centre, **options):
    (record,) = nhc.measure_sterics(structure, centre, **options)
    return record["vbur"]


def test_published_sambvca_volumes(shared):
    folder = shared / "sterics" / "sambvca"
    errors = [
        vbur(
            folder / "xyz" / f"{row['idx']}.xyz",
            1,
            convention="sambvca",
            exclude=[*map(int, row["excluded_atoms"].split())],
        )
        - float(row["buried_volume"])
        for row in csv.DictReader((folder / "reference.csv").open())
    ]
    assert len(errors) == 18
    assert np.abs(errors).max() < 0.35
    assert np.abs(errors).mean() < 0.1


def test_published_dbstep_volumes(shared):
    folder = shared / "sterics" / "gusev"
    rows = list(csv.DictReader((folder / "values.csv").open()))
    assert len(rows) == 22
    for row in rows:
        found = vbur(folder / "xyz" / f"{row['ligand']}.xyz", 1, exclude=range(1, 8), atom_radii={"H": 1.2})
        assert found == pytest.approx(float(row["v_bur_3.5"]), abs=0.15)


@given(st.floats(0.5, 2.5), st.floats(0.0, 6.5), st.integers(0, 999))
def test_one_atom_buries_the_lens_that_geometry_gives(r, d, seed):
    big = 3.5
    if d <= big - r:
        lens = 4 / 3 * r**3
    else:
        lens = max(big + r - d, 0) ** 2 * (d * d + 2 * d * (r + big) - 3 * (big - r) ** 2) / (12 * d)
    frame = Rotation.random(rng=seed).as_matrix()
    found = buried_octants(np.array([[0, 0, d]]), np.array([r]), [big], frame).mean()
    assert found == pytest.approx(100 * lens / (4 / 3 * big**3), abs=0.03)


@pytest.mark.parametrize(("ligand", "species"), [("IPr", "trans"), ("IAd", "cis"), ("IMe", "pdcl2")])
def test_buried_volume_is_converged_on_every_atom(ligand, species):
    geometry = built(ligand, species).geometry
    radii = np.array([BONDI[symbol] for symbol in geometry.to_atoms().symbols])
    for centre in geometry.positions[geometry.numbers > 1]:
        coarse, fine = (
            buried_octants(geometry.positions - centre, radii, [3.0, 4.0, 5.0], **rays).mean(axis=1)
            for rays in ({}, {"rays_per_octant": 17711})
        )
        assert coarse == pytest.approx(fine, abs=0.05)


@pytest.mark.parametrize("role", ["C2", "Pd", "S"])
def test_agrees_with_dbstep(tmp_path, role):
    structure = built("IMes", "cis")
    path = tmp_path / "complex.xyz"
    structure.geometry.to_atoms().write(path, format="xyz")
    centre, axis = structure.roles[role] + 1, structure.roles["N1" if role == "Pd" else "Pd"] + 1
    options = {"atom1": centre, "nometals": True, "quiet": True, "commandline": True}
    (ours,) = nhc.measure_sterics(path, centre, radius=4.0, axis=axis)
    assert ours["vbur"] == pytest.approx(Dbstep.dbstep(str(path), volume=True, r=4.0, **options).bur_vol, abs=0.1)
    theirs = Dbstep.dbstep(str(path), sterimol=True, atom2=axis, measure="grid", grid=0.1, **options)
    for mine, voxels in (("sterimol_L", theirs.L), ("sterimol_B1", theirs.Bmin), ("sterimol_B5", theirs.Bmax)):
        assert -0.02 < ours[mine] - voxels < 0.12  # voxels fall short by up to their spacing


def test_agrees_with_morfeus():
    structure = built("IPr", "cis")
    atoms, pd, c2 = structure.geometry.to_atoms(), structure.roles["Pd"] + 1, structure.roles["C2"] + 1
    theirs = morfeus.BuriedVolume(atoms.numbers, atoms.positions, pd).fraction_buried_volume
    assert vbur(atoms, pd, convention="sambvca") == pytest.approx(100 * theirs, abs=0.1)
    (ours,) = nhc.measure_sterics(atoms, pd, axis=c2)
    theirs = morfeus.Sterimol(atoms.numbers, atoms.positions, pd, c2, radii=[BONDI[s] for s in atoms.symbols])
    assert [ours["sterimol_L"], ours["sterimol_B1"], ours["sterimol_B5"]] == pytest.approx(
        [theirs.L_value_uncorrected, theirs.B_1_value, theirs.B_5_value], abs=0.005
    )


def test_b1_of_chcl2_in_any_orientation():
    """A scan of 100,000 directions is the oracle."""
    offsets = np.array([[0, 0, 1.5], [1.03, 0, 1.86], [-0.83, 1.45, 2.09], [-0.83, -1.45, 2.09]])
    radii = np.array([1.7, 1.09, 1.75, 1.75])
    turns = np.linspace(0, 2 * np.pi, 100_000)
    expected = (offsets[:, :2] @ [np.cos(turns), np.sin(turns)] + radii[:, None]).max(axis=0).min()
    for turn in Rotation.random(100, rng=1):
        assert pytest.approx(expected, abs=1e-4) == sterimol(turn.apply(offsets), radii, turn.apply([0, 0, 1.0])).B1


def spheres(seed):
    """Odd seeds lie on a lattice, which is full of ties and of spheres in line."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 40)
    places = rng.integers(-1, 2, (count, 3)) * 3.0 if seed % 2 else rng.normal(scale=3, size=(count, 3))
    places = np.vstack([[0, 0, 3], places[np.linalg.norm(places, axis=1) > 2.1]])
    return places, rng.choice([1.0, 1.5, 2.0], len(places))


@given(st.integers(0, 10**6))
def test_b1_is_that_of_a_fine_scan(seed):
    offsets, radii = spheres(seed)
    turns = np.linspace(0, 2 * np.pi, 100_000)
    scanned = (offsets[:, :2] @ [np.cos(turns), np.sin(turns)] + radii[:, None]).max(axis=0).min()
    assert -1e-9 < scanned - sterimol(offsets, radii, np.array([0, 0, -2.0])).B1 < 5e-4


@given(st.integers(0, 10**6))
def test_the_cone_angle_is_that_of_a_fine_scan(seed):
    offsets, radii = spheres(seed)
    distances = np.linalg.norm(offsets, axis=1)
    axes = np.random.default_rng(0).normal(size=(200_000, 3))
    cosines = axes / np.linalg.norm(axes, axis=1, keepdims=True) @ (offsets.T / distances)
    scanned = 2 * np.degrees(np.arccos(cosines) + np.arcsin(radii / distances)).max(axis=1).min()
    assert -1e-6 < min(scanned, 360) - cone_angle(offsets, radii) < 1.5


def test_cone_angle_of_one_sphere_and_from_inside_it():
    assert cone_angle(np.array([[0, 0, 2.0]]), np.array([1.0])) == pytest.approx(60, abs=1e-3)
    assert np.isnan(cone_angle(np.array([[0, 0, 0.5]]), np.array([1.0])))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"center": 0}, "no atom 0"),
        ({"center": 4}, "no atom 4"),
        ({"center": 1, "exclude": [0]}, "no atom 0"),
        ({"center": 1, "radius": 0}, "radius"),
        ({"center": 1, "axis": 1}, "other than the centre"),
        ({"center": 1, "convention": "samba"}, "unknown convention"),
        ({"center": 1, "convention": "sambvca"}, "Fe has no Bondi radius"),
    ],
)
def test_bad_requests_are_refused(options, cause):
    with pytest.raises(nhc.InputError, match=cause):
        nhc.measure_sterics(Atoms("PdFeC", [(0, 0, 0), (0, 0, 2.6), (2, 0, 0)]), **options)


def test_a_given_radius_stands_in_for_a_missing_one():
    places = [(0, 0, 0), (0, 0, 2.6)]
    iron = vbur(Atoms("PdFe", places), 1, convention="sambvca", atom_radii={"Fe": 1.7})
    assert iron == vbur(Atoms("PdC", places), 1, convention="sambvca") > 0


def test_xyz_files_as_people_save_them(tmp_path):
    frame = "2\r\n\r\n c1\t0 0 0 -0.3\r\n17 0 0 1.8E0\r\n"
    (tmp_path / "a.XYZ").write_bytes(f"\ufeff{frame}\r\n{frame}\r\n\r\n".encode())
    expected = vbur(Atoms("CCl", [(0, 0, 0), (0, 0, 1.8)]), 1)
    assert [record["vbur"] for record in nhc.measure_sterics(tmp_path / "a.XYZ", 1)] == [expected] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no atoms"),
        ("2\n\nC 0 0 0\nH 0 0 1\n2\n\nC 0 0 0\n", "frame 2 ends before"),
        ("1\n\nC 0 0 0\nH 0 0 1\n", "line 4"),
        ("1\n\nC 0 0 nan\n", "line 3"),
        ("1\n\nQq 0 0 0\n", "line 3"),
    ],
)
def test_damaged_xyz_files_are_refused(tmp_path, text, cause):
    (tmp_path / "a.xyz").write_text(text)
    with pytest.raises(nhc.InputError, match=cause):
        nhc.measure_sterics(tmp_path / "a.xyz", 1)


def test_every_frame_of_a_crest_ensemble(shared):
    path = shared / "ensembles" / "IPr_trans_crest.xyz"
    assert nhc.measure_sterics(path, 1) == nhc.measure_sterics(ase.io.read(path, ":"), 1)

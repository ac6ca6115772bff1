"""Users' own ensembles, in the place of a search."""

import numpy as np
import pytest
from helpers import built, command, scrambled
from test_programs import moved, with_long_dms_bond

import nhc_descriptors as nhc
from nhc_descriptors.conformers.outside import sorted_frames
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.structure_files import read_ensemble, xyz_text
from nhc_descriptors.pipelines.compute.jobs import own_starts
from nhc_descriptors.structures.species import shipped_species


def test_ensembles_in_any_atom_order_merge_to_the_table_of_a_search(study, tmp_path):
    for species in ("cis", "trans"):
        frames = [Geometry.from_atoms(atoms) for atoms in study.ensemble("ThzMe3", species)]
        (tmp_path / f"{species}.xyz").write_text(xyz_text((frame, "no energy") for frame in frames[1:]))
        # A repeat that has the lowest conformer too, relabelled and mirrored, with relative energies.
        again = [(scrambled(frame, n, mirror=True), f"{0.3 * n:.2f}") for n, frame in enumerate(frames)]
        stray = [(built("ThzMe3", "trans").geometry, "0.0")] * (species == "cis")
        (tmp_path / f"{species} again.xyz").write_text(xyz_text(again + stray))
    options = [item for path in sorted(tmp_path.iterdir()) for item in ("--ensemble", path)]
    # A search could not even start, so what comes out is from the files.
    options += ["--set", "search.effort=1000", "--set", "conformers.refined=0"]
    assert command("run", *options, "-o", tmp_path / "study").returncode == 0
    for path in tmp_path.glob("*.xyz"):
        path.unlink()
    merged = nhc.run([], tmp_path / "study", settings={"sterics.radii": [4.0]})
    assert merged.status().loc["ThzMe3"].equals(study.status().loc["ThzMe3"])
    for column in ("free__vbur_4.0__C2__mean", "cis__dipole__mean", "trans__quadrupole_anisotropy__boltz"):
        assert merged.descriptors.loc["ThzMe3", column] == pytest.approx(
            study.descriptors.loc["ThzMe3", column], abs=0.2
        )
    last = len(study.ensemble("ThzMe3", "cis")) + 1
    assert f"cis again.xyz, frame {last}: it is trans, not cis" in merged.failures["cause"].tolist()


def test_one_frame_is_an_ensemble_under_the_users_name(tmp_path):
    for species in ("cis", "trans"):
        (tmp_path / f"{species}.xyz").write_text(xyz_text([(built("IMe", species).geometry, "-30.0")]))
    ligand, settings = nhc.Ligand("mine", "CN1[C]N(C)C=C1"), {"conformers.refined": 0}
    study = nhc.run(ligand, tmp_path / "study", ensembles=tmp_path.glob("*.xyz"), settings=settings, jobs=1)
    (row,) = study.descriptors.filter(regex="^trans__dipole__").itertuples()
    assert (row[0], len(row), len(set(row[1:]))) == ("mine", 5, 1)


def test_each_unsound_frame_has_its_reason():
    trans = built("IMes", "trans")
    x, metal = trans.geometry.positions, trans.position("Pd")
    normal = np.cross(trans.position("Cl1") - metal, trans.position("S") - metal)
    normal /= np.linalg.norm(normal)
    # A methyl group with a hydrogen 1.9 Å above the metal.
    hydrogen = min(np.flatnonzero(trans.geometry.numbers[:47] == 1), key=lambda atom: np.linalg.norm(x[atom] - metal))
    carbon = trans.neighbours[hydrogen][0]
    methyl = [carbon, *(atom for atom in trans.neighbours[carbon] if trans.geometry.numbers[atom] == 1)]
    touching = x.copy()
    touching[methyl] += (metal - x[hydrogen]) * (1 - 1.9 / np.linalg.norm(metal - x[hydrogen]))
    arm = trans.position("Cl1") - metal
    away = (trans.position("S") - metal) / np.linalg.norm(trans.position("S") - metal)  # from the wingtips
    sideways = (normal + 0.3 * away) / np.linalg.norm(normal + 0.3 * away)
    bent = moved(trans, ["Cl1"], arm * (np.cos(0.7) - 1) + np.linalg.norm(arm) * np.sin(0.7) * sideways)
    with_iron = Geometry(np.append(trans.geometry.numbers, 26), np.vstack([x, metal + 2.5 * normal]))
    frames = [with_long_dms_bond(trans, length) for length in (2.3, 2.5, 2.7, 2.9)]
    kind, kept, dropped = sorted_frames(
        [*frames, bent, trans.geometry.moved_to(touching), with_iron], [*shipped_species().values()]
    )
    assert (kind[1], kept) == ("trans", [0, 1, 2])
    assert "Pd-S bond is broken (2.90 Å)" in dropped[0]
    assert "Cl1-Pd-Cl2 is 14" in dropped[1]
    assert [cause[:7] for cause in dropped[2:]] == ["frame 6", "frame 7"]
    assert "Fe" in dropped[3]


def test_a_large_ensemble_is_thinned_by_its_energies_and_only_then(shared):
    path = shared / "ensembles" / "IPr_trans_crest.xyz"
    frames = read_ensemble(path)
    shuffled = xyz_text((frame.geometry, f"{frame.energy:.8f}") for frame in frames[::-1])
    starts = own_starts(shuffled, trans := shipped_species()["trans"], 6.0, 5)
    assert len(starts) == 5
    assert starts[0].positions == pytest.approx(frames[0].geometry.positions, abs=1e-7)
    assert len(own_starts(shuffled.replace(f"{frames[3].energy:.8f}", "1.0"), trans, 6.0, 5)) == 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda cis, trans: (cis + cis)[:-200], "frame 2 ends before"),
        (lambda cis, trans: "", "holds no atoms"),
        (lambda cis, trans: cis + trans, "one file for each"),
        (lambda cis, trans: "2\n\nH 0 0 0\nH 0 0 0.7\n", "no frame is a sound NHC species"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, text, cause):
    (tmp_path / "own.xyz").write_text(text(*(xyz_text([(built("IMe", s).geometry, "")]) for s in ("cis", "trans"))))
    with pytest.raises(nhc.InputError, match=cause):
        nhc.run([], tmp_path / "study", ensembles=tmp_path / "own.xyz")
    assert not (tmp_path / "study").exists()


def test_a_ferrocenyl_nhc_is_refused(tmp_path):
    with pytest.raises(nhc.InputError, match="metal"):
        nhc.run("CN1C=CN([C]1)[C]12[CH]3[CH]4[CH]5[CH]1[Fe]23451678[CH]2[CH]1[CH]6[CH]7[CH]28", tmp_path / "study")

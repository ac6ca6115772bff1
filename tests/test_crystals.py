"""Crystal structures. The CIFs written here are synthetic: built molecules, put into made-up cells."""

import gzip
import json
from functools import cache

import gemmi
import numpy as np
import pytest
from ase import Atoms
from helpers import built, command
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import nhc_descriptors as nhc
from nhc_descriptors.ligands.sources import resolve, resolve_one

GROUPS = {
    "P 1": (83, 101, 112),
    "P -1": (97, 75, 104),
    "P 1 21/c 1": (90, 113, 90),
    "C 1 2/c 1": (90, 99, 90),
    "P b c a": (90, 90, 90),
    "R -3:H": (90, 90, 120),
}


def cif(atoms, group="P 1", edge=30.0, angles=(90, 90, 90), extra=None, move=lambda fractions: fractions, name="x"):
    """``extra`` gives some atoms their label, occupancy and disorder group."""
    cell = gemmi.UnitCell(edge, edge, edge, *angles)
    lines = [f"data_{name}", f"_symmetry_space_group_name_H-M '{group}'"]
    keys = [f"length_{axis}" for axis in "abc"] + [f"angle_{angle}" for angle in ("alpha", "beta", "gamma")]
    lines += [f"_cell_{key} {value}(2)" for key, value in zip(keys, cell.parameters, strict=True)]
    columns = "label type_symbol fract_x fract_y fract_z occupancy disorder_group"
    lines += ["loop_", *(f"_atom_site_{column}" for column in columns.split())]
    for n, (symbol, place) in enumerate(zip(atoms.symbols, atoms.positions, strict=True)):
        label, occupancy, part = (extra or {}).get(n, (f"{symbol}{n + 1}", 1, "."))
        x, y, z = move(np.array(cell.fractionalize(gemmi.Position(*place)).tolist()))
        lines.append(f"{label} {symbol} {x:.7f} {y:.7f} {z:.7f} {occupancy} {part}")
    return "\n".join(lines) + "\n"


def saved(folder, text, name="a.cif"):
    (folder / name).write_text(text)
    return folder / name


def vbur(structure, centre, **options):
    (record,) = nhc.measure_sterics(structure, centre, **options)
    return record["vbur"]


@cache
def complex_of(ligand):
    """The atoms about the metal as the origin, and the metal's number."""
    structure = built(ligand, "trans")
    atoms = structure.geometry.to_atoms()
    atoms.translate(-structure.position("Pd"))
    return atoms, structure.roles["Pd"] + 1


@pytest.mark.parametrize("name", ["p1_centre", "p1_edge", "p21c_Z4", "p1_disorderC"])
def test_one_complex_in_four_crystals(shared, name):
    path = shared / "cases/structures" / f"{name}.cif"
    (record,) = nhc.measure_sterics(path, 48, exclude=range(49, 60), convention="sambvca")
    assert (record["atom"], record["vbur"]) == ("Pd48", pytest.approx(41.03, abs=0.01))
    assert nhc.measure_sterics(path, "pd(48)", exclude=["Cl49-H59"], convention="sambvca") == [record]
    assert resolve_one(path).smiles == resolve_one("IMes").smiles


def test_a_published_solvate_through_the_command(shared):
    path = shared / "cases/structures/cod_2224874.cif"
    result = command("sterics", path, "--center", 1, "--convention", "sambvca", "--json")
    (record,) = json.loads(result.stdout)
    assert (record["atom"], record["vbur"]) == ("Ru", pytest.approx(88.02, abs=0.01))
    assert "C29H32Cl2N2ORu" in result.stderr  # the file's own moiety formula
    assert resolve_one(path).smiles == resolve_one("SIMes").smiles


@pytest.mark.parametrize("group", GROUPS)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_a_molecule_has_one_volume_wherever_it_lies_in_any_cell(tmp_path_factory, group, seed):
    """Each atom is listed in a cell of its own, and as any of its symmetry images."""
    rng, (atoms, pd) = np.random.default_rng(seed), complex_of("IiPr")
    operations = list(gemmi.SpaceGroup(group).operations())
    edge = 17.0 * len(operations) ** 0.5
    cell = gemmi.UnitCell(edge, edge, edge, *GROUPS[group])
    while True:  # until the molecule keeps clear of its images
        centre = gemmi.Fractional(*rng.choice([0, 0.02, 0.5, 0.99, *rng.random(4)], 3))
        images = (
            np.array([each.apply_to_xyz(centre.tolist()) for each in operations[1:]]).reshape(-1, 3) - centre.tolist()
        )
        if (np.linalg.norm((images - np.rint(images)) @ np.array(cell.orth.mat.tolist()).T, axis=1) > 15).all():
            break
    placed = Atoms(atoms.numbers, Rotation.random(rng=rng).apply(atoms.positions) + cell.orthogonalize(centre).tolist())

    def scatter(fractions):
        return np.array(operations[rng.integers(len(operations))].apply_to_xyz(list(fractions))) + rng.integers(
            -2, 3, 3
        )

    path = saved(tmp_path_factory.mktemp("cell"), cif(placed, group, edge, GROUPS[group], move=scatter))
    (found,), (expected,) = (nhc.measure_sterics(each, pd, radius=5.0, axis=3) for each in (path, atoms))
    assert found == pytest.approx(expected, abs=0.05)
    assert resolve_one(path).smiles == resolve_one("IiPr").smiles


@pytest.mark.parametrize("form", ["atoms", "a.xyz", "a.vasp", "a.cif.gz"])
def test_other_periodic_structures_are_made_whole(tmp_path, form):
    atoms, pd = complex_of("IiPr")
    cut = Atoms(atoms.numbers, atoms.positions, cell=[16, 17, 18, 80, 95, 100], pbc=True)
    cut.wrap()
    if form == "a.cif.gz":
        (tmp_path / form).write_bytes(gzip.compress(cif(atoms, move=lambda fractions: fractions % 1).encode()))
    elif form != "atoms":
        cut.write(tmp_path / form)
    assert vbur(cut if form == "atoms" else tmp_path / form, pd) == pytest.approx(vbur(atoms, pd), abs=0.01)


def test_a_complex_on_an_inversion_centre(tmp_path):
    structure, (atoms, pd) = built("IiPr", "trans"), complex_of("IiPr")
    half = atoms[[pd - 1, int(np.argmax(atoms.numbers == 17)), *structure.ligand_atoms]]
    image = Atoms(half.numbers[1:], -half.positions[1:])
    path = saved(tmp_path, cif(half, "P -1"))
    assert vbur(path, "Pd") == pytest.approx(vbur(half + image, 1), abs=0.01)
    assert vbur(path, 1, exclude=["Cl2", "#2"]) == pytest.approx(vbur(half, 1, exclude=[2]), abs=0.01)
    assert resolve_one(path).smiles == resolve_one("IiPr").smiles


def test_a_ligand_on_a_twofold_axis(tmp_path):
    axis = [("Au", 0, 0, 0), ("Cl", 0, -2.28, 0), ("C", 0, 2, 0)]
    side = [("N", 1.08, 2.83, 0), ("C", 0.68, 4.15, 0), ("H", 1.3, 4.87, 0), ("C", 2.47, 2.39, 0)]
    side += [("H", 2.5, 1.41, 0), ("H", 2.93, 2.73, 0.8), ("H", 2.93, 2.73, -0.8)]
    half, whole = (
        Atoms([row[0] for row in rows], [row[1:] for row in rows])
        for rows in (axis + side, axis + side + [(symbol, -x, y, -z) for symbol, x, y, z in side])
    )
    path = saved(tmp_path, cif(half, "P 1 2 1"))
    assert vbur(path, "Au1") == pytest.approx(vbur(whole, 1), abs=0.01)
    assert resolve_one(path).smiles == resolve_one("IMe").smiles


# Two disordered chlorides, each over two sites. The second pair is too far apart to overlap.
CHLORIDES = Atoms("PdCl4", [(0, 0, 0), (2.2, 0, 0), (2.45, 0.5, 0), (-2.0, 1.0, 0), (-2.3, -1.0, 0)])


@pytest.mark.parametrize(
    ("occupancies", "groups", "major"),
    [
        ((0.7, 0.3, 0.4, 0.6), "1212", [1, 4]),
        ((0.2, 0.8, 0.9, 0.1), "....", [2, 3]),
        ((0.5, 0.5, 0.5, 0.5), "1234", [1, 3]),
        ((0.5, 0.5, 0.5, 0.5), "....", [1, 3]),
        ((1, 1, 1, 1), "1212", [1, 3]),
    ],
)
def test_each_disorder_gives_its_major_part(tmp_path, occupancies, groups, major):
    extra = dict(enumerate(zip(["Cl1", "Cl1B", "Cl2", "Cl2'"], occupancies, groups, strict=True), start=1))
    path = saved(tmp_path, cif(CHLORIDES, extra=extra))
    assert vbur(path, 1) == pytest.approx(vbur(CHLORIDES[[0, *major]], 1), abs=0.01)
    with pytest.raises(nhc.InputError, match="minor part"):
        vbur(path, 4 - major[0])


def test_an_atom_with_the_fraction_of_its_symmetry_element_is_no_minor_part(tmp_path):
    atoms = Atoms("PdClO", [(0, 0, 0), (0, 0, 2.3), (9, 0, 9)])
    path = saved(
        tmp_path, cif(atoms, "P 3", angles=(90, 90, 120), extra={1: ("Cl1", 0.333, "."), 2: ("O1", 0.667, ".")})
    )
    assert vbur(path, 1) == pytest.approx(vbur(atoms, 1), abs=0.01)


def test_a_half_occupied_group_keeps_its_hydrogens_and_not_its_image(tmp_path):
    atoms = Atoms("PdCH3", [(0, 0, 0), (0.4, 2, 0), (1.36, 2.1, 0), (0.05, 2.42, 0.8), (0.05, 2.42, -0.8)])
    path = saved(tmp_path, cif(atoms, "P 1 2 1", extra={n: (f"{atoms[n].symbol}{n}", 0.5, -1) for n in range(1, 5)}))
    assert vbur(path, 1) == pytest.approx(vbur(atoms, 1), abs=0.01)


def test_copies_solvent_and_an_azolium_counter_ion_are_told_apart(tmp_path):
    atoms, pd = complex_of("IiPr")
    free = built("IMe", "free")
    cation = free.geometry.to_atoms() + Atoms("H", [free.position("C2") + free.core_frame()[2]])
    cation.translate([0, 14, 0])
    water = Atoms("O", [max(np.random.default_rng(0).normal(size=(300, 3)), key=lambda v: clearance(atoms, v))])
    water.positions *= 4 / np.linalg.norm(water.positions)
    path = saved(tmp_path, cif(atoms + Atoms(atoms.numbers, atoms.positions + np.array([15, 0, 0])) + cation + water))
    assert vbur(atoms + water, pd) > vbur(atoms, pd) + 0.3
    assert vbur(path, pd) == pytest.approx(vbur(atoms, pd), abs=0.01)
    assert resolve_one(path).smiles == resolve_one("IiPr").smiles
    with pytest.raises(nhc.InputError, match="where one is needed"):
        vbur(path, "Pd")


def clearance(atoms, direction):
    return np.linalg.norm(atoms.positions - 4 * direction / np.linalg.norm(direction), axis=1).min()


def test_each_block_of_a_cif_is_a_ligand(tmp_path):
    text = "data_global\n_journal_year 2020\n" + "".join(cif(complex_of(x)[0], name=f"{x}_1") for x in ("IMe", "IiPr"))
    expected = [nhc.Ligand(f"{name}_1", resolve_one(name).smiles) for name in ("IMe", "IiPr")]
    assert resolve(saved(tmp_path, text)) == (expected, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cif(Atoms("AgCl", [(0, 0, 0), (2.5, 0, 0)]), edge=5), "endless chain"),
        (cif(CHLORIDES, "Q 9"), "space group"),
        (cif(CHLORIDES, "P 3"), "does not fit the cell"),
        (cif(CHLORIDES).replace("_cell_length_a", "_other"), "cell's lengths"),
        (cif(CHLORIDES)[:-12], "not a readable CIF"),
        (cif(CHLORIDES).replace("0.0733333", "?"), "no coordinates"),
        (cif(Atoms("CF5", [(0, 0, 0), (1.3, 0, 0), (-1.3, 0, 0), (0, 1.3, 0), (0, -1.3, 0), (0, 0, 1.3)])), "disorder"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_unclear_crystals_are_refused(tmp_path, text, cause):
    with pytest.raises(nhc.InputError, match=cause):
        vbur(saved(tmp_path, text), 1)

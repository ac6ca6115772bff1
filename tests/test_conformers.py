import ase.io
import numpy as np
import pytest
from helpers import KCAL, built, perceived, scrambled
from rdkit import Chem

from nhc_descriptors.conformers.rotors import find_rotors
from nhc_descriptors.conformers.search import search
from nhc_descriptors.conformers.search_field import SEARCH_CORRECTION, SearchField, has_parameters
from nhc_descriptors.conformers.selection import low_and_distinct, representatives
from nhc_descriptors.conformers.shapes import Shapes, point_group_order, twin
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.corrected import CORRECTED_GFN1
from nhc_descriptors.engines.correction import fitted_strengths
from nhc_descriptors.ligands.carbene import thione
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.structures.species import shipped_species


def searched(ligand, species, seed=0, window=6.0):
    return search(resolve_one(ligand).smiles, shipped_species()[species], seed, 1.0, window)


def ring_torsions(conformer, ligand, size):
    atoms = conformer.geometry.to_atoms()
    rings = [
        list(ring) for ring in Chem.GetSymmSSSR(Chem.MolFromSmiles(resolve_one(ligand).smiles)) if len(ring) == size
    ]
    return [
        np.array([(atoms.get_dihedral(*(ring * 2)[n : n + 4]) + 180) % 360 - 180 for n in range(size)])
        for ring in rings
    ]


@pytest.mark.parametrize(
    ("ligand", "species", "count"), [("IMe", "free", 0), ("IMes", "pdcl2", 3), ("IPr", "trans", 8)]
)
def test_rotors_leave_out_methyls_and_rings(ligand, species, count):
    assert len(find_rotors(built(ligand, species), ())) == count


def search_field(ligand, species):
    return SearchField(built(ligand, species), thione(resolve_one(ligand).smiles), fitted_strengths(SEARCH_CORRECTION))


@pytest.mark.parametrize("species", ["cis", "free"])
def test_the_search_fields_gradient_is_that_of_its_energy(species):
    ligand, rng = "N#CCN1[C]N(c2ccccc2Br)CC1", np.random.default_rng(0)
    x = built(ligand, species).geometry.positions.ravel() / BOHR
    x, step = x + rng.normal(scale=0.05, size=len(x)), rng.normal(scale=1e-6, size=len(x))
    surface = search_field(ligand, species).surface
    assert (surface(x + step)[0] - surface(x - step)[0]) / 2 == pytest.approx(surface(x)[1] @ step, rel=1e-5)


@pytest.mark.parametrize("species", ["cis", "trans", "pdcl2", "free"])
def test_the_search_fields_minimum_is_near_the_default_levels(species):
    start = built("IMesMe", species)
    found = start.geometry.moved_to(search_field("IMesMe", species).relax(start.geometry.positions)[0])
    molecule = Molecule.of(found)
    released = CORRECTED_GFN1.energy(molecule, start.bonds) - CORRECTED_GFN1.optimise(molecule, start.bonds).energy
    assert perceived(found).species.name == species
    assert KCAL * released < 0.1 * len(found)


def test_a_ligand_that_mmff_cannot_describe_is_searched_too():
    ligand = "CB(C)CCN1[C]N(C)C=C1"
    assert not has_parameters(thione(resolve_one(ligand).smiles))
    assert len(searched(ligand, "free")) > 1


def test_a_relabelled_or_mirrored_copy_is_a_duplicate():
    structure = built("IPr", "trans")
    shape = Shapes(structure).of(structure.geometry.positions)
    copy = perceived(scrambled(structure.geometry, 5, mirror=True))
    assert Shapes(copy).of(copy.geometry.positions) == pytest.approx(shape, abs=1e-6)


def test_flipping_a_symmetrical_wingtip_is_no_new_conformer_but_turning_an_isopropyl_is():
    for ligand, moving, distinct in (("IMes", 20, 1), ("IPr", 10, 2)):
        structure = built(ligand, "free")
        rotor = next(rotor for rotor in find_rotors(structure, ()) if len(rotor.moving) == moving)
        turned = structure.geometry.positions.copy()
        rotor.turn(turned, np.pi)
        pair = [Conformer(structure.geometry, 0.0), Conformer(structure.geometry.moved_to(turned), 0.0)]
        assert len(low_and_distinct(pair, structure.species, 4)) == distinct


def test_inverting_dms_is_a_turn_about_its_bond():
    structure = built("IMesMe", "cis")
    roles, x = structure.roles, structure.geometry.positions
    normal = np.cross(x[roles["S"]] - x[roles["Pd"]], x[roles["CMe1"]] - x[roles["CMe2"]])
    normal /= np.linalg.norm(normal)
    inverted = x.copy()
    inverted[roles["S"] :] -= 2 * np.outer((x[roles["S"] :] - x[roles["S"]]) @ normal, normal)
    (rotor,) = (rotor for rotor in find_rotors(structure, ()) if rotor.tip == roles["S"])
    turned = x.copy()
    rotor.turn(turned, np.pi)
    shapes = Shapes(structure)
    assert twin(shapes.of(inverted), [shapes.of(x), shapes.of(turned)]) == 1


@pytest.mark.parametrize(
    ("ligand", "species", "order"), [("IMe", "free", 4), ("ThzMe3", "free", 2), ("CAAC-Et2", "cis", 1)]
)
def test_point_group_order(ligand, species, order):
    assert point_group_order(perceived(scrambled(built(ligand, species).geometry, 2))) == order


def test_a_seed_gives_one_ensemble():
    first, second = searched("IEt", "cis"), searched("IEt", "cis")
    assert len(first) > 2
    assert [c.geometry.positions.tolist() for c in first] == [c.geometry.positions.tolist() for c in second]
    assert [c.energy for c in first] == sorted(c.energy for c in first)
    assert {perceived(c.geometry).species.name for c in first} == {"cis"}


def test_cyclohexyl_is_found_equatorial_axial_and_twisted():
    ligand = "CN1[C]N(C2CCCCC2)C=C1"
    mol = Chem.MolFromSmiles(resolve_one(ligand).smiles)
    path = mol.GetSubstructMatch(Chem.MolFromSmarts("N[CH][CH2][CH2]"))
    kinds = []
    for conformer in searched(ligand, "free", window=12):
        (torsions,) = ring_torsions(conformer, ligand, 6)
        chair = np.all(torsions * np.roll(torsions, 1) < -30 * 30)
        anti = abs(conformer.geometry.to_atoms().get_dihedral(*path) - 180) < 30
        kinds.append("twisted" if not chair else "equatorial" if anti else "axial")
    assert kinds[0] == "equatorial"
    assert set(kinds) == {"equatorial", "axial", "twisted"}


def test_cyclododecyl_settles_in_its_known_square_conformation():
    """[3333]: anti, gauche, gauche, four times over."""
    ligand = "CN1[C]N(C2CCCCCCCCCCC2)C=C1"
    (torsions,) = ring_torsions(searched(ligand, "free")[0], ligand, 12)
    anti = np.abs(torsions) > 135
    assert anti.sum() == 4
    assert np.array_equal(anti, np.roll(anti, 3))


def test_a_saturated_backbone_is_found_in_both_puckers():
    ligand = "CN1[C]N(C)C[C@H](C)C1"
    signs = set()
    for conformer in searched(ligand, "pdcl2"):
        (torsions,) = ring_torsions(conformer, ligand, 6)
        signs.add(np.sign(torsions @ [1, -1, 1, -1, 1, -1]))
    assert signs == {-1, 1}


@pytest.mark.parametrize(
    "ligand", ["CN1[C]N(C)[C@@H]2CCCC[C@@H]12", "CN1[C]N([C@H]2CC[C@@H](C)CC2)C=C1", "C/C=C\\CN1[C]N(C)C=C1"]
)
def test_the_search_keeps_stereochemistry(ligand):
    conformers = searched(ligand, "trans")
    assert len(conformers) > 1
    assert {perceived(conformer.geometry).smiles for conformer in conformers} == {resolve_one(ligand).smiles}


def test_representatives_hold_the_lowest_and_spread_wider_than_they_do():
    ensemble, trans = searched("CCCN1[C]N(CCC)C=C1", "trans"), shipped_species()["trans"]
    chosen = representatives(ensemble, trans, 10, 3)
    assert len(ensemble) > 30
    assert 8 <= len(chosen) <= 10
    assert chosen[:3] == ensemble[:3]
    shapes_of = Shapes(perceived(ensemble[0].geometry))

    def gap(subset):
        every, some = (np.array([shapes_of.of(c.geometry.positions) for c in group]) for group in (ensemble, subset))
        return np.linalg.norm(every[:, None] - some, axis=2).min(axis=1).mean()

    assert gap(chosen) < gap(ensemble[:10])
    assert representatives(ensemble[:1], trans, 10, 3) == ensemble[:1]


def test_the_search_reaches_as_low_as_crest(shared):
    def energy(geometry):
        return CORRECTED_GFN1.optimise(Molecule.of(geometry), perceived(geometry).bonds).energy

    crest = ase.io.read(shared / "ensembles" / "IPr_trans_crest.xyz", ":3")
    theirs = min(energy(Geometry.from_atoms(atoms)) for atoms in crest)
    ours = min(energy(conformer.geometry) for conformer in searched("IPr", "trans")[:3])
    assert KCAL * (ours - theirs) < 0.5


def test_a_descent_is_given_up_only_in_a_known_minimum_or_above_the_window():
    start = built("IEt", "free")
    noise = np.random.default_rng(0).normal(scale=0.04, size=(len(start.geometry), 3))
    shaken = Molecule.of(start.geometry.moved_to(start.geometry.positions + noise))

    def beside(*known):
        return jobs.optimise_if_new(CORRECTED_GFN1, shaken, start.species, list(known), 4.0)

    found = beside()
    turned = found.geometry.positions.copy()
    find_rotors(start, ())[0].turn(turned, np.pi / 2)
    other = found.geometry.moved_to(turned)
    assert beside(found) is None
    assert beside(Conformer(other, found.energy - 8 / KCAL)) is None
    assert beside(Conformer(other, found.energy - 3 / KCAL)).energy == found.energy
    assert beside(Conformer(other, found.energy)).energy == found.energy

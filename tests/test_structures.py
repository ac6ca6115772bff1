import numpy as np
import pytest
from ase.data import covalent_radii
from helpers import built, perceived, scrambled
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from nhc_descriptors import StructureError
from nhc_descriptors.core.bonds import reachable
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.species import PAPER_SPECIES

DIPP = "c2c(C(C)C)cccc2C(C)C"
UNCATALOGUED = {
    "chiral wingtips": "C[C@H](c1ccccc1)N1[C]N([C@H](C)c2ccccc2)C=C1",
    "chiral backbone": "Cc1ccccc1N1[C]N(c2ccccc2C)[C@H](c2ccccc2)[C@H]1c1ccccc1",
    "fused saturated": "CN1[C]N(C)[C@@H]2CCCC[C@@H]12",
    "cis ring wingtip": "CN1[C]N([C@H]2CC[C@@H](C)CC2)C=C1",
    "unsymmetrical BIAN": f"[C]1N({DIPP})C3=C(c4cccc5cccc3c45)N1C",
    "benzimidazol": "CCCCN1[C]N(Cc2ccccc2)c2ccccc21",
    "bicyclic triazol": "Fc1c(F)c(F)c(c(F)c1F)-n1c[n+]2CCCc2n1.F[B-](F)(F)F",
    "aryl thiazol": f"[C]1SC3=C(CCCCC3)N1{DIPP}",
    "eight ring": "CN1[C]N(C)CCCCC1",
    "menthyl CAAC": f"[C]1N({DIPP})C(C)(C)C[C@]12[C@H](C(C)C)CC[C@@H](C)C2",
    "diamido": "CN1[C]N(C)C(=O)C(C)(C)C1=O",
    "functional": "N#CCN1[C]N(C/C=C/C(=O)OC)C(Br)=C1[N+](=O)[O-]",
    "thioether": "CSCCN1[C]N(CC#C[Si](C)(C)C)C=C1",
    "protic": "CN1[C]NC=C1",
}
ADDED = {"cis": "C2H6Cl2PdS", "trans": "C2H6Cl2PdS", "pdcl2": "Cl2Pd", "free": ""}


@pytest.mark.slow
@pytest.mark.parametrize("ligand", [entry.name for entry in catalogue.entries()] + list(UNCATALOGUED))
def test_builds_in_shipped_species(ligand):
    """Judged from the coordinates, apart from the package's own perception."""
    smiles = resolve_one(UNCATALOGUED.get(ligand, ligand)).smiles
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    size, steps = mol.GetNumAtoms(), Chem.GetDistanceMatrix(mol)
    carbene = next(atom.GetIdx() for atom in mol.GetAtoms() if atom.GetNumRadicalElectrons())
    for species in PAPER_SPECIES if size < 128 else ["cis"]:  # the most crowded; the library has the others
        structure = built(smiles, species)
        atoms = structure.geometry.to_atoms()
        distances, radii = atoms.get_all_distances(), covalent_radii[atoms.numbers]
        stretch = distances / (radii[:, None] + radii)
        assert atoms[size:].get_chemical_formula() == ADDED[species]
        assert stretch[:size, :size][steps == 1].max() < 1.15
        assert distances[:size, :size][steps > 2].min() > 1.7
        assert structure.smiles == smiles
        if species == "free":
            continue
        pd, cl1, cl2 = size, size + 1, size + 2
        assert 1.85 < distances[pd, carbene] < 2.15
        assert distances[:size, size + 1 :].min() > 1.8
        assert atoms.get_angle(cl1, pd, cl2) == pytest.approx(90 if species == "cis" else 180, abs=10)
        n1, n3 = (atom.GetIdx() for atom in mol.GetAtomWithIdx(carbene).GetNeighbors())
        assert sum(atoms.get_angles([(n1, carbene, n3), (n1, carbene, pd), (n3, carbene, pd)])) > 355
        if species != "pdcl2":
            assert atoms.get_angle(carbene, pd, size + 3) == pytest.approx(90 if species == "cis" else 180, abs=10)


@pytest.mark.parametrize(("ligand", "wanted"), [("IMes", 102), ("6-Mes", 115), ("7-Mes", 117)])
def test_a_built_free_carbene_has_a_carbene_angle(ligand, wanted):
    structure = built(ligand, "free")
    found = structure.geometry.to_atoms().get_angle(*(structure.roles[role] for role in ("N1", "C2", "N3")))
    assert found == pytest.approx(wanted, abs=6)


@given(
    st.sampled_from(["IPr^Cl", "ThzMe3", "CAAC-Me2", "6-Mes", UNCATALOGUED["functional"]]),
    st.sampled_from(PAPER_SPECIES),
    st.integers(0, 999),
)
def test_perception_ignores_atom_order(ligand, species, seed):
    original = built(ligand, species)
    found = perceived(scrambled(original.geometry, seed))
    assert (found.species.name, found.smiles) == (species, resolve_one(ligand).smiles)
    for group in (["N1", "N3"], ["C4", "C5"], ["Pd"], ["Cl1", "Cl2"], ["S"], ["CMe1", "CMe2"]):
        before, after = (
            sorted(np.linalg.norm(s.position(role) - s.position("C2")) for role in group if role in s.roles)
            for s in (original, found)
        )
        assert after == pytest.approx(before)


@pytest.mark.parametrize(
    ("ligand", "elements", "wingtips"),
    [("IMes", [7, 7], [1, 1]), ("CAAC-Me2", [6, 7], [1, 2]), ("ThzMe3", [7, 16], [0, 1])],
)
def test_roles_are_positions_not_elements(ligand, elements, wingtips):
    structure = built(ligand, "free")
    assert sorted(structure.geometry.numbers[[structure.roles["N1"], structure.roles["N3"]]]) == elements
    assert sorted(map(len, structure.wingtips.values())) == wingtips


def test_the_cis_chlorides_are_told_apart():
    structure = perceived(scrambled(built("IMe", "cis").geometry, 3))
    angle = structure.geometry.to_atoms().get_angle
    sites = {atom.site: structure.roles[atom.role] for atom in structure.species.atoms}
    assert angle(structure.roles["C2"], sites["Pd"], sites["Cl_trans"]) > 170
    assert angle(structure.roles["C2"], sites["Pd"], sites["Cl_cis"]) < 100


def with_dms_at(structure, length):
    atoms = structure.geometry.to_atoms()
    sulfur = structure.roles["S"]
    atoms.set_distance(structure.roles["Pd"], sulfur, length, fix=0, indices=range(sulfur, len(atoms)))
    return Geometry.from_atoms(atoms)


@pytest.mark.parametrize("length", [2.3, 2.5, 2.7])
def test_a_long_dms_bond_is_sound(length):
    structure = built("IMes", "trans")
    assert checked(with_dms_at(structure, length), structure).species.name == "trans"


def test_a_lost_dms_is_named():
    structure = built("IMes", "trans")
    with pytest.raises(StructureError, match=r"Pd-S bond is broken \(2.90"):
        checked(with_dms_at(structure, 2.9), structure)


def test_a_changed_isomer_is_named():
    with pytest.raises(StructureError, match=r"cis-.* turned into trans-"):
        checked(built("IMe", "trans").geometry, built("IMe", "cis"))


def test_a_bent_fragment_is_named():
    structure = built("IMe", "pdcl2")
    atoms, roles = structure.geometry.to_atoms(), structure.roles
    atoms.set_angle(roles["C2"], roles["Pd"], roles["Cl2"], 132)
    with pytest.raises(StructureError, match=r"Pd-Cl. is 13\d°"):
        checked(Geometry.from_atoms(atoms), structure)


def test_a_changed_bond_is_named():
    structure = built("IMe", "free")
    atoms = structure.geometry.to_atoms()
    hydrogen = len(atoms) - 1
    atoms.set_distance(structure.neighbours[hydrogen][0], hydrogen, 1.8, fix=0)
    with pytest.raises(StructureError, match=rf"C\d+-H{hydrogen + 1} broke"):
        checked(Geometry.from_atoms(atoms), structure)


def test_an_inverted_centre_is_named():
    structure = built(UNCATALOGUED["chiral wingtips"], "free")
    with pytest.raises(StructureError, match="inverted"):
        checked(structure.geometry.moved_to(-structure.geometry.positions), structure)


def test_a_clash_is_named():
    structure = built("IMes", "trans")
    atoms, roles = structure.geometry.to_atoms(), structure.roles
    wingtip = structure.wingtips["N1"][0]
    ortho = next(atom for atom in structure.neighbours[wingtip] if atom != roles["N1"])
    moving = reachable(structure.neighbours, [wingtip], {roles["N1"]})
    atoms.set_dihedral(roles["C2"], roles["N1"], wingtip, ortho, 0, indices=moving)
    with pytest.raises(StructureError, match=r"clash|formed"):
        checked(Geometry.from_atoms(atoms), structure)


def test_an_unknown_fragment_is_named():
    atoms = built("IMe", "pdcl2").geometry.to_atoms()
    atoms.symbols[-1] = "Br"
    with pytest.raises(StructureError, match="BrClPd"):
        perceived(Geometry.from_atoms(atoms))

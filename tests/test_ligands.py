import csv
from itertools import combinations

import ase.io
import pandas as pd
import pytest
from helpers import built, scrambled
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import rdDistGeom

import nhc_descriptors as nhc
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.sources import resolve, resolve_one

MES = "c2c(C)cc(C)cc2C"
IME, IET = "CN1[C]N(C)C=C1", "CCN1[C]N(CC)C=C1"
RR = "C[C@H](c1ccccc1)N1[C]N([C@H](C)c2ccccc2)C=C1"


@pytest.mark.parametrize(
    ("name", "drawing"),
    [
        ("IMes", f"[C]1N({MES})C=CN1{MES}"),
        ("IMes", f"[c-]1[n+]({MES})ccn1{MES}"),
        ("IMes", f"c1[n+]({MES})ccn1{MES}.[Cl-]"),
        ("IMes", f"Cl[Pd](Cl)([S](C)C)=C1N({MES})C=CN1{MES}"),
        ("IMe", "Cn1cc[n+](C)c1.F[B-](F)(F)F"),
        ("IMe", "Cn1ccn(C)c1=[Au]Cl"),
        ("IMe", "Cn1ccn(C)c1[Cu]Cl"),
        ("IMe", "Cn1cc[n+](C)c1[Pd-2](Cl)(Cl)[S+](C)C"),
        ("IMe", "CN1C=CN(C)[C]1->[Pd](Cl)(Cl)<-n1cccc(Cl)c1"),
        ("IMe", "CN1C=CN([C-2]1)C.Cl[Pd]Cl"),
        ("IMe", "Cn1ccn(C)[c]1"),
        ("IMe", "[H]C1=[N+](C)C([H])=C([H])N1C"),
        ("SIMe", "C[N+]1=CN(C)CC1"),
        ("BzIMe", "C[n+]1cn(C)c2ccccc12"),
        ("TzMe2", "C[n+]1cn(C)nc1"),
        ("TzMe2", "Cn1c[n+](C)cn1"),
        ("ThzMe3", "Cc1sc[n+](C)c1C.[I-]"),
        ("6-Mes", f"C1=[N+]({MES})CCCN1{MES}"),
        ("CAAC-Me2", "CC1(C)CC(C)(C)[N+](c2c(C(C)C)cccc2C(C)C)=C1.[Cl-]"),
    ],
)
def test_every_drawing_gives_the_catalogue_ligand(name, drawing):
    assert resolve_one(drawing) == resolve_one(name)


@given(st.sampled_from(catalogue.entries()), st.integers(1, 10**6))
def test_atom_order_of_a_smiles_does_not_matter(entry, seed):
    (shuffled,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(entry.smiles), 1, randomSeed=seed)
    assert resolve_one(shuffled) == entry.ligand()


def test_catalogue_matches_the_common_ligands(shared):
    rows = list(csv.DictReader((shared / "ligands" / "common.csv").open()))
    assert len(rows) == 32
    for row in rows:
        ligand = resolve_one(row["name"])
        assert (ligand.name, Chem.MolToInchiKey(Chem.MolFromSmiles(ligand.smiles))) == (row["name"], row["inchikey"])


def test_catalogue_keeps_how_sure_each_paper_number_is():
    paper = nhc.list_ligands().set_index("name")["paper"]
    assert (paper["IPr"], paper["IMes"], paper["ICy"]) == ("Pd-1 (stated)", "Pd-3 (inferred)", "")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("sipr", "SIPr"),
        (" IPR* ", "IPr*"),
        ("IPr-star", "IPr*"),
        ("ipr#", "IPr#"),
        ("IPrCl", "IPr^Cl"),
        ("bian ipr", "BIAN-IPr"),
        ("I(t-Bu)", "ItBu"),
        ("H₂IMes", "SIMes"),
        ("IPr·HCl", "IPr"),
        ("imesme", "IMesMe"),
        ("IMes^Me", "IMes^Me"),
    ],
)
def test_names_are_forgiving(typed, name):
    assert resolve_one(typed).name == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("IPrr", "did you mean IPr"),
        ("IMes-Me", "IMesMe or IMes^Me"),
        ("c1ccncc1", "no carbene site"),
        ("C[n+]1ccccc1", "no carbene site"),
        ("CN1C=CN(C)C1", "no carbene site"),
        ("Cn1cc[n+](C[n+]2ccn(C)c2)c1", "2 carbene sites"),
        ("CN1C=CN(C)C1=[Pd]=C1N(C)C=CN1CC", "2 different carbenes"),
        ("CN1[C]N(CC[N+](C)(C)C)C=C1", "net charge of +1"),
        ("Cn1cc[n+](CCCS(=O)(=O)[O-])c1", "net charge of -1"),
        ("[CH2]N1[C]N(C)C=C1", "unpaired electrons"),
        ("Cn1c(C)[n+](C)c(C)[c-]1", "mesoionic"),
        ("*N1[C]N(C)C=C1", "cannot be calculated"),
        ("CN1[C]N(C[Fe]C)C=C1", "metal-containing"),
        ("CC(c1ccccc1)N1[C]N(C(C)c2ccccc2)C=C1", "diastereomers"),
        ("CN1[C]N(C2CCC(C)CC2)C=C1", "diastereomers"),
        ("CC=CN1[C]N(C)C=C1", "E or Z"),
        ("C" * 200 + "N1[C]N(C)C=C1", "over the limit"),
        ("missing.csv", "no such file"),
    ],
)
def test_a_bad_ligand_is_named_with_its_cause_and_the_others_go_on(text, cause):
    ligands, (refusal,) = resolve(["IMe", text, "IEt"])
    assert [ligand.name for ligand in ligands] == ["IMe", "IEt"]
    assert refusal.ligand == text
    assert cause in refusal.cause


def test_one_name_for_two_structures_is_refused():
    ligands, (refusal,) = resolve([nhc.Ligand("L1", IME), nhc.Ligand("l1", IET), "IMe", "ime"])
    assert [ligand.name for ligand in ligands] == ["IMe"]
    assert "L1, input: one name for 2 structures" in str(refusal)


def test_a_column_of_smiles_with_an_empty_cell():
    ligands, (refusal,) = resolve(pd.Series([IME, None, IET]))
    assert [ligand.name for ligand in ligands] == ["IMe", "IEt"]
    assert "not a name" in refusal.cause


def test_stereochemistry_is_kept():
    meso = "C[C@H](c1ccccc1)N1[C]N([C@@H](C)c2ccccc2)C=C1"
    salt = "C[C@H](c1ccccc1)n1c[n+]([C@H](C)c2ccccc2)cc1.[Cl-]"
    assert resolve_one(salt).smiles == Chem.CanonSmiles(RR) != resolve_one(meso).smiles


@pytest.mark.parametrize(
    "text",
    [
        f"name,smiles\nA,{IME}\nNA,{IET}\n",
        f"\ufeffName;SMILES\r\nA;{IME}\r\nNA;{IET}\r\n",
        f"My ligands, 2 of them\n\nyield\t SMILES \tLigand\n1\t{IME} \t A\n\t\t\n2\t{IET}\tNA\n",
        f'sep=,\n"name","smiles",\n"A", "{IME}",\nNA,{IET}',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert resolve(tmp_path / "t.csv") == ([nhc.Ligand("A", IME), nhc.Ligand("NA", IET)], [])


def test_excel_table_with_a_title_and_a_bad_row(tmp_path):
    rows = [["Plate 1", None], ["name", "smiles"], [7, IME], ["bad", "CCO"], ["sipr", None]]
    pd.DataFrame(rows).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    ligands, (refusal,) = resolve(tmp_path / "t.xlsx")
    assert ligands == [nhc.Ligand("7", IME), nhc.Ligand("sipr", resolve_one("SIPr").smiles)]
    assert refusal.ligand == "bad"
    assert "row 4" in refusal.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2\n", "no header row"),
        (b"name,smiles\n", "no ligands"),
        (f"name,smiles,SMILES\nA,{IME},{IET}\n".encode(), "two columns"),
        (f"name,smiles\n1,3-dimethyl,{IME}\n".encode(), "more cells than the header"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(nhc.InputError, match=cause):
        resolve_one(tmp_path / "t.csv")


@pytest.mark.parametrize("suffix", ["xyz", "pdb", "tmol"])
@pytest.mark.parametrize(("ligand", "species"), [("BIAN-IMes", "cis"), (RR, "trans"), ("IAd", "free")])
def test_structure_files(tmp_path, ligand, species, suffix):
    path = tmp_path / f"mine.{suffix}"
    atoms = scrambled(built(ligand, species).geometry, 1).to_atoms()
    ase.io.write(path, atoms, format="turbomole" if suffix == "tmol" else None)
    assert resolve_one(path) == nhc.Ligand("mine", resolve_one(ligand).smiles)


@pytest.mark.parametrize("form", ["flat.mol", "embedded.sdf", "embedded.xyz"])
def test_files_of_a_chiral_azolium(tmp_path, form):
    mol = Chem.MolFromSmiles("C[C@H](c1ccccc1)n1c[n+]([C@H](C)c2ccccc2)cc1")
    if form != "flat.mol":
        mol = Chem.AddHs(mol)
        rdDistGeom.EmbedMolecule(mol, randomSeed=1)
    (tmp_path / form).write_text(Chem.MolToXYZBlock(mol) if form.endswith("xyz") else Chem.MolToMolBlock(mol))
    assert resolve_one(tmp_path / form).smiles == Chem.CanonSmiles(RR)


def test_published_complexes_of_other_metals(shared):
    for number in (2, 3):
        assert resolve_one(shared / "sterics/sambvca/xyz" / f"{number}.xyz").smiles == resolve_one("SIPr").smiles


@pytest.mark.parametrize("ligand", ["IPh", "SIMe"])
def test_a_structure_that_lacks_hydrogens_is_not_read_as_another_ligand(tmp_path, ligand):
    atoms = built(ligand, "free").geometry.to_atoms()
    hydrogens = [atom.index for atom in atoms if atom.symbol == "H"]
    for missing in [hydrogens, hydrogens[-1:], *combinations(hydrogens, 2)]:
        atoms[[n for n in range(len(atoms)) if n not in missing]].write(tmp_path / "cut.xyz")
        with pytest.raises(nhc.InputError, match=r"hydrogen|carbene sites"):
            resolve_one(tmp_path / "cut.xyz")


def test_published_structures_with_charged_groups_or_no_hydrogen(shared):
    ligands, (refusal,) = resolve(sorted((shared / "sterics/gusev/xyz").glob("*.xyz")))
    assert len({ligand.smiles for ligand in ligands}) == 21
    assert refusal.ligand.endswith("L19.xyz")
    assert "mesoionic" in refusal.cause


def test_a_study_and_a_list_with_commas_name_ligands_and_a_slip_is_no_smiles(reference):
    assert resolve(reference) == resolve("ime, IEt") == resolve(["IMe", "IEt"])
    assert resolve("Foo")[1][0].cause.startswith("not a catalogue name")

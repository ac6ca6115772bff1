"""Ligands as people draw, export and paste them. Files written here are synthetic."""

import re

import pandas as pd
import pytest
from helpers import built
from rdkit import Chem
from rdkit.Chem import rdDistGeom

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.sources import resolve, resolve_one

RR = "C[C@H](c1ccccc1)N1[C]N([C@H](C)c2ccccc2)C=C1"
TRIAZOLYLIDENE = "CN1[C]C(C)=[N+](C)[N-]1"
DRAWN = {
    "IPr": "PEPPSI_pubchem PEPPSI_pubchem2 PEPPSI_sigma IPr_CHminus IPr_CH2 cinnamyl abbrev PEPPSI_CH2",
    "SIPr": "SIPr_NH PEPPSI_SIPr_CH",
    "IMes": "Ni(IMes)2",
    "SIMes": "Grubbs2",
    "IMe": "bisAu CXSMILES chemdrawC chemdrawC2 InChI dummy",
    "Cc1ccccc1N1[C]N(c2ccccc2C)[C@H](c2ccccc2)[C@H]1c1ccccc1": "SIPh2-RR",
    RR: "IPhEt-RR",
    RR.replace("@", "@@"): "IPhEt-SS",
    "C[C@H](c1ccccc1)N1C=CN([C@@H](C)c2ccccc2)[C]1": "cx",
    "Cc1cc([C@H](C)c2ccccc2)c(N2[C]N(c3c([C@H](C)c4ccccc4)cc(C)cc3[C@H](C)c3ccccc3)CC2)c([C@H](C)c2ccccc2)c1": "SIPE",
    "CN1C=CN(Cc2ccccn2)[C]1": "picolyl",
    "CN1C=CN(CCP(c2ccccc2)c2ccccc2)[C]1": "phosphino",
    "CC(C)C[C@@H](CO)N1[C]N(c2c(C)cc(C)cc2C)CC1": "Mauduit",
    "Fc1c(F)c(F)c(N2[C]N3CCCC3=N2)c(F)c1F": "Rovis",
    "Cc1cc(C)c(N2[C]N3C(=N2)CO[C@@H]2Cc4ccccc4[C@@H]23)c(C)c1": "Bode",
    "CC(C)c1cccc(C(C)C)c1N1C=C2C=CC=C(c3c(C)cc(C)cc3C)N2[C]1": "ImPyDipp",
    "Cc1ccc2ccccc2c1N1[C]N(c2c(C)ccc3ccccc23)CC1": "SINap",
    "c1ccc(C(c2ccccc2)(c2ccccc2)N2C=CN(C(c3ccccc3)(c3ccccc3)c3ccccc3)[C]2)cc1": "ITr",
    "C1CCC2(CC1)COC1=C3OCC4(CCCCC4)N3[C]N12": "IBiox6",
    "Cc1ncc(CN2[C]SC(CCO)=C2C)c(N)n1": "thiamine",
    "CC(C)c1cccc(C(C)C)c1N1[C]C2(C)CCC1(C)CC2": "BICAAC",
}
REFUSED = {
    "diastereomers": "IPhEt-flat",
    "mesoionic": "MIC aIPr",
    "net charge of -2": "IMesSO3Na",
    "net charge of -1": "betaine",
    "net charge of +1": "NMe3tag ammoniumH",
    "2 carbene sites": "bisNHC",
    "cyclopropenylidene": "BAC",
    "acyclic": "ADC",
    "adduct": "CO2adduct CHCl3adduct",
    "write CN1[C]N(C)C=C1": "chemdrawCH2",
}


def canonical(ligand):
    entry = catalogue.look_up(ligand)
    return Chem.CanonSmiles(entry.smiles if entry else ligand)


def verdict(source):
    ligands, refusals = resolve(source)
    (only,) = [ligand.smiles for ligand in ligands] + [refusal.cause for refusal in refusals]
    return only


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.fixture
def cases(shared):
    return shared / "cases" / "structures"


def test_ligands_as_chemists_vendors_and_databases_write_them(cases):
    ligands, refusals = resolve(cases / "drawn.csv")
    assert {each.name: each.smiles for each in ligands} == {
        name: canonical(ligand) for ligand, names in DRAWN.items() for name in names.split()
    }
    causes = {name: cause for cause, names in REFUSED.items() for name in names.split()}
    assert {each.ligand for each in refusals if causes[each.ligand] in each.cause} == set(causes)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("IMes_alias.mol", {"IMes_alias": "IMes"}),
        ("KUHKUV.mol", {"KUHKUV": "CN1[C]C2=[N+]([N-]1)[C@@H]1CCCC[C@H]1OC2"}),
        ("KUHKUV.xyz", {"KUHKUV": "CN1[C]C2=[N+]([N-]1)[C@@H]1CCCC[C@H]1OC2"}),
        ("EQENAQ.mol", {"EQENAQ": "CN1[C]c2ccccc2N1C"}),
        ("POGTOW.xyz", {"POGTOW": "[C]1N(c2ccccc2)[C@H]2CCCC23CCC[C@@H]3N1c1ccccc1"}),
        ("cp.xyz", {"cp": "IMe"}),
        ("tail.xyz", {"tail": "IMe"}),
        ("si.txt", {"si": "IMe"}),
        ("plate.sdf", {"A": "IMe", "B": "CCN1[C]N(C)C=C1", "C": "IEt"}),
        ("list.smi", {"A": "IMe", "B": "CCN1[C]N(C)C=C1"}),
        ("salt.cdxml", {"salt": "IMe"}),
        ("../tables/names.csv", {"IMe": "IMe", "IPr": "IPr"}),
    ],
)
def test_users_files(cases, file, expected):
    ligands = [nhc.Ligand(name, canonical(ligand)) for name, ligand in expected.items()]
    assert resolve(cases / file) == resolve(ligands) == (ligands, [])


@pytest.mark.parametrize(("file", "frames"), [("cp.xyz", 1), ("tail.xyz", 1), ("si.txt", 2)])
def test_volumes_of_coordinates_with_text_around_them(cases, file, frames):
    found = [(record["atom"], record["vbur"]) for record in nhc.measure_sterics(cases / file, 16)]
    assert found == [("Pd16", pytest.approx(62.58, abs=0.01))] * frames


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        ("Cc1[c-]n(C)n[n+]1C", TRIAZOLYLIDENE),
        ("Cc1c([Au]Cl)n(C)n[n+]1C", TRIAZOLYLIDENE),
        ("CN1N=[N+](C)C(C)=[C-]1", TRIAZOLYLIDENE),
        ("C[n+]1[c-]c2ccccc2n1C", "CN1[C]c2ccccc2N1C"),
        ("C[S+]([O-])CCn1cc[n+](C)c1", "CS(=O)CCN1[C]N(C)C=C1"),
        ("Cn1cc[n+](c1)-c1ccc([N+](=O)[O-])cc1", "CN1[C]N(c2ccc([N+](=O)[O-])cc2)C=C1"),
        ("CN1C=CN2CCP(C)(C)->[Pd](Cl)(Cl)<-[C]12", "CN1[C]N(CCP(C)C)C=C1"),
        ("CN1C=CN(C)C1=[Ag]=C1N(C)C=CN1C", "IMe"),
        ("CN1C=CN(C)C1=[Au]Cl.CCn1cc[n+](C)c1", "IMe"),
        ("CN1C=CN(C)C1=[Au]Cl.CN1C=CN(CC)C1=[Au]Cl", "2 different carbenes"),
        ("Cn1c(C)[n+](C)c(C)[c-]1", "a mesoionic carbene"),
        ("Cn1n[n+](C)cc1C", "salt of a mesoionic carbene"),
        ("Cn1cc[n+](CCS(=O)(=O)[O-])c1", "net charge of -1"),
        ("CN1[C]N(CC[N+](C)(C)C)C=C1", "net charge of +1"),
        ("CN1[C]N(CC[CH2])C=C1", "a hydrogen"),
        ("CN1[C]N(C[Hg]C)C=C1", "Hg is bound to the ligand"),
        ("Cn1cc[n+](C[n+]2ccn(C)c2)c1", "2 carbene sites"),
        ("Cn1cc[n+](C)c1C(=O)[O-]", "adduct"),
        ("Cc1[c-]c(C)[n+](C)n1C", "mesoionic or remote"),
        ("CN(C)[C]N(C)C", "acyclic"),
    ],
)
def test_one_structure_gets_one_verdict_in_every_form(tmp_path, smiles, expected):
    drawn = Chem.MolFromSmiles(smiles)
    solid = Chem.AddHs(drawn)
    rdDistGeom.EmbedMolecule(solid, randomSeed=1)
    for shift, fragment in enumerate(Chem.GetMolFrags(solid)):
        positions = solid.GetConformer().GetPositions()
        positions[list(fragment)] += 20 * shift
        solid.GetConformer().SetPositions(positions)
    files = {"flat.mol": Chem.MolToMolBlock(drawn), "solid.mol": Chem.MolToMolBlock(solid)}
    files["solid.xyz"] = Chem.MolToXYZBlock(solid)
    for source in [smiles, *(saved(tmp_path, name, text) for name, text in files.items())]:
        if " " in expected or expected in ("adduct", "acyclic"):
            assert expected in verdict(source), source
        else:
            # Only coordinates fix a sulfoxide's hand.
            assert Chem.CanonSmiles(verdict(source), useChiral=False) == canonical(expected), source


def test_the_inchi_of_each_catalogue_carbene_gives_it_back():
    for entry in catalogue.entries():
        assert verdict(Chem.MolToInchi(Chem.MolFromSmiles(entry.smiles), logLevel=None)) == entry.ligand().smiles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*N1[C]N(*)C=C1 |$Mes;;;;Mes;;$|", canonical("IMes")),
        ("CN1C=CN(C)C1=* |$;;;;;;;[M]$|", canonical("IMe")),
        ("CN1CN(C)C=C1.Cl", canonical("IMe")),
        ("C[C@H]([Ph])N1[C]N([C@H](C)[Ph])C=C1", canonical(RR)),
        (f"{RR} |&1:1,11|", canonical(RR)),
        (f"{RR} |&1:1,&2:11|", "diastereomers"),
        (f"{RR} |a:1,o1:11|", "diastereomers"),
        ("[Ar]N1[C]N([Ar])C=C1", "the label 'Ar'"),
        ("[Pr]N1[C]N(C)C=C1", "the label 'Pr'"),
        ("[Xyl]N1[C]N(C)C=C1", "the label 'Xyl'"),
        ("Cn1cc[n+](C)c1* |$;;;;;;;R$|", "no carbene site"),
        ("*C1=CN(C)[C]N1C", "cannot be calculated"),
        ("CN1[C]N(C)C=C1 CC", "not a catalogue name"),
        (Chem.MolToInchi(Chem.MolFromSmiles("Cn1cc[n+](CC(=O)NC)c1"), logLevel=None), "mobile hydrogen"),
    ],
)
def test_labels_and_fields_of_line_notations(text, expected):
    found = verdict(text)
    assert found == expected if "[C]" in expected else expected in found


def mol_with(label, how):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles("Cn1cc[n+](C)c1"))
    if how == "symbol":
        return block.replace(" C   0", f" {label:<3} 0", 1)
    group = f"M  STY  1   1 SUP\nM  SAL   1  1   1\nM  SMT   1 {label}"
    return block.replace("M  END", (group if how == "group" else f"A    1\n{label}") + "\nM  END")


def cdxml_with(label, kind):
    """An imidazolium chloride whose first atom is a label that ChemDraw has not expanded."""
    nodes = [(1, f'NodeType="{kind}"', f"<t><s>{label}</s></t>"), (2, 'Element="7"', ""), (3, "", ""), (4, "", "")]
    nodes += [(5, 'Element="7" Charge="1"', ""), (6, "", ""), (7, "", "")]
    bonds = [(1, 2, 1), (2, 3, 1), (3, 4, 2), (4, 5, 1), (5, 6, 1), (5, 7, 2), (7, 2, 1)]
    text = "".join(f'<n id="{n}" p="{10 * n} {n * n}" {attributes}>{inner}</n>' for n, attributes, inner in nodes)
    text += "".join(f'<b id="{a}{b}" B="{a}" E="{b}" Order="{order}"/>' for a, b, order in bonds)
    ion = '<fragment id="98"><n id="99" p="0 0" Element="17" Charge="-1"/></fragment>'
    return f'<CDXML><page><group><fragment id="90">{text}</fragment>{ion}</group></page></CDXML>'


@pytest.mark.parametrize("how", ["alias", "symbol", "group", "Unspecified", "GenericNickname", "Nickname", "Element"])
@pytest.mark.parametrize(
    ("label", "group"), [("Mes", "c2c(C)cc(C)cc2C"), ("tBu", "C(C)(C)C"), ("Ar", None), ("R1", None), ("Foo", None)]
)
def test_a_label_is_expanded_or_refused_and_never_methyl(tmp_path, label, group, how):
    name, text = ("a.mol", mol_with(label, how)) if how.islower() else ("a.cdxml", cdxml_with(label, how))
    found = verdict(saved(tmp_path, name, text))
    assert found == canonical(f"CN1[C]N({group})C=C1") if group else f"the label '{label}'" in found


def test_drawings_of_more_than_one_molecule_are_refused(tmp_path):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles("CCn1cc[n+](C)c1"))
    repeated = block.replace("M  END", "M  STY  1   1 SRU\nM  SAL   1  1   2\nM  SMT   1 n\nM  END")
    assert "repeating unit" in verdict(saved(tmp_path, "a.mol", repeated))
    assert "query" in verdict(saved(tmp_path, "a.mol", block.replace("M  END", "M  ALS   1  2 F C   N   \nM  END")))


def test_a_label_has_no_volume(tmp_path):
    mol = Chem.MolFromSmiles("Cn1cc[n+](C)c1")
    rdDistGeom.EmbedMolecule(mol := Chem.AddHs(mol), randomSeed=1)
    path = saved(tmp_path, "a.mol", Chem.MolToMolBlock(mol).replace("M  END", "A    1\nMes\nM  END"))
    with pytest.raises(nhc.InputError, match="stands for 'Mes'"):
        nhc.measure_sterics(path, 2)


def test_a_bad_record_of_an_sdf_costs_no_other(tmp_path):
    blocks = [Chem.MolToMolBlock(Chem.MolFromSmiles(s)) for s in ("Cn1cc[n+](C)c1", "CCO", "CCn1cc[n+](CC)c1")]
    text = f"{blocks[0]}> <Name>\nL 1\n\n$$$$\nethanol{blocks[1]}$$$$\n\n\n\nnonsense\n$$$$\n{blocks[2]}$$$$\n"
    ligands, refusals = resolve(saved(tmp_path, "a.sdf", text))
    assert ligands == [nhc.Ligand("L 1", canonical("IMe")), resolve_one("IEt")]
    assert [re.search(r"record \d", str(refusal))[0] for refusal in refusals] == ["record 2", "record 3"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "IMe\n\nIEt\n"),
        ("a.csv", 'My plate\nLigand,\n"IMe",\nIEt,\n'),
        ("a.csv", "ligand;supplier\nIMe;A\nIEt;B\n"),
        ("a.csv", "SMILES\nCN1C=CN(C)[C]1 |^3:6|\nCCn1cc[n+](CC)c1\n"),
        ("a.smi", "SMILES Name\n# salts\nCN1C=CN(C)[C]1 |^3:6|\tIMe\t96.1\nCCn1cc[n+](CC)c1\n"),
        ("a.xlsx", None),
    ],
)
def test_lists_need_no_second_column(tmp_path, name, text):
    if text is None:
        pd.DataFrame({"Name": ["IMe", "IEt"]}).to_excel(tmp_path / name, index=False)
    assert resolve(saved(tmp_path, name, text) if text else tmp_path / name) == resolve("IMe,IEt")


def test_a_dataframe_of_names():
    assert resolve(pd.DataFrame({"name": ["IMe", "IEt"]})) == resolve("IMe,IEt")


def test_a_name_is_not_looked_up_beside_a_structure_under_an_unknown_heading(tmp_path):
    assert "no header row" in verdict(saved(tmp_path, "a.csv", "name,salt SMILES\nIMe,CCn1cc[n+](CC)c1\n"))


@pytest.mark.parametrize("page_break", ["\n", "\nS12\n", "\n13\nSupporting Information\n"])
@pytest.mark.parametrize("style", ["{s} {x} {y} {z}", "{n} {z_number} 0 {x} {y} {z}", "{s}({n}),0,{x},{y},{z}"])
def test_a_page_break_does_not_cut_a_pasted_structure(tmp_path, page_break, style):
    atoms = built("IMe", "cis").geometry.to_atoms()
    lines = [
        style.format(
            s=a.symbol,
            n=a.index + 1,
            z_number=a.number,
            **{k: f"{v:.5f}" for k, v in zip("xyz", a.position, strict=True)},
        )
        for a in atoms
    ]
    text = "\n".join(["TS1", "G = -1.5", *lines[:20], page_break, *lines[20:], "", *lines]).replace(
        "-", "\N{MINUS SIGN}"
    )
    found = [record["vbur"] for record in nhc.measure_sterics(saved(tmp_path, "si.txt", text), "Pd")]
    assert found == pytest.approx([nhc.measure_sterics(atoms, "Pd")[0]["vbur"]] * 2, abs=0.001)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("C 0.0 0.0 0.0\nC 0.0 1.5\nH 0.0 0.0 1.0\n", "line 2"),
        ("C 0.0 0.0 0.0 H 1.0 0.0 0.0\n", "line 1"),
        ("Pd 0 0 0\nCI 0.0 0.0 2.3\n", "line 2"),
        ("C 0.0 0.0 0.0\nC 0.0 0.0 2.9\n", "in Å"),
    ],
)
def test_damaged_pasted_coordinates_are_refused(tmp_path, text, cause):
    with pytest.raises(nhc.InputError, match=cause):
        nhc.measure_sterics(saved(tmp_path, "si.txt", text), 1)


def test_an_xyz_file_of_several_ligands(tmp_path):
    text = xyz_text((built(name, "free").geometry, "") for name in ("IMe", "IEt"))
    assert resolve(saved(tmp_path, "a.xyz", text)) == resolve("IMe,IEt")

"""One canonical carbene SMILES from any way of drawing an NHC: carbene, ylide, salt or complex."""

from collections import Counter
from functools import partial

from rdkit import Chem, rdBase
from rdkit.Chem import rdqueries

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.ligands import sites
from nhc_descriptors.ligands.bond_orders import likely_charge, with_bond_orders
from nhc_descriptors.ligands.labels import LABEL, unknown_label
from nhc_descriptors.ligands.notations import is_inchi, parse_smiles
from nhc_descriptors.ligands.sites import UNUSUAL, Site, is_metal, the_one_carbene
from nhc_descriptors.ligands.stereo import mark_stereo_from_coordinates, settle_stereo

MAX_LIGAND_ATOMS = 400
_MAX_SMILES_LENGTH = 5000
_S_BLOCK = (3, 11, 12, 19, 20, 37, 38, 55, 56)
_CHARGED = Chem.AtomFromSmarts("[!+0]")
_NITRO = Chem.MolFromSmarts("[N+](=O)[O-]")
# A standard InChI is the same for an amide and its imidic acid, and for the tautomers of an amidine or azole.
_TAUTOMERIC = Chem.MolFromSmarts("[#7,#8,#16;!H0]-[#6,#7]=[#7,#8,#16;!$(O=C[OH]);!$(O=[N+]);!$([#7D3])]")
_ACID = Chem.MolFromSmarts("[F,Cl,Br,I;H1]")
_RADICAL = rdqueries.NumRadicalElectronsGreaterQueryAtom(0)


class _NoNeutralCarbeneError(InputError):
    """The ligand has a charge or an unpaired electron once its metal is gone."""


def carbene_from_smiles(smiles: str) -> str:
    """Return the free carbene's canonical SMILES, with its stereochemistry, from a SMILES, CXSMILES or InChI."""
    if len(smiles) > _MAX_SMILES_LENGTH:
        raise InputError(f"the SMILES is longer than the limit of {_MAX_SMILES_LENGTH} characters")
    mol = parse_smiles(smiles)
    if mol is None:
        raise InputError(f"{smiles!r} is not valid {'InChI' if is_inchi(smiles) else 'SMILES'}")
    if is_inchi(smiles) and "/f" not in smiles and mol.HasSubstructMatch(_TAUTOMERIC):
        raise InputError("an InChI does not say where the ligand's mobile hydrogen is; give the SMILES")
    return carbene_from_mol(mol)


def carbene_from_mol(drawn: Chem.Mol) -> str:
    with rdBase.BlockLogs():
        drawn.UpdatePropertyCache(strict=False)
        mol = Chem.RemoveHs(drawn, sanitize=False)
        mol.UpdatePropertyCache(strict=False)
        organic = sites.without_metal_bonds(mol)
        pieces = Chem.GetMolFrags(organic)

        def is_bound(atom: int) -> bool:
            return any(map(is_metal, mol.GetAtomWithIdx(atom).GetNeighbors()))

        def site_at(atom: int) -> Site:
            is_salt = not is_bound(atom) and mol.GetAtomWithIdx(atom).GetTotalNumHs() > 0
            return Site(next(piece for piece in pieces if atom in piece), is_salt, partial(carbene_at, mol, atom))

        carbons = sites.ring_carbons_beside_nitrogen(organic)
        if found := [site_at(atom) for atom in carbons if sites.is_site(organic.GetAtomWithIdx(atom), is_bound(atom))]:
            return the_one_carbene(found)
        if (redrawn := sites.with_metals_for_dummies(mol, carbons)) is not None:
            return carbene_from_mol(redrawn)
        found = [site_at(atom) for atom in carbons if sites.is_hydrogenated_site(organic.GetAtomWithIdx(atom))]
        if not found:
            raise sites.no_site(organic)
        if _has_metal_or_counter_ion(organic, found):
            return the_one_carbene(found)
        raise InputError(
            "no carbene site, since the carbon beside the nitrogen carries hydrogen; "
            f"if you mean the carbene, write {the_one_carbene(found)}"
        )


def carbene_at(mol: Chem.Mol, site: int, from_coordinates: bool = False) -> str:
    """Return the canonical SMILES of the ligand that holds the atom ``site``.

    With ``from_coordinates``, the molecule has only single bonds, and its conformer gives the stereochemistry.
    """
    ligand, carbon, members = _cut_out(mol, site)
    own = {atom.GetIdx() for atom in mol.GetAtomWithIdx(site).GetNeighbors()}
    contacts = [
        (metal, donor)
        for metal in filter(is_metal, mol.GetAtomsMatchingQuery(UNUSUAL))
        for donor in metal.GetNeighbors()
        if donor.GetIdx() in members and donor.GetIdx() != site
    ]
    # A second metal on several carbons, as in a ferrocenyl or an arene complex, is a part of the ligand.
    held = Counter(metal.GetIdx() for metal, donor in contacts if donor.GetAtomicNum() == 6)
    for metal, _ in contacts:
        if held[metal.GetIdx()] > 1 and metal.GetIdx() not in own and metal.GetAtomicNum() not in _S_BLOCK:
            raise _metal_within(metal)
    try:
        capped = (_capped_from_coordinates if from_coordinates else _capped_from_drawing)(ligand, carbon)
    except _NoNeutralCarbeneError:
        for metal, _ in contacts:
            if metal.GetAtomicNum() not in _S_BLOCK:
                raise _metal_within(metal) from None
        raise
    settle_stereo(capped := Chem.RWMol(capped))
    return _uncapped_smiles(capped)


def carbene_carbon(mol: Chem.Mol) -> int:
    """The index of C2 in a molecule made from a canonical carbene SMILES."""
    return next(atom.GetIdx() for atom in mol.GetAtoms() if atom.GetNumRadicalElectrons() == 2)


def thione(smiles: str) -> Chem.Mol:
    """The ligand with hydrogens and a last atom, sulfur, on C2: a stand-in that RDKit can embed."""
    mol = Chem.RWMol(Chem.AddHs(Chem.MolFromSmiles(smiles)))
    _cap(mol, carbene_carbon(mol))
    Chem.SanitizeMol(mol)
    return mol.GetMol()


def _has_metal_or_counter_ion(organic: Chem.Mol, found: list[Site]) -> bool:
    """Vendors also write a chloride as HCl."""
    ions = [*organic.GetAtomsMatchingQuery(_CHARGED), *filter(is_metal, organic.GetAtomsMatchingQuery(UNUSUAL))]
    inside = {atom for site in found for atom in site.ligand}
    return organic.HasSubstructMatch(_ACID) or any(atom.GetIdx() not in inside for atom in ions)


def _metal_within(metal: Chem.Atom) -> InputError:
    if metal.HasProp(LABEL):
        return unknown_label(metal)
    return InputError(
        f"{metal.GetSymbol()} is bound to the ligand elsewhere than at the carbene; for an anionic chelate, "
        "give the neutral ligand; metal-containing ligands are not supported"
    )


def _cut_out(drawn: Chem.Mol, site: int) -> tuple[Chem.RWMol, int, tuple[int, ...]]:
    """Return the ligand alone with a bare carbene carbon, that carbon's index, and the atoms that the ligand had."""
    mol = sites.without_metal_bonds(drawn)
    for other in mol.GetAtomWithIdx(site).GetNeighbors():
        sites.fix_hydrogens(other)
    _make_bare(mol, site)
    pieces: list[tuple[int, ...]] = []
    fragments = Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False, fragsMolAtomMapping=pieces)
    ligand, members = next(
        (Chem.RWMol(each), atoms) for each, atoms in zip(fragments, pieces, strict=True) if site in atoms
    )
    for atom in ligand.GetAtomsMatchingQuery(UNUSUAL):
        if not 0 < atom.GetAtomicNum() <= 86:
            raise unknown_label(atom)
    for atom in map(ligand.GetAtomWithIdx, range(ligand.GetNumAtoms())):
        atom.SetAtomMapNum(0)
        atom.SetIsotope(0)
    ligand.UpdatePropertyCache(strict=False)
    if (atoms := ligand.GetNumAtoms(onlyExplicit=False)) > MAX_LIGAND_ATOMS:
        raise InputError(f"{atoms} atoms, over the limit of {MAX_LIGAND_ATOMS}")
    return ligand, members.index(site), members


def _make_bare(mol: Chem.RWMol, site: int) -> None:
    """Take from the site the hydrogens, charges and double bonds in which its drawings differ."""
    carbon = mol.GetAtomWithIdx(site)
    for other in carbon.GetNeighbors():
        if other.GetAtomicNum() == 1:
            mol.RemoveBond(site, other.GetIdx())
            continue
        bond = mol.GetBondBetweenAtoms(site, other.GetIdx())
        if bond.GetBondType() != Chem.BondType.AROMATIC:
            bond.SetBondType(Chem.BondType.SINGLE)
        if other.GetAtomicNum() == 7 and other.GetDegree() + other.GetNumExplicitHs() > 3 and other.GetNumExplicitHs():
            other.SetNumExplicitHs(other.GetNumExplicitHs() - 1)  # a database's N-protonated form of the salt
        if other.GetAtomicNum() != 6:
            other.SetFormalCharge(0)
            other.SetNumRadicalElectrons(0)
    carbon.SetFormalCharge(0)
    carbon.SetNumExplicitHs(0)
    carbon.SetNumRadicalElectrons(0)
    carbon.SetNoImplicit(True)
    carbon.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)


def _cap(mol: Chem.RWMol, site: int) -> None:
    """Redraw the site as a thiocarbonyl, the one form that every resonance structure agrees on."""
    _make_bare(mol, site)
    sulfur = Chem.Atom(16)
    sulfur.SetBoolProp("cap", True)
    mol.AddBond(site, mol.AddAtom(sulfur), Chem.BondType.DOUBLE)


def _capped(ligand: Chem.Mol, site: int) -> Chem.Mol | None:
    """Return the checked thione without hydrogen atoms, or None if its bonds make no molecule."""
    mol = Chem.RWMol(ligand)
    _cap(mol, site)
    try:
        Chem.SanitizeMol(mol)
        return Chem.RemoveHs(mol)
    except Chem.MolSanitizeException:
        return None


def _capped_from_drawing(ligand: Chem.Mol, site: int) -> Chem.Mol:
    """Trust the drawing's atoms and hydrogens, but set bond orders and charges anew where drawings differ."""
    capped = _capped(ligand, site)
    is_sound = capped is not None and not _unpaired(capped)
    if capped is not None and is_sound:
        if charge := Chem.GetFormalCharge(capped):
            raise _NoNeutralCarbeneError(
                f"the carbene has a net charge of {charge:+d}; only neutral ligands are supported"
            )
        if len(capped.GetAtomsMatchingQuery(_CHARGED)) == 2 * len(capped.GetSubstructMatches(_NITRO)):
            return capped
    solved = with_bond_orders(ligand, site)
    if solved is not None and (redrawn := _capped(solved, site)) is not None:
        return redrawn
    if is_sound:
        return capped
    if capped is None:
        raise _NoNeutralCarbeneError("its bonds and hydrogens make no neutral carbene; check the valences")
    raise _NoNeutralCarbeneError(
        f"an atom of {_unpaired(capped)[0].GetSymbol()} besides the carbene has unpaired electrons: "
        "a hydrogen is missing, or it is a radical, which is not supported"
    )


def _capped_from_coordinates(ligand: Chem.Mol, site: int) -> Chem.Mol:
    if (solved := with_bond_orders(ligand, site)) is not None:
        mark_stereo_from_coordinates(solved)
        if (capped := _capped(solved, site)) is not None:
            return capped
    charge = likely_charge(ligand, site)
    cause = f"has a net charge of {charge:+d}" if charge else "is charged"
    raise _NoNeutralCarbeneError(
        f"the carbene {cause}, unless it has unpaired electrons or lacks a hydrogen atom; "
        "only neutral, closed-shell ligands are supported"
    )


def _unpaired(mol: Chem.Mol) -> list[Chem.Atom]:
    return list(mol.GetAtomsMatchingQuery(_RADICAL))


def _uncapped_smiles(ligand: Chem.Mol) -> str:
    mol = Chem.RWMol(ligand)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    cap = next(atom for atom in mol.GetAtomsMatchingQuery(UNUSUAL) if atom.HasProp("cap"))
    cap.GetNeighbors()[0].SetNumRadicalElectrons(2)
    mol.RemoveAtom(cap.GetIdx())
    Chem.SanitizeMol(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    return str(Chem.CanonSmiles(Chem.MolToSmiles(mol)))

"""One canonical carbene SMILES from any way of drawing an NHC: carbene, ylide, salt or complex."""

from collections.abc import Iterator

from rdkit import Chem, rdBase

from nhc_descriptors.core.bonds import IS_METAL
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.ligands.stereo import settle_stereo

MAX_LIGAND_ATOMS = 400
_MAX_SMILES_LENGTH = 5000
RING_SIZES = range(5, 9)
SATURATED_DEGREE = {6: 4, 7: 3}  # by atomic number
# To pick atoms by: a loop over all of them in Python takes several times as long.
_NITROGEN, _UNUSUAL = Chem.AtomFromSmarts("[#7]"), Chem.AtomFromSmarts("[!#1;!#6;!#7]")


def carbene_from_smiles(smiles: str) -> str:
    """The free carbene's canonical SMILES, with its stereochemistry."""
    if len(smiles) > _MAX_SMILES_LENGTH:
        raise InputError(f"the SMILES is longer than the limit of {_MAX_SMILES_LENGTH} characters")
    mol = parse_smiles(smiles)
    if mol is None:
        raise InputError(f"{smiles!r} is not valid SMILES")
    return carbene_from_mol(mol)


def parse_smiles(smiles: str) -> Chem.Mol | None:
    """The molecule as drawn, unchecked: RDKit's checks refuse many usual drawings of carbenes."""
    # RDKit stops reading at a space or a foreign character, and would take the part before it.
    if not smiles or not smiles.isascii() or len(smiles.split()) > 1:
        return None
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles, sanitize=False)


def carbene_from_mol(drawn: Chem.Mol) -> str:
    with rdBase.BlockLogs():
        drawn.UpdatePropertyCache(strict=False)
        mol = Chem.RWMol(Chem.RemoveHs(drawn, sanitize=False))
        mol.UpdatePropertyCache(strict=False)
        site = _site(mol)
        _cap(mol, site)
        ligand = _capped_ligand(mol, site)
    _check_neutral_closed_shell(ligand)
    settle_stereo(ligand)
    return _uncapped_smiles(ligand)


def carbene_carbon(mol: Chem.Mol) -> int:
    """The index of C2 in a molecule made from a canonical carbene SMILES."""
    return next(atom.GetIdx() for atom in mol.GetAtoms() if atom.GetNumRadicalElectrons() == 2)


def thione(smiles: str) -> Chem.Mol:
    """The ligand with hydrogens and a last atom, sulfur, on C2: a stand-in that RDKit can embed."""
    mol = Chem.RWMol(Chem.AddHs(Chem.MolFromSmiles(smiles)))
    _cap(mol, carbene_carbon(mol))
    Chem.SanitizeMol(mol)
    return mol.GetMol()


def _is_metal(atom: Chem.Atom) -> bool:
    return bool(IS_METAL[atom.GetAtomicNum()])


def _atoms(mol: Chem.Mol) -> Iterator[Chem.Atom]:
    """Faster than the iterator of ``GetAtoms``."""
    return map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))


def _organic_neighbours(atom: Chem.Atom) -> list[Chem.Atom]:
    return [other for other in atom.GetNeighbors() if not _is_metal(other)]


def _site(mol: Chem.RWMol) -> int:
    organic = Chem.RWMol(mol)
    for metal in filter(_is_metal, mol.GetAtomsMatchingQuery(_UNUSUAL)):
        for other in metal.GetNeighbors():
            organic.RemoveBond(metal.GetIdx(), other.GetIdx())
    in_ring = {atom for ring in Chem.GetSymmSSSR(organic) if len(ring) in RING_SIZES for atom in ring}
    beside = {other.GetIdx() for nitrogen in mol.GetAtomsMatchingQuery(_NITROGEN) for other in nitrogen.GetNeighbors()}
    return the_one_site([index for index in in_ring & beside if _is_site(mol.GetAtomWithIdx(index))])


def the_one_site(sites: list[int]) -> int:
    if not sites:
        raise InputError(
            "no carbene site: expected a carbene, ylide, azolium C-H or metal-bound carbon beside a "
            "substituted nitrogen, in a ring of 5 to 8 atoms"
        )
    if len(sites) > 1:
        raise InputError(f"{len(sites)} carbene sites; only ligands with one are supported")
    return sites[0]


def _is_site(atom: Chem.Atom) -> bool:
    around = _organic_neighbours(atom)
    nitrogens = [other for other in around if other.GetAtomicNum() == 7]
    if atom.GetAtomicNum() != 6 or len(around) != 2:
        return False
    if not any(len(_organic_neighbours(n)) + n.GetTotalNumHs() == 3 for n in nitrogens):
        return False
    if atom.GetDegree() > 2 or atom.GetTotalNumHs() == 0:
        return True
    if atom.GetTotalNumHs() > 1:
        return False
    if atom.GetFormalCharge() == 1:
        return True
    # An azolium's or iminium's C-H. Its other neighbour tells it from a backbone or pyridinium C-H.
    if not any(other.GetFormalCharge() == 1 for other in around):
        return False
    return all(other.GetTotalDegree() >= SATURATED_DEGREE.get(other.GetAtomicNum(), 0) for other in around)


def _cap(mol: Chem.RWMol, site: int) -> None:
    """Redraw the site as a thiocarbonyl, the one form that every resonance structure agrees on."""
    carbon = mol.GetAtomWithIdx(site)
    for other in carbon.GetNeighbors():
        if _is_metal(other):
            mol.RemoveBond(site, other.GetIdx())
            continue
        bond = mol.GetBondBetweenAtoms(site, other.GetIdx())
        if bond.GetBondType() != Chem.BondType.AROMATIC:
            bond.SetBondType(Chem.BondType.SINGLE)
        if other.GetAtomicNum() != 6:
            other.SetFormalCharge(0)
    carbon.SetFormalCharge(0)
    carbon.SetNumExplicitHs(0)
    carbon.SetNumRadicalElectrons(0)
    carbon.SetNoImplicit(True)
    carbon.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    sulfur = Chem.Atom(16)
    sulfur.SetBoolProp("cap", True)
    mol.AddBond(site, mol.AddAtom(sulfur), Chem.BondType.DOUBLE)


def _capped_ligand(mol: Chem.RWMol, site: int) -> Chem.Mol:
    """The capped ligand alone, without counter-ions, solvent, the metal or its other ligands."""
    members: list[tuple[int, ...]] = []
    fragments = Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False, fragsMolAtomMapping=members)
    ligand = next(fragment for fragment, atoms in zip(fragments, members, strict=True) if site in atoms)
    for atom in ligand.GetAtomsMatchingQuery(_UNUSUAL):
        if _is_metal(atom):
            raise InputError(
                f"{atom.GetSymbol()} is bound to the ligand elsewhere than at the carbene; for a chelate, "
                "give the free ligand; metal-containing ligands are not supported"
            )
        if not 0 < atom.GetAtomicNum() <= 86:
            raise InputError(f"it holds the atom {atom.GetSymbol()!r}, which cannot be calculated")
    for atom in _atoms(ligand):
        atom.SetAtomMapNum(0)
        atom.SetIsotope(0)
    try:
        Chem.SanitizeMol(ligand)
    except Chem.MolSanitizeException as error:
        raise InputError(
            f"its bonds do not make a neutral carbene ({error}); mesoionic carbenes are not supported"
        ) from error
    ligand = Chem.RemoveHs(ligand)
    if (atoms := ligand.GetNumAtoms(onlyExplicit=False) - 1) > MAX_LIGAND_ATOMS:
        raise InputError(f"{atoms} atoms, over the limit of {MAX_LIGAND_ATOMS}")
    return ligand


def _check_neutral_closed_shell(ligand: Chem.Mol) -> None:
    if charge := Chem.GetFormalCharge(ligand):
        raise InputError(f"the carbene has a net charge of {charge:+d}; only neutral ligands are supported")
    for atom in _atoms(ligand):
        if atom.GetNumRadicalElectrons():
            raise InputError(
                f"an atom of {atom.GetSymbol()} besides the carbene has unpaired electrons: a missing hydrogen, "
                "a radical or a mesoionic carbene, which are not supported"
            )


def _uncapped_smiles(ligand: Chem.Mol) -> str:
    mol = Chem.RWMol(ligand)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    cap = next(atom for atom in mol.GetAtomsMatchingQuery(_UNUSUAL) if atom.HasProp("cap"))
    cap.GetNeighbors()[0].SetNumRadicalElectrons(2)
    mol.RemoveAtom(cap.GetIdx())
    Chem.SanitizeMol(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    return str(Chem.CanonSmiles(Chem.MolToSmiles(mol)))

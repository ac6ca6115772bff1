"""Finding the carbene carbon in a drawing, and saying why there is none."""

from collections.abc import Callable
from typing import NamedTuple

from rdkit import Chem

from nhc_descriptors.core.bonds import IS_METAL
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.ligands.labels import ANY_METAL, LABEL

RING_SIZES = range(5, 9)
SATURATED_DEGREE = {6: 4, 7: 3}  # by atomic number
# To pick atoms by: a loop over all of them in Python takes several times as long.
_NITROGEN, UNUSUAL = Chem.AtomFromSmarts("[#7]"), Chem.AtomFromSmarts("[!#1;!#6;!#7]")
_NO_SITE = (
    "no carbene site: expected a carbene, ylide, azolium C-H or metal-bound carbon beside a substituted nitrogen, "
    "in a ring of 5 to 8 atoms"
)
_OTHER_SALT = (
    "the salt of a mesoionic carbene or a pyrazolylidene, which has no C-H between two heteroatoms; "
    "give the carbene's SMILES, with [C] at the site"
)
_REMOTE = "a mesoionic or remote carbene with no nitrogen beside it, which is not supported"
# These look only at neighbours and hydrogens, so that they serve drawings and coordinates alike.
_NEAR_MISSES = {
    "[#7X3]~[#6R](~[#7X3,#8X2,#16X2])~[$([#6X3](~[#8X1])~[#8X1]),$([#6X4](~Cl)(~Cl)~Cl),#16X1,#34X1,#5X4]": (
        "an adduct of a carbene; give the carbene, its azolium salt or a metal complex"
    ),
    "[#6X3H1]1~[#7X3]~[#7X2,#6X3H0&!$(*~[X1])]~[#7X3]~[#6X3]~1": _OTHER_SALT,
    "[#6X3H1]1~[#7X3]~[#7X3]~[#6X3;!$(*~[X1;!#1])]~[#6X3]~1": _OTHER_SALT,
    "[#6X2]1~[#6X3]~[#7X3]~[#7X3]~[#6X3]~1": _REMOTE,
    "[#6X2]1~[#6X3]~[#6X3]~[#7X3]~[#6X3]~[#6X3]~1": _REMOTE,
    "[#7X3]~[#6;X2,X3&H1]~[#7X3]": "the carbene is acyclic or its ring has not 5 to 8 atoms, which is not supported",
    "[#6;X2,X3&H1]1~[#6X3]~[#6X3]~1": "a cyclopropenylidene; only carbenes beside a ring nitrogen are supported",
}


class Site(NamedTuple):
    """A carbene carbon. ``ligand`` holds the atoms of its ligand, and ``read`` gives the carbene's SMILES."""

    ligand: tuple[int, ...]
    is_salt: bool
    read: Callable[[], str]


def the_one_carbene(sites: list[Site]) -> str:
    """Return the ligand of a structure. Its copies and mirror images are one, and an azolium beside it is an ion."""
    by_ligand: dict[tuple[int, ...], list[Site]] = {}
    for site in sites:
        by_ligand.setdefault(site.ligand, []).append(site)
    carbenes = [each for each in by_ligand.values() if not all(site.is_salt for site in each)]
    found: list[str] = []
    for each in carbenes or by_ligand.values():
        if len(each) > 1:
            raise InputError(f"{len(each)} carbene sites; only ligands with one are supported")
        if (smiles := each[0].read()) not in found and (not found or _mirrored(smiles) not in found):
            found.append(smiles)
    if len(found) > 1:
        raise InputError(f"holds {len(found)} different carbenes ({' and '.join(found)}); give the one that you mean")
    return found[0]


def _mirrored(smiles: str) -> str:
    return str(Chem.CanonSmiles("@".join(part.replace("@", "@@") for part in smiles.split("@@"))))


def is_metal(atom: Chem.Atom) -> bool:
    return bool(IS_METAL[atom.GetAtomicNum()])


def fix_hydrogens(atom: Chem.Atom) -> None:
    """Keep an atom's hydrogens as they are, where RDKit would add one for each bond that the atom loses."""
    atom.SetNumExplicitHs(atom.GetTotalNumHs())
    atom.SetNoImplicit(True)
    atom.UpdatePropertyCache(strict=False)


def without_metal_bonds(mol: Chem.Mol) -> Chem.RWMol:
    organic = Chem.RWMol(mol)
    for metal in filter(is_metal, mol.GetAtomsMatchingQuery(UNUSUAL)):
        for other in metal.GetNeighbors():
            donor = organic.GetAtomWithIdx(other.GetIdx())
            hydrogens = donor.GetTotalNumHs()
            organic.RemoveBond(metal.GetIdx(), other.GetIdx())
            donor.UpdatePropertyCache(strict=False)
            if donor.GetAtomicNum() != 6:
                # A donor drawn with a plain bond has the charge or the extra hydrogen that its valence then needs.
                hydrogens = min(hydrogens, donor.GetTotalNumHs())
                donor.SetFormalCharge(min(donor.GetFormalCharge(), 0))
            donor.SetNumExplicitHs(hydrogens)
            donor.SetNoImplicit(True)
    organic.UpdatePropertyCache(strict=False)
    return organic


def ring_carbons_beside_nitrogen(organic: Chem.Mol) -> list[int]:
    in_ring = {atom for ring in Chem.GetSymmSSSR(organic) if len(ring) in RING_SIZES for atom in ring}
    nitrogens = [atom for atom in organic.GetAtomsMatchingQuery(_NITROGEN) if atom.GetTotalDegree() >= 3]
    return sorted(in_ring & {o.GetIdx() for atom in nitrogens for o in atom.GetNeighbors() if o.GetAtomicNum() == 6})


def is_site(atom: Chem.Atom, is_bound: bool) -> bool:
    """Know a carbene, an ylide, a metal-bound carbon and an azolium's C-H, in a drawing without its metal bonds."""
    around = atom.GetNeighbors()
    if len(around) != 2 or not any(other.GetAtomicNum() == 7 and other.GetTotalDegree() == 3 for other in around):
        return False
    if is_bound or atom.GetTotalNumHs() == 0:
        return True
    if atom.GetTotalNumHs() > 1:
        return False
    # An azolium's or iminium's C-H. Its other neighbour tells it from a backbone or pyridinium C-H.
    is_iminium = any(other.GetFormalCharge() == 1 for other in around) and all(map(_is_saturated, around))
    return atom.GetFormalCharge() == 1 or is_iminium


def is_hydrogenated_site(atom: Chem.Atom) -> bool:
    """Know the CH2 or [CH] that a database makes of a carbene: its neighbours are heteroatoms or quaternary."""
    around = atom.GetNeighbors()
    return len(around) == 2 and all(
        _is_saturated(other) and not (other.GetAtomicNum() == 6 and other.GetTotalNumHs()) for other in around
    )


def _is_saturated(atom: Chem.Atom) -> bool:
    return bool(atom.GetTotalDegree() >= SATURATED_DEGREE.get(atom.GetAtomicNum(), 0))


def with_metals_for_dummies(mol: Chem.Mol, carbons: list[int]) -> Chem.Mol | None:
    """Take a bare dummy atom on one of these carbons for the metal, or return None if there is none."""
    dummies = [
        other.GetIdx()
        for atom in map(mol.GetAtomWithIdx, carbons)
        for other in atom.GetNeighbors()
        if atom.GetDegree() == 3 and not atom.GetTotalNumHs() and not other.GetAtomicNum() and not other.HasProp(LABEL)
    ]
    redrawn = Chem.RWMol(mol)
    for dummy in dummies:
        redrawn.ReplaceAtom(dummy, Chem.Atom(ANY_METAL))
    return redrawn if dummies else None


def no_site(organic: Chem.Mol) -> InputError:
    """Name what the structure is instead, where it is a relative of the supported carbenes."""
    Chem.GetSymmSSSR(organic)
    causes = (cause for smarts, cause in _NEAR_MISSES.items() if organic.HasSubstructMatch(Chem.MolFromSmarts(smarts)))
    return InputError(next(causes, _NO_SITE))

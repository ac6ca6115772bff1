"""Stereochemistry that must be given, and stereo marks that mean nothing."""

from itertools import combinations, product

from rdkit import Chem

from nhc_descriptors.core.errors import InputError

_MOST_CENTRES_TRIED = 4
_TAGS = (Chem.ChiralType.CHI_TETRAHEDRAL_CW, Chem.ChiralType.CHI_TETRAHEDRAL_CCW)


def ring_systems(mol: Chem.Mol) -> list[set[int]]:
    """The atoms of each set of rings that share bonds. Spiro rings stay apart."""
    systems: list[set[int]] = []
    for ring in map(set, Chem.GetSymmSSSR(mol)):
        joined = [system for system in systems if len(system & ring) > 1]
        systems = [system for system in systems if system not in joined] + [ring.union(*joined)]
    return systems


def mark_stereo_from_coordinates(mol: Chem.Mol) -> None:
    mol.UpdatePropertyCache(strict=False)
    Chem.AssignStereochemistryFrom3D(mol)


def settle_stereo(mol: Chem.RWMol) -> None:
    """Clear the marks on cages such as adamantyl, and refuse to pick one of several diastereomers.

    One open centre alone is harmless, since enantiomers have the same descriptors.
    """
    caged = _atoms_of_achiral_cages(mol)
    for atom in caged | _atoms_of_mixtures(mol):
        mol.GetAtomWithIdx(atom).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    centres, open_centres = 0, []
    for element in Chem.FindPotentialStereo(Chem.Mol(mol)):
        is_open = element.specified != Chem.StereoSpecified.Specified
        if element.type == Chem.StereoType.Bond_Double:
            if is_open and not mol.GetBondWithIdx(element.centeredOn).IsInRing():
                raise InputError("a double bond may be E or Z; give its geometry with / and \\")
        elif element.centeredOn not in caged and mol.GetAtomWithIdx(element.centeredOn).GetAtomicNum() != 7:
            centres += 1
            open_centres += [element.centeredOn] * is_open
    if open_centres and centres > 1 and _makes_a_difference(mol, open_centres):
        raise InputError(
            f"{len(open_centres)} of its {centres} stereocentres are unspecified, so it could be several "
            "diastereomers; mark them with @ and @@"
        )


def _makes_a_difference(mol: Chem.Mol, centres: list[int]) -> bool:
    """A spiro atom between two like rings looks like a centre, but both of its marks give one molecule."""
    if len(centres) > _MOST_CENTRES_TRIED:
        return True
    isomers = set()
    for tags in product(_TAGS, repeat=len(centres)):
        marked = Chem.Mol(mol)
        for centre, tag in zip(centres, tags, strict=True):
            marked.GetAtomWithIdx(centre).SetChiralTag(tag)
        isomers.add(Chem.CanonSmiles(Chem.MolToSmiles(marked)))
    return len(isomers) > 1


def _atoms_of_mixtures(mol: Chem.RWMol) -> set[int]:
    """Drop the "and" and "or" groups of a drawing, and return the centres that they leave open.

    One group over all the centres is a racemate, or an unknown enantiomer, of one diastereomer.
    """
    relative = [each for each in mol.GetStereoGroups() if each.GetGroupType() != Chem.StereoGroupType.STEREO_ABSOLUTE]
    groups = [{atom.GetIdx() for atom in group.GetAtoms()} for group in relative]
    mol.SetStereoGroups([])
    if not groups or groups[0] >= {atom.GetIdx() for atom in mol.GetAtoms() if atom.GetChiralTag() in _TAGS}:
        return set()
    return set().union(*groups)


def _atoms_of_achiral_cages(mol: Chem.Mol) -> set[int]:
    """Bridged systems that can be built in one way only: no true stereocentre, and one substituted bridge at most."""
    rings = [set(ring) for ring in Chem.GetSymmSSSR(mol)]
    bridged = [a for a, b in combinations(rings, 2) if len(a & b) > 2]
    if not bridged:
        return set()
    ranks = Chem.CanonicalRankAtoms(mol, breakTies=False, includeChirality=False)
    caged: set[int] = set()
    for system in (system for system in ring_systems(mol) if any(ring <= system for ring in bridged)):
        branched = [
            atom
            for atom in map(mol.GetAtomWithIdx, system)
            if atom.GetDegree() > 2 and atom.GetHybridization() != Chem.HybridizationType.SP2
        ]
        around = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in branched]
        chiral = any(len({ranks[other] for other in others}) == len(others) for others in around)
        substituted = [others for others in around if not system.issuperset(others)]
        if not chiral and (len(substituted) == 1 or all(len(others) == 4 for others in substituted)):
            caged |= system
    return caged

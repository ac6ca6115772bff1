"""Stereochemistry that must be given, and stereo marks that mean nothing."""

from itertools import combinations

from rdkit import Chem

from nhc_descriptors.core.errors import InputError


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


def settle_stereo(mol: Chem.Mol) -> None:
    """Clear the marks on cages such as adamantyl, and refuse to pick one of several diastereomers.

    One open centre alone is harmless, since enantiomers have the same descriptors.
    """
    caged = _atoms_of_achiral_cages(mol)
    for atom in caged:
        mol.GetAtomWithIdx(atom).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    centres, open_centres = 0, 0
    for element in Chem.FindPotentialStereo(Chem.Mol(mol)):
        is_open = element.specified != Chem.StereoSpecified.Specified
        if element.type == Chem.StereoType.Bond_Double:
            if is_open and not mol.GetBondWithIdx(element.centeredOn).IsInRing():
                raise InputError("a double bond may be E or Z; give its geometry with / and \\")
        elif element.centeredOn not in caged and mol.GetAtomWithIdx(element.centeredOn).GetAtomicNum() != 7:
            centres, open_centres = centres + 1, open_centres + is_open
    if open_centres and centres > 1:
        raise InputError(
            f"{open_centres} of its {centres} stereocentres are unspecified, so it could be several "
            "diastereomers; mark them with @ and @@"
        )


def _atoms_of_achiral_cages(mol: Chem.Mol) -> set[int]:
    """Bridged systems that can be built in one way only: no true stereocentre, and one substituted bridge at most."""
    rings = [set(ring) for ring in Chem.GetSymmSSSR(mol)]
    bridged = [a for a, b in combinations(rings, 2) if len(a & b) > 2]
    if not bridged:
        return set()
    ranks = Chem.CanonicalRankAtoms(mol, breakTies=False, includeChirality=False)
    caged: set[int] = set()
    for system in (system for system in ring_systems(mol) if any(ring <= system for ring in bridged)):
        branched = [atom for atom in map(mol.GetAtomWithIdx, system) if atom.GetDegree() > 2]
        around = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in branched]
        chiral = any(len({ranks[other] for other in others}) == len(others) for others in around)
        substituted = [others for others in around if not system.issuperset(others)]
        if not chiral and (len(substituted) == 1 or all(len(others) == 4 for others in substituted)):
            caged |= system
    return caged

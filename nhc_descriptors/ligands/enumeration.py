"""Ligands from cores and wingtips: the call behind ``nhc enumerate``."""

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rdkit import Chem, rdBase

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.core.tables.reading import read_columns
from nhc_descriptors.core.text import listing, split_names
from nhc_descriptors.ligands import catalogue
from nhc_descriptors.ligands.carbene import carbene_from_mol
from nhc_descriptors.ligands.notations import parse_smiles

if TYPE_CHECKING:
    import pandas as pd

MAX_COMBINATIONS = 50_000


class _Part(NamedTuple):
    name: str
    mol: Chem.Mol
    joints: list[int]
    is_core: bool


_METHYL = _Part("", Chem.MolFromSmiles("*C"), [0], False)
_PROBE = _Part("", Chem.MolFromSmiles("*C[SiH2]I"), [0], False)  # unlike any part of a core


def enumerate_ligands(
    cores: str | Iterable[str] = (),
    wingtips: str | Iterable[str] = (),
    *,
    unsymmetrical: bool = False,
    fragments: PathLike | None = None,
) -> "pd.DataFrame":
    """Combine cores with wingtips.

    A part is a name, or a SMILES with ``*`` where it joins. Where no cores or no wingtips are given, all of the
    ``fragments`` table's are taken, or else all of the catalogue's.

    Args:
        cores: The cores.
        wingtips: The wingtips.
        unsymmetrical: Whether each core also gets each pair of different wingtips.
        fragments: A table of ``name`` and ``smiles`` that names further parts.

    Returns:
        A row for each ligand, with its ``name``, its ``smiles`` and its parts. It serves as a table of ligands.

    Example:
        >>> nhc.enumerate_ligands("imidazol", "Me,Mes")["name"].tolist()
        ['IMe', 'IMes']
    """
    import pandas as pd

    own = _read_fragments(Path(fragments)) if fragments else []
    shipped = [_part(name, smiles) for name, smiles in catalogue.parts().items()]
    chosen_cores, chosen_tips = _chosen(cores, True, own, shipped), _chosen(wingtips, False, own, shipped)
    count = sum(len(chosen_tips) ** (len(core.joints) if unsymmetrical else 1) for core in chosen_cores)
    if count > MAX_COMBINATIONS:
        raise InputError(f"{count:,} combinations, over the limit of {MAX_COMBINATIONS:,}; choose fewer parts")
    rows: dict[str, tuple[str, str, str, str]] = {}
    for core in chosen_cores:
        for tips in _tip_sets(core, chosen_tips, unsymmetrical):
            wingtip = "/".join(dict.fromkeys(tip.name for tip in tips))
            try:
                smiles = _joined(core, tips)
            except InputError as error:
                raise InputError(f"{core.name} with {wingtip}: {error}") from None
            rows.setdefault(
                smiles, (catalogue.name_of(smiles) or f"{core.name}({wingtip})", smiles, core.name, wingtip)
            )
    return pd.DataFrame(rows.values(), columns=["name", "smiles", "core", "wingtip"])


def _tip_sets(core: _Part, tips: list[_Part], unsymmetrical: bool) -> Iterator[tuple[_Part, ...]]:
    if not unsymmetrical or len(core.joints) == 1:
        return ((tip,) * len(core.joints) for tip in tips)
    is_symmetrical = _joined(core, [_METHYL, _PROBE]) == _joined(core, [_PROBE, _METHYL])
    return combinations_with_replacement(tips, 2) if is_symmetrical else product(tips, repeat=2)


def _part(name: str, smiles: str) -> _Part:
    """A core is what gives a carbene with methyl groups on its joints."""
    mol = parse_smiles(smiles)
    if mol is None:
        raise InputError(
            f"{name!r} is neither a known part nor valid SMILES; the parts are {listing(catalogue.parts(), 50)}"
        )
    joints = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetAtomicNum() == 0]
    if not 1 <= len(joints) <= 2 or any(mol.GetAtomWithIdx(joint).GetDegree() != 1 for joint in joints):
        raise InputError(f"{name!r}: mark with * the one bond by which a wingtip joins, or a core's one or two")
    try:
        _joined(_Part(name, mol, joints, True), [_METHYL] * len(joints))
    except InputError as error:
        if len(joints) > 1:
            raise InputError(f"the core {name!r}: {error}") from None
        return _Part(name, mol, joints, False)
    return _Part(name, mol, joints, True)


def _read_fragments(path: Path) -> list[_Part]:
    rows = read_columns(path, {"name": ("name", "fragment", "part", "id"), "smiles": ("smiles",)})
    found: dict[str, _Part] = {}
    for row in (row for row in rows if any(row.cells.values())):
        name = row.cells["name"] or row.cells["smiles"]
        try:
            if name.casefold() in found:
                raise InputError(f"two fragments are named {name!r}")
            found[name.casefold()] = _part(name, row.cells["smiles"])
        except InputError as error:
            raise InputError(f"{row.where}: {error}") from None
    if not found:
        raise InputError(f"{path}: the table has no fragments below its header")
    return list(found.values())


def _chosen(wanted: str | Iterable[str], are_cores: bool, own: list[_Part], shipped: list[_Part]) -> list[_Part]:
    known = {part.name.casefold(): part for part in shipped + own}
    texts = split_names(wanted, lambda text: text.casefold() in known)
    chosen = [known.get(text.casefold()) or _part(text, text) for text in texts]
    if wrong := [part.name for part in chosen if part.is_core != are_cores]:
        raise InputError(f"{listing(wrong)}: not a {'core, with a carbene' if are_cores else 'wingtip'}")
    own, shipped = ([part for part in parts if part.is_core == are_cores] for parts in (own, shipped))
    return chosen or own or shipped


def _joined(core: _Part, tips: Iterable[_Part]) -> str:
    """The canonical carbene SMILES."""
    whole = Chem.Mol(core.mol)
    for label, (joint, tip) in enumerate(zip(core.joints, tips, strict=True), start=1):
        ends = joint, whole.GetNumAtoms() + tip.joints[0]
        whole = Chem.CombineMols(whole, tip.mol)
        for end in ends:
            whole.GetAtomWithIdx(end).SetAtomMapNum(label)
    with rdBase.BlockLogs():
        whole.UpdatePropertyCache(strict=False)
        try:
            return carbene_from_mol(Chem.molzip(whole))
        except Chem.MolSanitizeException as error:
            raise InputError(f"its bonds make no molecule ({error})") from None

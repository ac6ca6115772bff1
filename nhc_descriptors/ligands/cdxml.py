"""ChemDraw's CDXML files. RDKit reads a label that ChemDraw has not expanded as carbon, so labels are found first."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from rdkit import Chem, rdBase

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.ligands.labels import FIRST_LABEL_ISOTOPE, expanded, labels_by_isotope

_PLAIN_CARBON = re.compile(r"((H\d?)?\d*C(H\d?)?[-+\u2212\u2013•·]?)?")
_CARBON_NITROGEN = Chem.MolFromSmarts("[#7]~[#6]")


def cdxml_molecules(text: str) -> list[Chem.Mol | None]:
    """Return each structure on the pages, or None where it cannot be read.

    ChemDraw keeps a counter-ion as a structure of its own. Those without a C-N bond are therefore passed over.
    """
    try:
        root = ElementTree.fromstring(text.lstrip())
        molecules = [mol for fragment in _structures(root) for mol in _molecules(root, fragment)]
    except (ElementTree.ParseError, RecursionError) as error:
        raise InputError(f"not a readable CDXML file ({error})") from None
    return [mol for mol in molecules if mol is None or mol.HasSubstructMatch(_CARBON_NITROGEN)] or molecules


def _structures(element: ElementTree.Element) -> Iterator[ElementTree.Element]:
    for child in element:
        if child.tag != "fragment":
            yield from _structures(child)
        elif child.find("b") is not None:
            yield child


def _molecules(root: ElementTree.Element, fragment: ElementTree.Element) -> list[Chem.Mol | None]:
    """RDKit drops a structure that it cannot read without a word, so it is given one at a time."""
    repeated = {
        atom
        for bracket in root.iter("bracketedgroup")
        if bracket.get("BracketUsage", "Unspecified") not in ("Unspecified", "Generic", "Component")
        for atom in bracket.get("BracketedObjectIDs", "").split()
    }
    labels: list[str] = []
    for node in fragment.iter("n"):
        if node.find("fragment") is not None:
            node.set("NodeType", "Fragment")
        label = "(...)n" if node.get("id") in repeated else _label(node)
        if label is not None:
            place: dict[str, str] = {key: node.attrib[key] for key in ("id", "p") if key in node.attrib}
            node.clear()
            node.attrib.update(place, Isotope=str(FIRST_LABEL_ISOTOPE + len(labels)))
            labels.append(label)
    document = ElementTree.Element("CDXML", BondLength=root.get("BondLength", "30"))
    ElementTree.SubElement(document, "page").append(fragment)
    try:
        with rdBase.BlockLogs():
            found = Chem.MolsFromCDXML(ElementTree.tostring(document, encoding="unicode"), False, False)
    except RuntimeError, ValueError:
        return [None]
    return [expanded(mol, labels_by_isotope(mol, labels)) for mol in found] or [None]


def _label(node: ElementTree.Element) -> str | None:
    """Return the text of a node that is neither an element nor a group that ChemDraw has expanded."""
    kind, text = node.get("NodeType", "Element"), "".join(run.text or "" for run in node.iterfind("t/s")).strip()
    if kind in ("ExternalConnectionPoint", "MultiAttachment") or node.find("fragment") is not None:
        return None
    if kind == "Element" and (node.get("Element", "6") != "6" or _PLAIN_CARBON.fullmatch(text)):
        return None
    return text or node.get("GenericNickname") or kind

"""Known ligands by name, and the usual names of their cores and wingtips."""

import csv
import difflib
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from rdkit import Chem

from nhc_descriptors.ligands.carbene import carbene_from_smiles
from nhc_descriptors.ligands.ligand import Ligand, core_and_wingtips

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Entry:
    """A catalogue ligand. ``paper`` is its catalyst number there, with how sure that is."""

    name: str
    smiles: str
    aliases: tuple[str, ...]
    paper: str

    def ligand(self) -> Ligand:
        return Ligand(self.name, carbene_from_smiles(self.smiles))


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()))


@cache
def entries() -> tuple[Entry, ...]:
    return tuple(
        Entry(row["name"], row["smiles"], tuple(row["aliases"].split()), row["paper"]) for row in _rows("catalogue.csv")
    )


def _key(name: str) -> str:
    """A name without the case, punctuation and salt that authors vary. ``*`` and ``#`` tell ligands apart."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\N{ASTERISK OPERATOR}", "*")
    plain = re.sub(r"[.·•⋅ -]h(cl|br|i|bf4|pf6|otf)$", "", plain.strip())
    return re.sub(r"[\s\-\u2010-\u2015\u2212_^(){},]", "", plain).replace("star", "*").replace("hash", "#")


@cache
def _by_key() -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in entries():
        for key in {_key(name) for name in (entry.name, *entry.aliases)}:
            found.setdefault(key, []).append(entry)
    return found


def look_up(name: str) -> Entry | None:
    """The one ligand that a name can mean. Where punctuation tells two apart, it has to be exact."""
    matches = _by_key().get(_key(name), [])
    if len(matches) > 1:
        matches = [entry for entry in matches if entry.name.casefold() == name.strip().casefold()]
    return matches[0] if matches else None


def suggestions(name: str) -> list[str]:
    close = difflib.get_close_matches(_key(name), _by_key(), n=3, cutoff=0.6)
    return list(dict.fromkeys(entry.name for key in close for entry in _by_key()[key]))


@cache
def _names_by_smiles() -> dict[str, str]:
    return {entry.ligand().smiles: entry.name for entry in entries()}


def name_of(smiles: str) -> str | None:
    """The catalogue's name for a canonical carbene SMILES."""
    return _names_by_smiles().get(smiles)


@cache
def parts() -> dict[str, str]:
    """The SMILES of known cores and wingtips by name, with ``*`` where they join."""
    return {row["name"]: str(Chem.CanonSmiles(row["smiles"])) for row in _rows("parts.csv")}


@cache
def _part_names() -> dict[str, str]:
    return {smiles: name for name, smiles in parts().items()}


def part_names(smiles: str) -> tuple[str, str]:
    """A ligand's core and its wingtips, as ``("imidazol", "Me/Mes")``. A part without a name gives its SMILES."""
    core, wingtips = core_and_wingtips(smiles)
    names = _part_names()
    return names.get(core, core), "/".join(sorted({names.get(wingtip, wingtip) for wingtip in wingtips}))


def list_ligands() -> "pd.DataFrame":
    """List the ligands that are known by name.

    Returns:
        A row for each, with its ``name``, ``core``, ``wingtip``, ``aliases`` and ``smiles``. ``paper`` is its
        catalyst's number in the paper, and says whether the paper's text states that identity.

    Example:
        >>> nhc.list_ligands().set_index("name").loc["IMe", "smiles"]
        'CN1[C]N(C)C=C1'
    """
    import pandas as pd

    known = [(entry, entry.ligand().smiles) for entry in entries()]
    rows = [(entry.name, *part_names(smiles), entry.paper, " ".join(entry.aliases), smiles) for entry, smiles in known]
    return pd.DataFrame(rows, columns=["name", "core", "wingtip", "paper", "aliases", "smiles"])

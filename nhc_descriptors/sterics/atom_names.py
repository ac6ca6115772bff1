"""Finding the atoms that the user names, and the molecule that they belong to."""

import logging
import re
from dataclasses import dataclass

from ase import Atoms
from ase.data import chemical_symbols

from nhc_descriptors.core.arrays import Ints
from nhc_descriptors.core.crystals import Crystal
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.text import listing

#: A number from 1, a CIF's label or an element; for several atoms also a range such as ``5-7`` or ``C1-C9``.
AtomName = int | str


@dataclass(frozen=True, eq=False)
class Listed:
    """The atoms as a file lists them. Only a crystal's labels are the file's own, so only they can name an atom."""

    frame: Geometry | Crystal

    def label(self, site: int) -> str:
        return self.frame.labels[site] if isinstance(self.frame, Crystal) else self.frame.label(site)

    def sites(self, name: AtomName) -> list[int]:
        """Return the places in the list, counted from 0, that a name stands for."""
        text = str(name).strip()
        if re.fullmatch(r"-?\d{1,9}", text):
            if not 1 <= int(text) <= len(self.frame):
                raise InputError(f"there is no atom {text}: atoms count from 1 to {len(self.frame)}")
            return [int(text) - 1]
        labels = self.frame.labels if isinstance(self.frame, Crystal) else []
        symbols = [chemical_symbols[number] for number in self.frame.numbers]
        for names, wanted in ((labels, text), ([*map(_plain, labels)], _plain(text)), (symbols, text.capitalize())):
            if found := [site for site, each in enumerate(names) if each == wanted]:
                return found
        first, _, last = text.partition("-")
        if first and last and (start := self.site(first)) <= (end := self.site(last)):
            return list(range(start, end + 1))
        known = f"labels such as {listing(labels, 4)}" if labels else "an element"
        raise InputError(f"there is no atom {text!r}; give atom numbers such as 1,2,5-7, or {known}")

    def site(self, name: AtomName) -> int:
        sites = self.sites(name)
        if len(sites) > 1:
            found = listing(f"{site + 1} ({self.label(site)})" for site in sites)
            raise InputError(f"{name!r} names the atoms {found}, where one is needed; give its number")
        return sites[0]


@dataclass(frozen=True, eq=False)
class Measured:
    """The atoms to measure. Symmetry may give one listed site several copies among them."""

    listed: Listed
    geometry: Geometry
    sites: list[int]
    copies: list[int]

    def atoms(self, name: AtomName) -> list[int]:
        """Return every copy of the named sites, or with ``C1#2`` the second, or with ``#2`` all second copies."""
        text, copy = _without_copy(name)
        sites = set(self.listed.sites(text) if text or not copy else self.sites)
        if copy and copy not in self.copies:
            raise InputError(f"there is no atom {name!r}: symmetry gives this molecule no copy {copy} of any atom")
        return [n for n, site in enumerate(self.sites) if site in sites and copy in (None, self.copies[n])]

    def atom(self, name: AtomName) -> int:
        """Return the first copy of a site, unless the name asks for another."""
        site = self.listed.site(_without_copy(name)[0])
        if not (atoms := self.atoms(name)):
            raise InputError(f"{self.listed.label(site)} is not in the molecule that holds the centre")
        return atoms[0]


def measured_around(frame: Geometry | Crystal, center: AtomName) -> Measured:
    """Return all the atoms of a plain geometry, or the one molecule of a crystal that holds the centre."""
    listed = Listed(frame)
    if isinstance(frame, Geometry):
        return Measured(listed, frame, list(range(len(frame))), [1] * len(frame))
    site = listed.site(_without_copy(center)[0])
    molecule = frame.molecule_at(site)
    others = frame.present.copy()
    others[molecule.sites] = False
    notes = [f"{frame.labels[site]} is in the molecule {_formula(molecule.geometry.numbers)}"]
    if others.any():
        notes.append(f"other molecules and ions are left out ({_formula(frame.numbers[others])} as listed)")
    if minor := [label for label, is_present in zip(frame.labels, frame.present, strict=True) if not is_present]:
        notes.append(f"minor or dummy sites are left out ({listing(minor, 6)})")
    if frame.name:
        logging.getLogger(__name__).info("%s: %s", frame.name, "; ".join(notes))
    return Measured(listed, molecule.geometry, molecule.sites, molecule.copies)


def _without_copy(name: AtomName) -> tuple[str, int | None]:
    found = re.fullmatch(r"(.*)#([1-9]\d{0,2})", str(name).strip())
    return (found[1], int(found[2])) if found else (str(name), None)


def _plain(label: str) -> str:
    """Papers write the label ``Pd1`` as ``Pd(1)``, and SHELX writes it as ``PD1``."""
    return re.sub(r"[()]", "", label).casefold()


def _formula(numbers: Ints) -> str:
    return str(Atoms(numbers).get_chemical_formula())

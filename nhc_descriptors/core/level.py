"""A level of theory: the one type for engines and parsers alike. Its name follows from it, and is never parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from pydantic import BaseModel

_SAME_METHOD = {"bp": "bp86", "b3lypgaussian": "b3lyp-g"}
_ZETA = ((4, r"qz|5z"), (3, r"tz|311"), (2, r"sv|dz|31|21"))


@dataclass(frozen=True)
class Level:
    """A level of theory. Its `name` appears in the columns.

    Args:
        method: The functional or the Hamiltonian. A parser puts the program's name first, unless that is TURBOMOLE,
            since programs' energies differ at one nominal level.
        basis: The basis set.
        dispersion: The dispersion correction, such as ``d3``.
        solvent: The solvent model. A parser adds what the output states about it.
        settings: Details that move an energy without changing the name, such as a grid or one element's basis set.

    Example:
        >>> nhc.Level("tpss", "def2-TZVP", "d3", "cosmo", dielectric=4.81).name
        'tpss-d3-def2-tzvp-cosmo4.81'
    """

    method: str
    basis: str = ""
    dispersion: str = ""
    solvent: str = ""
    settings: tuple[tuple[str, str], ...] = ()
    #: An engine's solvent model has a dielectric constant, or the parameters of a liquid, or both.
    dielectric: float | None = None
    liquid: str = ""
    #: An engine's program, where the method alone would not tell its numbers from another program's.
    program: str = ""
    #: The name of a fitted correction to the method.
    correction: str = ""
    #: How it differs from a commoner level that would have the same name.
    variant: str = ""

    @property
    def name(self) -> str:
        return _name(self)

    @property
    def in_gas(self) -> Self:
        return replace(self, solvent="", dielectric=None, liquid="")

    @property
    def nominal(self) -> Self:
        """The level as it would be named if it had no namesake."""
        return replace(self, variant="")

    @property
    def zeta(self) -> int:
        """The basis set's class: 0 without one, as in xTB, then from 1 for minimal to 4."""
        return next((zeta for zeta, marks in _ZETA if re.search(marks, self.basis.casefold())), int(bool(self.basis)))

    def disagreements(self, other: "Level") -> list[tuple[str, str]]:
        """This level's settings for which the other states something else."""
        theirs = dict(other.settings)
        return [(key, value) for key, value in self.settings if theirs.get(key, value) != value]

    def follows(self, scf: "Level") -> bool:
        """Whether a property step can be on that SCF's orbitals. It may print no dispersion and no dielectric."""
        return (self.method, self.basis) == (scf.method, scf.basis) and (
            self.solvent == scf.solvent or (self.solvent == "cosmo" and scf.solvent.startswith("cosmo"))
        )


@cache
def _name(level: Level) -> str:
    medium = continuum(level.solvent, level.dielectric) if level.dielectric else f"{level.solvent}-{level.liquid}"
    parts = level.program, level.method, level.correction, level.dispersion, level.basis, medium, level.variant
    return slug("-".join(filter(None, (part.strip("-") for part in parts))))


class Levels(BaseModel):
    """The names of the levels of a study's plain columns, of its conformers' ranking and of their geometries."""

    main: str
    ranking: str
    geometry: str


def distinct_names(found: Iterable[Level | None]) -> tuple[dict[Level, str], dict[str, Level]]:
    """Return each level's name, and each name's level with all the settings that were seen under it.

    Of two levels with one name and other settings, the rarer one's name says how it differs.
    """
    counts = Counter(filter(None, found))
    variants: dict[str, list[str]] = defaultdict(list)
    names: dict[Level, str] = {}
    levels: dict[str, Level] = {}
    for level in sorted(counts, key=lambda level: (-counts[level], repr(level))):
        namesakes = variants[level.name]
        name = next((name for name in namesakes if not level.disagreements(levels[name])), None)
        if name is None:
            differences = [part for other in namesakes for pair in level.disagreements(levels[other]) for part in pair]
            distinct = replace(level, variant="-".join(dict.fromkeys(differences)))
            namesakes.append(name := distinct.name)
            levels.setdefault(name, distinct)
        known = levels[name]
        names[level] = name
        levels[name] = replace(known, settings=tuple((dict(known.settings) | dict(level.settings)).items()))
    return names, levels


def slug(text: str) -> str:
    """Text that can be part of a column's name."""
    return re.sub(r"[^a-z0-9.+*()]+", "-", text.casefold().replace(",", "")).strip("-")


def functional_name(keyword: str) -> str:
    """One name for TURBOMOLE's spellings, such as ``b-p`` and ``B-P86``."""
    plain = re.sub(r"[-_](?!3c)", "", keyword.casefold())
    return _SAME_METHOD.get(plain, plain)


def continuum(model: str, dielectric: float) -> str:
    return f"{model}{dielectric:g}"

"""A level of theory, as an output states it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

_SAME_METHOD = {"bp": "bp86", "b3lypgaussian": "b3lyp-g"}
_ZETA = ((4, r"qz|5z"), (3, r"tz|311"), (2, r"sv|dz|31|21"))


@dataclass(frozen=True)
class Level:
    """``settings`` are details that move an energy without changing the name: a grid, one element's basis.

    Other programs than TURBOMOLE are named in ``method``, since their energies differ at one nominal level.
    """

    method: str
    basis: str = ""
    dispersion: str = ""
    solvent: str = ""
    settings: tuple[tuple[str, str], ...] = ()

    @property
    def name(self) -> str:
        return slug("-".join(filter(None, (self.method, self.dispersion, self.basis, self.solvent))))

    @property
    def in_gas(self) -> Self:
        return replace(self, solvent="")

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
            namesakes.append(name := slug("-".join([level.name, *dict.fromkeys(differences)])))
        known = levels.get(name, level)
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

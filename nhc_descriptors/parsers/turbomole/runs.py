"""An output's runs, one for each program that wrote to it, and what each says of its molecule and method."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level, continuum, functional_name
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.text import geometry_of, line_after, section

SCF_PROGRAMS = ("dscf", "ridft")
OPTIMISERS = ("statpt", "relax")
_BANNER = re.compile(r" *([a-z][a-z0-9]*)\w* *(?:\(.*\))? *: TURBOMOLE(?: rev\.)? *(?:V(\d[\d.-]*))?")
_STARTED = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+")
_ATOM_TABLE = re.compile(r"atomic coordinates +atom.*\n+((?: +\S+.*\n)+)")
_BASIS_ROW = re.compile(r"^ +([a-z]{1,2}) +\d+ +\d+ +\d+ +(\S+)", re.MULTILINE)
_DISPERSION = (
    ("DFT-D V3(BJ)", "d3bj"),
    ("DFT-D V3", "d3"),
    ("DFT-D4", "d4"),
    ("DFTD4", "d4"),
    ("new parameters used (C6ij", "d2"),
    ("DFT-D (empirical", "d1"),
    ("dispersion correction =", "disp"),
)


@dataclass(frozen=True, eq=False)
class Run:
    path: str
    program: str
    version: str
    text: str

    @cached_property
    def started(self) -> str:
        """The time that it printed, which sorts as text. Unlike a file's own time, it survives copying."""
        found = _STARTED.search(self.text, 0, 1000)
        return found[0] if found else ""

    @cached_property
    def _setup(self) -> str:
        """The part before the SCF's iterations."""
        end = self.text.find(" ITERATION  ENERGY")
        return self.text if end < 0 else self.text[:end]

    @cached_property
    def is_scf(self) -> bool:
        """``-proper`` repeats only the analysis."""
        return self.program in SCF_PROGRAMS and (self.failure is not None or self.text.rfind("total energy      =") > 0)

    @cached_property
    def failure(self) -> str | None:
        """Why none of its numbers can be used."""
        tail = self.text[len(self._setup) :] or self.text
        if self.program in SCF_PROGRAMS and ("did not converge" in tail or "criteria cannot be satisfied" in tail):
            return f"the SCF did not converge ({self.program})"
        if self.program == "mpshift" and re.search(r"not converge|no convergence", tail.lower()):
            return "mpshift did not converge"
        done = self.text.rfind(": all done")
        if done < 0:
            aborted = "ended abnormally" in tail or "MODTRACE" in tail
            return f"{self.program} {'ended abnormally' if aborted else 'was cut off, or is still running'}"
        return None

    def geometry(self) -> Geometry | None:
        """Return the geometry, or None for a program that prints none."""
        at = self.text.find("atomic coordinates  ")
        table = _ATOM_TABLE.match(self.text, at) if at >= 0 else None
        if not table or table.end() == len(self.text):
            return None
        rows = [line.replace("-", " -").split() for line in table[1].splitlines()]
        if min(map(len, rows)) < 5:
            raise OutputError("its geometry has an unreadable row")
        return geometry_of([row[3] for row in rows], [row[:3] for row in rows], BOHR)

    def level(self) -> Level | None:
        table = section(self._setup, "type   atoms  prim   cont   basis", "total:", last=False)
        bases = _BASIS_ROW.findall(table)
        if not bases:
            return None
        by_element = {element: "+".join(sorted({b for e, b in bases if e == element})) for element, _ in bases}
        method, description = self._functional()
        settings = {f"{element}-basis": basis for element, basis in by_element.items()}
        if self.program in SCF_PROGRAMS:
            grid = line_after(self._setup, "spherical gridsize    :").strip()
            settings |= {"program": self.program, "grid": grid, "functional": description}
        dispersion = next((name for mark, name in _DISPERSION if mark in self._setup), "")
        # Carbon's basis names the level, so that a complex and its ligand share it.
        return Level(method, by_element.get("c", bases[0][1]), dispersion, self._solvent(), tuple(settings.items()))

    def _functional(self) -> tuple[str, str]:
        """Return the functional's name, and a digest of its whole description in case two print the same name."""
        setup = re.sub(r" density functional +\n", " density functional\n", self._setup)
        lines = section(setup, " density functional\n", "spherical integration").splitlines()
        lines = [" ".join(line.split()) for line in lines if line.strip(" -") and "small grid" not in line]
        if not lines:
            if "Exc =" in self.text:
                raise OutputError("its functional is not stated in a known way")
            return "hf", ""
        title = lines[0].casefold()
        name = title.rpartition("functional:")[2].partition(" functional")[0].split()
        name = [word for word in name if word not in ("meta-gga", "gga", "global", "hybrid")]
        variant = "h" if name == ["tpss"] and "hybrid" in title else "gaussian" if "VWNIII" in "".join(lines) else ""
        return functional_name("".join(name) + variant), digest("\n".join(lines), 6)

    def _solvent(self) -> str:
        parts = []
        if "COSMO switched on" in self._setup or "COSMO RESULTS" in self.text:
            found = dielectric(line_after(section(self.text, "COSMO RESULTS", "fepsi"), "epsilon:"))
            parts.append("cosmo" if math.isnan(found) else continuum("cosmo", found))
        if "number of point charges" in self._setup:
            parts.append("point-charges")
        return "-".join(parts)


def dielectric(text: str) -> float:
    try:
        return float(text)  # also reads "infinity"
    except ValueError:
        return math.nan


def has_banner(text: str) -> bool:
    return bool(_banners(text))


def split_runs(path: str, text: str) -> list[Run]:
    banners = _banners(text)
    ends = [*(banner.start() for banner in banners[1:]), len(text)]
    return [
        Run(path, banner[1], (banner[2] or "").replace("-", "."), text[banner.start() : end])
        for banner, end in zip(banners, ends, strict=False)
    ]


def _banners(text: str) -> list[re.Match[str]]:
    starts = (text.rfind("\n", 0, mark.start()) + 1 for mark in re.finditer(": TURBOMOLE", text))
    return [banner for start in starts if (banner := _BANNER.match(text, start))]

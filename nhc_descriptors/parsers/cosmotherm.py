"""COSMOtherm's .out, .tab and .mom files: one record for each molecule, in kcal/mol and Å whatever the file's units."""

import math
import re
from dataclasses import dataclass, field

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.parsers.record import CosmoRs, Mixture, Record
from nhc_descriptors.parsers.text import REAL, line_after, real, reals

_UNITS = {"kcal/mol": 1.0, "kJ/mol": 1 / 4.184, "A^2": 1.0, "nm^2": 100.0, "A^3": 1.0, "nm^3": 1000.0}
# Each quantity's label in the .out, then its headings in the .tab and the .mom.
_PROPERTIES: dict[str, tuple[str, ...]] = {
    "cosmo_energy": ("E_COSMO+dE ", "E_COSMO+dE"),
    "gas_energy": ("E_gas ", "E_gas"),
    "dielectric_energy": ("E_diel", "E_diel"),
    "area": ("Area", "Area"),
    "volume": ("Volume", "Volume"),
    "hbond_acceptor_moment": ("H-bond moment (accept)", "Moment_HBacc", "Hb_acc3"),
    "hbond_donor_moment": ("H-bond moment (donor)", "Moment_HBdon", "Hb_don3"),
    **{f"sigma_moment_{n}": ("", f"Moment_sig{n}", f"sig{n}") for n in range(1, 7)},
}
_TERMS: dict[str, tuple[str, ...]] = {
    "gsolv": ("Gibbs Free Energy of Solvation", "Gsolv"),
    "chemical_potential": ("Chemical potential of the", "mu"),
    "interaction_energy": ("Total mean interaction energy", "H_int"),
    "misfit_energy": ("Misfit interaction energy", "H_MF"),
    "hbond_energy": ("H-Bond interaction energy", "H_HB"),
    "vdw_energy": ("VdW interaction energy", "H_vdW"),
    "ln_gamma": ("", "ln(gamma)"),
}
_INFORMATION = re.compile(r"Compound Information for \w+ +(\d+)(?: +conformer +(\d+))? *\(COSMO file (.*)\) *\n")
_RESULT = re.compile(r"\n Compound: *(\d+) +(?:Conformer: *(\d+) *)?\((.*)\)")
_LABELLED = re.compile(rf"^ (\S.*?): +({REAL}) *(\S*)", re.MULTILINE)
_LARGEST_SOLVATION = 1500  # kcal/mol; beyond it, the gas-phase energy is another molecule's or in another unit
_ESTIMATED = "no Gsolv: the gas-phase energy is COSMOtherm's own estimate, or not that of this molecule"


@dataclass
class _Molecule:
    name: str
    properties: dict[str, float] = field(default_factory=dict)
    #: Terms by solvent, temperature and own mole fraction.
    mixtures: dict[tuple[str, float, float], dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class CosmothermJob:
    """Gathers the files of one job. Read its .out first: the tables then add their longer numbers."""

    def __init__(self) -> None:
        self._molecules: dict[tuple[int, int], _Molecule] = {}
        self._names: dict[int, str] = {}
        self._version = self._parameters = ""

    def records(self, path: str) -> list[Record]:
        found = []
        for molecule in self._molecules.values():
            dropped = ("gsolv", "gas_energy") if _ESTIMATED in molecule.notes else ()
            mixtures = [Mixture(*key, _known(terms, dropped)) for key, terms in molecule.mixtures.items()]
            results = CosmoRs(molecule.name, self._parameters, _known(molecule.properties, dropped), mixtures)
            found.append(Record(path, "COSMOtherm", self._version, cosmo_rs=results, notes=tuple(molecule.notes)))
        return found

    def read_output(self, text: str) -> None:
        if error := re.search(r"^ *ERROR\b.*", text, re.MULTILINE):
            raise OutputError(f"COSMOtherm stopped: {error[0].strip()}")
        head, *jobs = text.split(" START job")
        ended = text.count(" END job") == len(jobs) and (jobs or "will terminate" in head)
        if "Total number of processed compounds" not in head or not ended:
            raise OutputError("COSMOtherm was cut off, or is still running")
        self._version = line_after(head, "COSMOtherm Version").strip()
        self._parameters = next(iter(re.findall(r"parameter file (?:\S*[/\\])?(\S+)\.ctd", head)), "")
        self._read_molecules(head)
        for job in jobs:
            for block in job.split("Results for mixture")[1:]:
                self._read_mixture(block)

    def _read_molecules(self, head: str) -> None:
        parts = _INFORMATION.split(head)[1:]
        for compound, conformer, file, block in zip(*(parts[n::4] for n in range(4)), strict=True):
            molecule = _Molecule(re.split(r"[/\\]", file.strip())[-1].rsplit(".", 1)[0], _labelled(block, _PROPERTIES))
            moments = reals(line_after(block, "Sigma moments (1-6)"))
            if len(moments) == 6:
                molecule.properties |= {f"sigma_moment_{n}": value for n, value in enumerate(moments, start=1)}
            solvation = molecule.properties.get("cosmo_energy", 0.0) - molecule.properties.get("gas_energy", math.inf)
            if "No gas phase energy" in block or not abs(solvation) < _LARGEST_SOLVATION:
                molecule.notes.append(_ESTIMATED)
            if "QM computation level" in block:
                molecule.notes.append("COSMOtherm doubts that its .cosmo file has the parameter set's level")
            self._molecules[int(compound), int(conformer or 1)] = molecule

    def _read_mixture(self, block: str) -> None:
        head, *parts = _RESULT.split(block)
        results = [(int(parts[n]), parts[n + 1], parts[n + 2], parts[n + 3]) for n in range(0, len(parts), 4)]
        self._names |= {compound: name.strip() for compound, conformer, name, _ in results if not conformer}
        numbers = map(int, " ".join(re.findall(r"Compound Nr\. *:(.*)", head)).split())
        fractions = reals(" ".join(re.findall(r"Mole Fraction *:(.*)", head)))
        temperature = reals(line_after(head, "Temperature"))
        liquid = dict(zip(numbers, fractions, strict=False))
        if not temperature or not math.isclose(sum(liquid.values()), 1, abs_tol=0.01):
            raise OutputError("a mixture has no temperature, or mole fractions that do not sum to 1")
        for compound, conformer, _, lines in results:
            if molecule := self._molecule(compound, int(conformer) if conformer else None):
                self._terms(molecule, compound, liquid, temperature[0]).update(_labelled(lines, _TERMS))

    def read_tables(self, text: str) -> None:
        """A .tab or a .mom."""
        if not text.endswith("\n"):
            raise OutputError("the table is cut off")
        for table in re.split(r"\n(?= *Property )", text):
            header = re.search(r"^ *((?:Nr|Molecule) .*?)(?: - (.*))?\n", table, re.MULTILINE)
            if not header:
                continue  # sigma profiles and potentials, or a phase diagram
            headings = header[1].split()
            rows = [line.split() for line in table[header.end() :].splitlines() if line.strip()]
            rows = [row for row in rows if headings[0] != "Nr" or row[0].isdecimal()]
            if any(len(row) != len(headings) for row in rows):
                raise OutputError("a row of the table has not one value for each heading")
            units = header[2] or line_after(table[: header.start()], "Units ")
            self._read_table(table[: header.start()], [dict(zip(headings, row, strict=True)) for row in rows], units)

    def _read_table(self, head: str, rows: list[dict[str, str]], units: str) -> None:
        # Only the .out is known to say which of the moments' units a job used.
        if "kJ" in units or "nm" in units:
            if not self._molecules:
                raise OutputError("the table is in SI units; give its .out file too")
            return
        liquid = {int(n): float(x) for n, x in re.findall(r"\bx\((\d+)\)= *(\d[\d.]*(?:E[-+]\d+)?)", head)}
        temperature = reals(line_after(head, " T="))
        self._names = {int(row["Nr"]): row["Compound"] for row in rows if "Compound" in row} | self._names
        for row in rows:
            compound = int(row.get("comp") or row.get("Nr") or 0)
            name = row.get("Compound") or row.get("Molecule/Conformer") or row.get("Molecule") or ""
            if "Nr" not in row:
                key = next((key for key, known in self._molecules.items() if known.name == name), None)
                molecule = self._molecules.setdefault(key or (-len(self._molecules), 1), _Molecule(name))
            else:
                conformer = int(row["conf"]) if "conf" in row else None
                self._molecules.setdefault((compound, conformer or 1), _Molecule(name))
                if (found := self._molecule(compound, conformer)) is None:
                    continue
                molecule = found
            values = _tabulated(row, _PROPERTIES)
            if abs(values.get("area", math.nan) - molecule.properties.get("area", math.nan)) > 0.01:
                raise OutputError(f"the table's {name} is not that of the .out file beside it")
            molecule.properties |= values
            if liquid and temperature and set(liquid) <= set(self._names):
                terms = self._terms(molecule, compound, liquid, temperature[0])
                terms.update(_tabulated(row, _TERMS) | terms)

    def _molecule(self, compound: int, conformer: int | None) -> _Molecule | None:
        """Return the molecule's entry, or None for the average over a compound's several conformers."""
        if conformer is None and (compound, 2) in self._molecules:
            return None
        return self._molecules.get((compound, conformer or 1))

    def _terms(self, molecule: _Molecule, compound: int, liquid: dict[int, float], kelvin: float) -> dict[str, float]:
        parts = sorted((re.sub(r"_c\d+$", "", self._names.get(n, str(n))), x) for n, x in liquid.items() if x > 0)
        solvent = parts[0][0] if len(parts) == 1 else "+".join(f"{x:g}-{name}" for name, x in parts)
        return molecule.mixtures.setdefault((solvent, round(kelvin, 2), liquid.get(compound, 0.0)), {})


def _labelled(lines: str, quantities: dict[str, tuple[str, ...]]) -> dict[str, float]:
    found = {}
    for label, value, unit in _LABELLED.findall(lines):
        name = next((name for name, marks in quantities.items() if marks[0] and label.startswith(marks[0])), None)
        if name and name not in found:
            if unit not in _UNITS and not name.endswith("moment"):
                raise OutputError(f"{label.strip()} is in {unit or 'no unit'}, which is not known")
            found[name] = real(value) * _UNITS.get(unit, 1.0)
    return found


def _tabulated(row: dict[str, str], quantities: dict[str, tuple[str, ...]]) -> dict[str, float]:
    cells = {name: row[heading] for name, marks in quantities.items() for heading in marks[1:] if heading in row}
    return {name: real(cell) for name, cell in cells.items() if re.fullmatch(REAL, cell) and "*" not in cell}


def _known(values: dict[str, float], dropped: tuple[str, ...]) -> dict[str, float]:
    return {name: value for name, value in values.items() if math.isfinite(value) and name not in dropped}

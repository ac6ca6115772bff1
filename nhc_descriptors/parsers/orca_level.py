"""The level of theory of an ORCA job. What ORCA prints decides, and the input's keywords only supply the names."""

import math
import re
from collections.abc import Sequence

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.level import Level, continuum
from nhc_descriptors.parsers.text import line_after, section, value_after

_FUNCTIONAL = re.compile(
    r"libxc\((.+)\)|((?:ri-)?(?:w|cam-|lc-|rev|r2?|mpw1?|[xog]3?|bh)?"
    r"(?:\w*lyp|b[13]?p(?:86|w91)?|b97|pbe|tpss|scan(?!ts)|m06|mn15|pw6b95|pw91)\S*)"
)
_DEFINITION = re.compile(
    r"(Exchange Functional|Correlation Functional|Functional name|LDAOpt|Scal[A-Z]+|range[ -]sep|RangeSep)"
    r".*?\.\.\.\. *(.*\S)"
)
_DISPERSION = {"1": "d2", "2": "d2", "3": "d3", "4": "d3bj", "5": "d4"}  # by DFTDOPT
_FITTING = (("RIJ-COSX", "rijcosx"), ("RI-JK", "rijk"), ("RIJ-ON", "rij"), ("Coulomb term is turned on", "rij"))


def orca_level(job: str, last: str, inputs: Sequence[str], preamble: str, version: str) -> Level:
    """Return the level of a ``job``, whose ``last`` SCF counts.

    ``inputs`` are its own input and then those that it inherits from. The ``preamble`` names the basis sets.
    """
    hamiltonian = section(job, "\nHamiltonian:", "General Settings:")
    if not re.search(r"DFT\(|Hartree-Fock\(", hamiltonian):
        raise OutputError("it does not state a Hartree-Fock or DFT Hamiltonian; ORCA's other methods are not read")
    keywords = " ".join(re.findall(r"^!(.*)", "\n".join(inputs), re.MULTILINE)).casefold().split()
    definition = _DEFINITION.findall(hamiltonian)
    method = _method(hamiltonian, definition, keywords, inputs[0])
    basis = _basis(preamble, keywords)
    dispersion = "" if method.endswith("-3c") else _dispersion(last, keywords)
    relativity = re.search(r"Relativistic Method +\.+ *([A-Za-z]+)", job)
    if relativity and relativity[1].casefold() not in basis.casefold():
        method += f"-{relativity[1]}"
    default_grid = "default" if version < "5" else "defgrid2"
    settings = {
        "functional": digest(str(definition), 6),
        "grid": next((word for word in keywords if "grid" in word), default_grid),
        "fitting": next((name for mark, name in _FITTING if mark in hamiltonian), "none"),
        **_contractions(job),
    }
    if surface := line_after(job, "\n  Surface type").strip(". "):
        settings["surface"] = surface
    return Level(f"orca-{method}", basis, dispersion, _medium(job, keywords, inputs[0]), tuple(settings.items()))


def _method(hamiltonian: str, definition: list[tuple[str, str]], keywords: list[str], own_input: str) -> str:
    if "DFT(" not in hamiltonian:
        return "hf-3c" if "hf-3c" in keywords else "hf"
    named = next(filter(None, map(_FUNCTIONAL.fullmatch, keywords)), None)
    if named and not re.search(r"(?i)\b(functional|exchange|correlation|scal(hfx|dfx)|rangesep\w*)\s", own_input):
        return re.sub(r"-d(3|3bj|3zero|4)$", "", named[1] or named[2])
    parts = [value for label, value in definition if label.endswith("Functional")]
    parts += [f"hfx{float(value):g}" for label, value in definition if label == "ScalHFX"]
    return "-".join([*dict.fromkeys(parts), digest(str(definition), 6)])


def _basis(preamble: str, keywords: list[str]) -> str:
    """Several jobs can share one preamble. A basis set from a file has no name, and is called ``gen``."""
    names = [name.rstrip(",") for name in re.findall(r"utilizes the basis: *(\S+)", preamble)]
    return next((word for word in keywords if word in map(str.casefold, names)), names[0] if names else "gen")


def _contractions(job: str) -> dict[str, str]:
    """Return each element's contraction, which shows a basis set that the input changed for that element."""
    table = section(job, "\nBASIS SET INFORMATION", "\nAtom ")
    rows = re.findall(r"Type (\w+) *: .*contracted to (\S+)", table)
    return {f"{element}-basis": "+".join(sorted({c for e, c in rows if e == element})) for element, _ in rows}


def _dispersion(last: str, keywords: list[str]) -> str:
    parts = []
    if "\nDispersion correction  " in last:
        option = line_after(last, "Active option DFTDOPT").strip(". ")
        parts.append(_DISPERSION.get(option, "d4" if "DFTD4" in last else "disp"))
    parts += [word for word in ("abc", "nl", "scnl") if word in keywords]
    return "-".join(parts + ["gcp"] * ("\ngCP correction  " in last))


def _medium(job: str, keywords: list[str], own_input: str) -> str:
    parts = []
    if "CPCM SOLVATION MODEL" in job or "COSMO INITIALIZATION" in job:
        scaling = line_after(job, "Epsilon function type")
        model = "smd" if "SMD CDS" in job else "cosmo" if "COSMO" in scaling or "CPCM SOLV" not in job else "cpcm"
        is_conductor = "inf" in line_after(job, "Epsilon   ").casefold()
        dielectric = math.inf if is_conductor else value_after(job, "Epsilon   ")
        if dielectric is None:
            raise OutputError("its continuum's dielectric constant is missing or has overflowed")
        parts.append(continuum("draco-" * ("draco" in keywords) + model, dielectric))
    if re.search(r"Reading point charge|point charges found", job):
        parts.append("point-charges")
    return "-".join(parts + ["field"] * bool(re.search(r"(?i)\befield\s", own_input)))

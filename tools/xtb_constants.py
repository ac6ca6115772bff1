"""Writes the constants of GFN1-xTB and GFN2-xTB that tblite uses but does not give out to their data files.

Usage: xtb_constants.py. It reads them from the installed tblite's library, so it needs Linux and binutils' ``nm``.
"""

import ctypes
import subprocess
import textwrap
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
from ase.data import chemical_symbols
from tblite import _libtblite

from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.gfn2.dispersion import charge_scaling
from nhc_descriptors.engines.tight_binding.basis import HEAVIEST, published
from nhc_descriptors.settings.sections import Solvent

LEVELS = Path(__file__).parents[1] / "templates" / "levels"
ELEMENTS = chemical_symbols[1 : HEAVIEST + 1]
SLATER_ORDER = ["1s", "2s", "3s", "4s", "5s", "2p", "3p", "4p", "5p", "3d", "4d", "5d"]
TBLITES_NAMES = {
    "chloroform": "chcl3",
    "dichloromethane": "ch2cl2",
    "carbondisulfide": "cs2",
    "diethylether": "ether",
    "furan": "furane",
}
#: D4 knows each polarisability at these imaginary frequencies, in hartree.
FREQUENCIES = np.r_[1e-6, 0.05, np.arange(1, 11) / 10, np.arange(6, 11) / 5, 2.5, 3, 4, 5, 7.5, 10]

listing = subprocess.run(["nm", "-S", _libtblite.__file__], capture_output=True, text=True, check=True).stdout
rows = (line.split() for line in listing.splitlines())
SYMBOLS = {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4}
loaded = ctypes.CDLL(_libtblite.__file__).tblite_get_version
BASE = ctypes.cast(loaded, ctypes.c_void_p).value - SYMBOLS["tblite_get_version"][0]


def array(module: str, name: str, *shape: int, kind: type = np.float64) -> np.ndarray:
    """Return a Fortran module's array, with its axes reversed."""
    start, size = SYMBOLS[f"__{module}_MOD_{name}"]
    return np.frombuffer(ctypes.string_at(BASE + start, size), kind).reshape(-1, *shape)


def listed(values: np.ndarray) -> str:
    if np.ndim(values) == 2:
        return "[\n" + "".join(textwrap.indent(listed(row), "    ") + ",\n" for row in values) + "]"
    text = ", ".join(f"{value:.9g}" for value in values)
    return f"[{text}]" if len(text) < 100 else f"[\n{textwrap.indent(textwrap.fill(text, 110), '    ')}\n]"


def write(name: str, meaning: str, lines: list[str]) -> None:
    heading = f"# {meaning}\n# tools/xtb_constants.py writes this file from tblite's library.\n"
    (LEVELS / f"{name}.toml").write_text("\n".join([heading, *lines, ""]), encoding="utf-8")


def expansion(shell: str, count: int) -> np.ndarray:
    if shell[0] == "6":
        return np.array([array("tblite_basis_slater", f"{part}{shell}") for part in ("palpha", "pcoeff")])
    place = SLATER_ORDER.index(shell)
    return np.array([array("tblite_basis_slater", f"{part}{count}", count)[place] for part in ("palpha", "pcoeff")])


def basis() -> list[str]:
    elements = (each for method in ("gfn1", "gfn2") for each in published(method)["element"].values())
    shells = sorted({pair for each in elements for pair in zip(each["shells"], each["ngauss"], strict=True)})
    radii = {"atomic": ("mctc_data_atomicrad", "atomic_rad"), "covalent": ("mctc_data_covrad", "covalent_rad_2009")}
    return [
        "# In Å, from hydrogen to radon.",
        *(f"{name}_radii = {listed((BOHR * array(*place)[:HEAVIEST]).round(4))}" for name, place in radii.items()),
        "\n# The Gaussians that stand for a Slater function with an exponent of 1, by its shell and their number.",
        "# Each has its exponents, and then the coefficients of the normalised Gaussians.\n[expansions]",
        *(f"{shell}-{count} = {listed(expansion(shell, count))}" for shell, count in shells),
    ]


def dispersion() -> list[str]:
    def reference(name: str, *shape: int, kind: type = np.float64) -> np.ndarray:
        return array("dftd4_reference", name, *shape, kind=kind)

    nucleus = array("dftd4_data_zeff", "effective_nuclear_charge")
    hardness = array("dftd4_data_hardness", "chemical_hardness")
    lines = [f"frequencies = {listed(FREQUENCIES)}"]
    for z, symbol in enumerate(ELEMENTS):
        own = z, slice(reference("refn", kind=np.int32)[z])
        partner = reference("refsys", 7, kind=np.int32)[own] - 1
        scale = reference("hcount", 7)[own] * reference("sscale")[partner]
        scale *= charge_scaling(hardness[partner], nucleus[partner], nucleus[partner] + reference("refh", 7)[own])[0]
        alphas = reference("alphaiw", 7, 23)[own] - scale[:, None] * reference("secaiw", 23)[partner]
        alphas = np.maximum(reference("ascale", 7)[own][:, None] * alphas, 0) * (partner >= 0)[:, None]
        rounded = np.floor(reference("refcn", 7)[own] + 0.5)
        alike = (rounded[:, None] == rounded).sum(axis=1) + (rounded == 0)
        lines += [
            f"\n[{symbol}]\nnucleus = {nucleus[z]:.9g}\nhardness = {hardness[z]:.9g}",
            f"electronegativity = {array('dftd4_data_en', 'pauling_en')[z]:.9g}",
            f"extent = {array('dftd4_data_r4r2', 'sqrt_z_r4_over_r2')[z]:.9g}",
            f"neighbours = {listed(reference('refcovcn', 7)[own])}",
            f"charges = {listed(reference('refq', 7)[own])}",
            f"gaussians = {listed(alike * (alike + 1) // 2)}",
            f"polarisabilities = {listed(alphas)}",
        ]
    return lines


def by_element(values: np.ndarray) -> str:
    usual = Counter(values[:HEAVIEST].tolist()).most_common(1)[0][0]
    own = {symbol: value for symbol, value in zip(ELEMENTS, values, strict=False) if value != usual}
    return "{" + ", ".join(f"{key} = {value:.9g}" for key, value in (own | {"other": usual}).items()) + "}"


def solvation() -> list[str]:
    lines = [f"# In Å.\nradii = {listed((BOHR * array('tblite_solvation_data', 'vdw_rad_d3')[:HEAVIEST]).round(6))}"]
    for solvent in get_args(Solvent):
        name = f"gfn2_alpb_{TBLITES_NAMES.get(solvent, solvent)}"
        born, surface, shift = (array(f"tblite_solvation_data_{part}", name) for part in ("alpb", "cds", "shift"))
        lines += [
            f"\n[{solvent}]\ndielectric = {born[0]:.9g}\nborn_scale = {born[1]:.9g}",
            f"born_offset = {0.1 * born[2]:.9g}  # Å\nprobe = {surface[0]:.9g}  # Å",
            f"shift = {shift[2]:.9g}  # kcal/mol",
            f"descreening = {by_element(born[3:])}",
            f"tension = {by_element(1e-5 * surface[1:95])}",
            f"hydrogen_bond = {by_element(0 - surface[95:] ** 2)}  # kcal/mol",
        ]
    return lines


write("xtb", "The radii and basis functions of GFN1-xTB and GFN2-xTB.", basis())
write(
    "d4",
    "The reference atoms of D4 (Caldeweyher et al., J. Chem. Phys. 2019, 150, 154122), in atomic units.",
    dispersion(),
)
write(
    "alpb", "ALPB for GFN2-xTB (Ehlert et al., J. Chem. Theory Comput. 2021, 17, 4250), in atomic units.", solvation()
)

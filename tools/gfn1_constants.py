"""Measures the constants of GFN1-xTB that tblite uses but does not give out, and writes them to their data file.

Usage: gfn1_constants.py. It needs the xtb program, which prints the basis functions in its Molden file.
"""

import re
import textwrap
from pathlib import Path

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from scipy.optimize import brentq
from tblite.interface import Calculator

from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.gfn1.parameters import HEAVIEST, element, published
from nhc_descriptors.execution.programs import run_program

CARBON = element(6)
GENERAL = published()["hamiltonian"]["xtb"]


def radii_with_carbon(number: int) -> tuple[float, float]:
    """The sums of the atomic and of the covalent radii in Å, read from the Hamiltonian of a carbide."""
    own, distance = element(number), 1.15 * (covalent_radii[6] + covalent_radii[number]) / BOHR
    calculator = Calculator("GFN1-xTB", np.array([6, number]), np.array([[0, 0, 0], [0, 0, distance]]))
    for name, value in {"verbosity": 0, "save-integrals": 1, "temperature": 0.1}.items():
        calculator.set(name, value)
    result = calculator.singlepoint()
    hamiltonian, overlap = result["hamiltonian-matrix"], result["overlap-matrix"]
    neighbours = (CARBON["levels"][0] - HARTREE_TO_EV * hamiltonian[0, 0]) / CARBON["kcn"][0]
    covalent = 0.75 * distance * (1 - np.log(1 / neighbours - 1) / 16)
    shell = [name[1] for name in own["shells"]].index("s")
    s = 4 + sum(2 * "spd".index(name[1]) + 1 for name in own["shells"][:shell])
    scale = GENERAL["shell"]["ss"] * (1 + GENERAL["enscale"] * (own["en"] - CARBON["en"]) ** 2)
    factor = hamiltonian[0, s] / overlap[0, s] / scale / ((hamiltonian[0, 0] + hamiltonian[s, s]) / 2)
    root = brentq(lambda t: (1 + CARBON["shpoly"][0] * t) * (1 + own["shpoly"][shell] * t) - factor, 0.9, 1.2)
    return BOHR * distance / root**2, BOHR * covalent


def expansions(number: int) -> dict[str, list[list[float]]]:
    """The element's Gaussians, scaled to a Slater exponent of 1, with the coefficients of normalised ones."""
    own, found = element(number), {}
    atom = {"atom.xyz": f"1\n\n{chemical_symbols[number]} 0 0 0\n"}
    text = run_program(
        "xtb", ["atom.xyz", "--gfn", "1", "--molden"], atom, lambda at: (at / "molden.input").read_text()
    )
    blocks = re.findall(r"^ *[spd] +\d+ +\S+ *\n((?: *[-\d.]\S*\.\S+ +\S+ *\n)+)", text, re.MULTILINE)
    for name, count, slater, block in zip(own["shells"], own["ngauss"], own["slater"], blocks, strict=True):
        # Hydrogen's 2s has its 1s mixed in, in the rows after its own.
        exponents, coefficients = np.array(block.split(), float).reshape(-1, 2)[:count].T
        power = "spd".index(name[1]) + 1.5
        coefficients /= exponents ** (power / 2)
        overlap = (2 * np.sqrt(np.outer(exponents, exponents)) / (exponents[:, None] + exponents)) ** power
        coefficients /= np.sqrt(coefficients @ overlap @ coefficients)
        found[f"{name}-{count}"] = [[float(f"{x:.9g}") for x in row] for row in (exponents / slater**2, coefficients)]
    return found


def wrapped(values: list[float]) -> str:
    return textwrap.fill(", ".join(map(str, values)) + ",", 116, initial_indent="    ", subsequent_indent="    ")


sums = np.array([radii_with_carbon(number) for number in range(1, HEAVIEST + 1)])
atomic, covalent = (sums - sums[5] / 2).round(2).T.tolist()
shells = {name: rows for number in (1, 6, 14, 32, 50, 82, 30, 46, 79) for name, rows in expansions(number).items()}
(Path(__file__).parents[1] / "templates" / "levels" / "gfn1.toml").write_text(
    "# The constants of GFN1-xTB that tblite does not give out. tools/gfn1_constants.py writes this file.\n\n"
    f"# In Å, from hydrogen to radon.\natomic_radii = [\n{wrapped(atomic)}\n]\n"
    f"covalent_radii = [\n{wrapped(covalent)}\n]\n\n"
    "# The Gaussians that stand for a Slater function with an exponent of 1, by its shell and their number.\n"
    "# Each has its exponents, and then the coefficients of the normalised Gaussians.\n[expansions]\n"
    + "".join(f"{name} = [\n    {rows[0]},\n    {rows[1]},\n]\n" for name, rows in sorted(shells.items())),
    encoding="utf-8",
)

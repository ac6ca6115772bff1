"""Writes the published radii and D3 reference values that the steric descriptors use, as morfeus has them.

Usage: steric_constants.py. Importing morfeus takes over a second, which every worker would pay for these few numbers.
"""

from pathlib import Path

from ase.data import chemical_symbols
from morfeus.d3_data import c6_reference_data, r2_r4
from morfeus.data import cov_radii_pyykko, radii_crc, radii_rahm

HEADING = """\
# Published values for each element, as morfeus has them. tools/steric_constants.py writes this file.
#
# crc: the van der Waals radius in Å, from the CRC Handbook of Chemistry and Physics.
# rahm: the atomic radius in Å, from Rahm, Hoffmann and Ashcroft, Chem. Eur. J. 2016, 22, 14625.
# covalent: the single-bond radius in Å, from Pyykkö and Atsumi, Chem. Eur. J. 2009, 15, 186.
# extent, c6: D3's factor for C8, and its C6 of two like atoms with their coordination numbers, in atomic units,
# from Grimme, Antony, Ehrlich and Krieg, J. Chem. Phys. 2010, 132, 154104.
"""
references = {number: rows.tolist() for number, rows in c6_reference_data.items()}
tables = {"crc": radii_crc, "rahm": radii_rahm, "covalent": cov_radii_pyykko, "extent": r2_r4, "c6": references}
sections = (
    f"\n[{name}]\n" + "".join(f"{chemical_symbols[number]} = {value}\n" for number, value in table.items())
    for name, table in tables.items()
)
(Path(__file__).parents[1] / "templates" / "elements.toml").write_text(HEADING + "".join(sections), encoding="utf-8")

"""The natural charges' summary table, which Gaussian and ORCA print through NBO."""

import re

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.parsers.text import REAL, by_atom, checked_charges

_TITLE = "Summary of Natural Population Analysis"
# From atom 100 on, the element and the number touch.
_ROW = re.compile(rf"^ *([A-Za-z]{{1,2}}) *(\d+) *({REAL})", re.MULTILINE)


def natural_charges(text: str, geometry: Geometry, charge: int | None) -> Floats | None:
    """Return the charges of the last analysis. An open shell's total comes before a table for each spin."""
    start = text.find(_TITLE, max(0, text.rfind("Analyzing the SCF density"), text.rfind("Job title:")))
    if start < 0:
        return None
    rows = _ROW.findall(text, start, max(start, text.find("* Total *", start)))
    return checked_charges(by_atom(((index, symbol, value) for symbol, index, value in rows), geometry), charge)

"""What cclib finds in one step of a Gaussian log. A block that it cannot read costs only what that block holds."""

import io
import logging
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nhc_descriptors.core.errors import OutputError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.multipoles import anisotropy, at_centre_of_mass
from nhc_descriptors.core.units import AU_TO_DEBYE, BOHR
from nhc_descriptors.parsers.text import checked_charges, optional

#: cclib is given only the blocks that start with these, so no other line can lead it astray.
_BLOCKS = (
    "Charge =", "NAtoms", "NBasis", "basis functions,", "Standard basis", "Polarizable Continuum", " orientation:",
    "occ. eigenvalues", "Mulliken", "Lowdin", "Total atomic charges", "Hirshfeld charges", "Dipole moment (",
    "Quadrupole moment (",
)  # fmt: skip
_SCHEMES = {
    "cm5": "CM5 charges",
    "hirshfeld": "Hirshfeld charges",
    "lowdin": "Sum of Lowdin",
    "mulliken": "Sum of Mulliken",
}


class GaussianData:
    """``setup`` is the text before the step's first SCF, and ``results`` the text from its last one on."""

    def __init__(self, setup: str, results: str) -> None:
        from cclib.parser import Gaussian

        self._results = results
        self._failed = failed = list[str]()

        class Selective(Gaussian):
            def extract(self, inputfile: Any, line: str) -> None:
                if any(mark in line for mark in _BLOCKS):
                    try:
                        super().extract(inputfile, line)
                    except Exception:  # cclib fails in many ways on what it has not seen
                        failed.append(line)

        # Without a blank line after the orbital energies, cclib goes straight on into the coefficients.
        text = setup + re.sub(r"( eigenvalues --.*\n)(?!.* eigenvalues --)", r"\1\n", results)
        try:
            self._data = data = Selective(io.StringIO(text), loglevel=logging.CRITICAL).parse()
        except Exception as error:
            raise OutputError(f"cclib could not read it ({type(error).__name__}: {error})") from error
        if not hasattr(data, "charge") or not hasattr(data, "mult"):
            raise OutputError("it does not state its charge and multiplicity")
        self.charge, self.multiplicity = int(data.charge), int(data.mult)
        self.functions: int = getattr(data, "nbasis", 0)
        self.basis: str = data.metadata.get("basis_set", "")
        self.solvent_model: str = data.metadata.get("solvent_model", "")
        self.dielectric: float | None = data.metadata.get("solvent_params", {}).get("epsilon")

    def properties(self, geometry: Geometry, is_atom: NDArray[np.bool_], notes: list[str]) -> dict[str, Any]:
        """Return fields of a record. ``is_atom`` is false for the ghost atoms, which ``geometry`` is without."""
        found: dict[str, Any] = {"charges": {}}
        for scheme, mark in _SCHEMES.items():
            if mark in self._results:
                with optional(f"{scheme} charges", notes):
                    charges = np.array(getattr(self._data, "atomcharges", {}).get(scheme, []), dtype=np.float64)
                    if len(charges) != len(is_atom):
                        raise OutputError("cclib did not find one for each atom")
                    found["charges"][scheme] = checked_charges(charges[is_atom], self.charge)
        if "occ. eigenvalues" in self._results:
            with optional("orbital energies", notes):
                found |= self._frontier_orbitals()
        if "Dipole moment (" in self._results:
            with optional("dipole", notes):
                found["dipole"] = self._moment(1) / AU_TO_DEBYE
        if "Quadrupole moment (" in self._results:
            with optional("quadrupole", notes):
                # It is the plain second moment, about the origin of the last geometry.
                tensor = self._moment(2)[[[0, 1, 2], [1, 3, 4], [2, 4, 5]]] / (AU_TO_DEBYE * BOHR)
                found["quadrupole"] = at_centre_of_mass(tensor, self._moment(1) / AU_TO_DEBYE, self.charge, geometry)
                found["quadrupole_anisotropy_printed"] = anisotropy(tensor)
        return found

    def _frontier_orbitals(self) -> dict[str, float]:
        from cclib.parser.utils import convertor

        spins = list(zip(getattr(self._data, "moenergies", ()), getattr(self._data, "homos", ()), strict=False))
        occupied = [energies[homo] for energies, homo in spins if 0 <= homo < len(energies)]
        empty = [energies[homo + 1] for energies, homo in spins if homo + 1 < len(energies)]
        is_partial = any("eigenvalues" in line for line in self._failed)
        if is_partial or not occupied or not empty or not np.isfinite(occupied + empty).all():
            raise OutputError("their table has no readable HOMO and LUMO")
        # cclib's own factor gives back the printed number.
        homo, lumo = (round(float(convertor(value, "eV", "hartree")), 10) for value in (max(occupied), min(empty)))
        return {"homo": homo, "lumo": lumo}

    def _moment(self, rank: int) -> Any:
        moments = getattr(self._data, "moments", ())
        if len(moments) <= rank or np.size(moments[rank]) != 3 * rank or not np.isfinite(moments[rank]).all():
            raise OutputError("a field is missing or has overflowed")
        return np.array(moments[rank], dtype=np.float64)

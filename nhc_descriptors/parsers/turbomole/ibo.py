"""IBO charges from a job's orbital files, since TURBOMOLE's own printout of them is not known."""

from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Orbitals
from nhc_descriptors.core.errors import CalculationError, OutputError
from nhc_descriptors.core.multipoles import at_centre_of_mass
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.turbomole.orbitals import load_wavefunction
from nhc_descriptors.populations.iao import intrinsic_analysis

NEEDS_PYSCF = 'IBO charges need PySCF, which `pip install ".[dft]"` in the project\'s folder adds'
_EMPTY_ORBITALS = 60  # among which a carbene's p(pi) orbital is looked for


def can_compute_ibo() -> bool:
    return find_spec("pyscf") is not None


def ibo_analysis(record: Record, probe_atoms: Collection[int] = ()) -> tuple[Floats, Orbitals]:
    """Charges and orbitals, once the files are shown to hold the density whose moments the record's job printed."""
    assert record.geometry and record.dipole is not None
    try:
        wavefunction = load_wavefunction(
            Path(record.path).parent, record.geometry, _EMPTY_ORBITALS if probe_atoms else 0
        )
    except (ValueError, IndexError) as error:
        raise OutputError(f"control, basis or the orbital file is not understood ({error})") from error
    if not (error_size := wavefunction.orthonormality_error()) < 1e-5:
        raise OutputError(f"the orbitals are off orthonormal by {error_size:.1g}, so they are not of this geometry")
    dipole = wavefunction.moment(1)
    if not np.abs(dipole - record.dipole).max() < 1e-3:
        raise OutputError("the orbitals do not give the dipole that the job printed")
    # Symmetry can make every state's dipole vanish.
    if record.quadrupole is not None and np.linalg.norm(dipole) < 0.01:
        quadrupole = at_centre_of_mass(wavefunction.moment(2), dipole, record.charge or 0, record.geometry)
        if not np.abs(quadrupole - record.quadrupole).max() < 1e-2:
            raise OutputError("the orbitals do not give the quadrupole that the job printed")
    try:
        return intrinsic_analysis(wavefunction, probe_atoms)
    except (CalculationError, np.linalg.LinAlgError) as error:
        raise OutputError(str(error)) from error

"""Global descriptors: frontier orbitals, ionisation and multipoles, at every level that has them."""

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.calculation import Calculation, Orbitals
from nhc_descriptors.core.column import at_level
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import AU_TO_DEBYE, HARTREE_TO_EV
from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values
from nhc_descriptors.structures.perception import Structure

_FADING = 2.0  # eV; an orbital this far from the gap counts e times less towards σ or π
_VERTICAL = "vertical, by the ions' energies; the built-in GFN2 less xtb's shift of 4.8455 eV"
_MEAN = "mean over the {} orbitals, by their weight on C2's {}, fading over 2 eV from the gap"
QUANTITIES = (
    Quantity("homo", "eV", "Energy of the highest occupied orbital"),
    Quantity("lumo", "eV", "Energy of the lowest empty orbital"),
    Quantity("gap", "eV", "LUMO less HOMO"),
    Quantity(
        "sigma_orbital", "eV", "Energy of the carbene's lone pair", _MEAN.format("occupied", "outward sp2 hybrid")
    ),
    Quantity("pi_orbital", "eV", "Energy of the carbene's empty p(pi) orbital", _MEAN.format("empty", "normal p")),
    Quantity("sigma_pi_gap", "eV", "The carbene's p(pi) orbital less its lone pair"),
    Quantity("ionisation_energy", "eV", "Ionisation energy", _VERTICAL),
    Quantity("electron_affinity", "eV", "Electron affinity", _VERTICAL),
    Quantity("dipole", "D", "Size of the dipole moment"),
    Quantity("dipole_axial", "D", "Dipole moment along the lone pair; negative when that end is negative"),
    Quantity(
        "quadrupole_anisotropy",
        "e bohr^2",
        "Anisotropy of the quadrupole moment",
        "TURBOMOLE's formula on the plain second moment, at the centre of mass",
    ),
)


def values(sample: Sample) -> Values:
    for level, calculation in sample.levels():
        if calculation.orbitals or calculation.dipole is not None:
            for quantity, value in _at_one_level(sample.structure_of(calculation), calculation):
                yield at_level(quantity, level), value


def _at_one_level(structure: Structure, calculation: Calculation) -> Values:
    if orbitals := calculation.orbitals:
        homo, lumo = HARTREE_TO_EV * orbitals.energies[orbitals.occupied - 1 : orbitals.occupied + 1]
        yield from (("homo", homo), ("lumo", lumo), ("gap", lumo - homo))
        # In a complex the lone pair has become a bond, spread over many orbitals.
        if structure.species.is_free_carbene and structure.roles["C2"] in orbitals.amplitudes:
            sigma, pi = _carbene_orbitals(structure, orbitals)
            yield from (("sigma_orbital", sigma), ("pi_orbital", pi), ("sigma_pi_gap", pi - sigma))
    if calculation.ionisation_energy is not None:
        yield "ionisation_energy", HARTREE_TO_EV * calculation.ionisation_energy
    if calculation.electron_affinity is not None:
        yield "electron_affinity", HARTREE_TO_EV * calculation.electron_affinity
    if calculation.dipole is not None:
        yield "dipole", AU_TO_DEBYE * float(np.linalg.norm(calculation.dipole))
        yield "dipole_axial", AU_TO_DEBYE * float(calculation.dipole @ structure.core_frame()[2])
    if calculation.quadrupole is not None:
        yield "quadrupole_anisotropy", anisotropy(calculation.quadrupole)


def _carbene_orbitals(structure: Structure, orbitals: Orbitals) -> tuple[float, float]:
    """Each is a mean over orbitals, since the one with most weight changes abruptly where two orbitals mix."""
    _, normal, outward = structure.core_frame()
    amplitudes, filled = orbitals.amplitudes[structure.roles["C2"]], orbitals.occupied
    energies = HARTREE_TO_EV * orbitals.energies
    sigma = _frontier_mean(energies[:filled], amplitudes[:filled] @ [1, *(np.sqrt(2) * outward)], energies[filled - 1])
    return sigma, _frontier_mean(energies[filled:], amplitudes[filled:, 1:] @ normal, energies[filled])


def _frontier_mean(energies: Floats, amplitudes: Floats, frontier: float) -> float:
    return float(np.average(energies, weights=amplitudes**2 * np.exp(-np.abs(energies - frontier) / _FADING)))

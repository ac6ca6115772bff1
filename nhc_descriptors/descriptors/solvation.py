"""Solvation energies, at the gas-phase geometry."""

from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values

QUANTITIES = (
    Quantity(
        "solvation_energy",
        "kcal/mol",
        "Energy in the level's solvent model less that in the gas phase",
        "gbe: electrostatics only; alpb: free energy, 1 mol/L in both phases",
    ),
)


def values(sample: Sample) -> Values:
    energies = {calculation.level: calculation.energy for _, calculation in sample.levels()}
    for suffix, calculation in sample.levels():
        if calculation.gas_level in energies:
            yield (
                f"solvation_energy{suffix}",
                HARTREE_TO_KCAL * (calculation.energy - energies[calculation.gas_level]),
            )

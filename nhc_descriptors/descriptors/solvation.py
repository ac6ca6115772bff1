"""Solvation: a continuum's energy and cavity, and COSMO-RS terms, all at the conformer's own geometry."""

from functools import partial

from nhc_descriptors.core.calculation import energies_by_level
from nhc_descriptors.core.column import at_level
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values

_Term = partial(Quantity, delta_at_every_level=True)
_DILUTE = "COSMO-RS at infinite dilution"
QUANTITIES = (
    Quantity(
        "solvation_energy",
        "kcal/mol",
        "Energy in the level's solvent model less that in the gas phase",
        "with a dielectric in the level's name, electrostatics only; with a solvent, free energy at 1 mol/L",
    ),
    _Term("gsolv", "kcal/mol", "Free energy of solvation", f"{_DILUTE}, in the reference state of the job"),
    _Term("chemical_potential", "kcal/mol", "Chemical potential in the solvent", _DILUTE),
    _Term("interaction_energy", "kcal/mol", "Mean interaction energy with the solvent", _DILUTE),
    _Term("misfit_energy", "kcal/mol", "Misfit part of the interaction energy", _DILUTE),
    _Term("hbond_energy", "kcal/mol", "Hydrogen-bond part of the interaction energy", _DILUTE),
    _Term("vdw_energy", "kcal/mol", "Van der Waals part of the interaction energy", _DILUTE),
    _Term("sigma_moment_{}", "", "Moment {} of the sigma profile", "as COSMOtherm scales it"),
    _Term("hbond_acceptor_moment", "", "Hydrogen-bond acceptor moment", "COSMOtherm's third"),
    _Term("hbond_donor_moment", "", "Hydrogen-bond donor moment", "COSMOtherm's third"),
    _Term("dielectric_energy", "kcal/mol", "COSMO's dielectric energy", "with the outlying-charge correction"),
    _Term("cavity_area", "Å^2", "Area of the COSMO cavity"),
    _Term("cavity_volume", "Å^3", "Volume of the COSMO cavity"),
)


def values(sample: Sample) -> Values:
    energies = energies_by_level(sample.calculations)
    for level, calculation in sample.levels():
        if calculation.energy is not None and calculation.gas_level and calculation.gas_level.name in energies:
            in_gas = energies[calculation.gas_level.name]
            yield at_level("solvation_energy", level), HARTREE_TO_KCAL * (calculation.energy - in_gas)
        for quantity, value in calculation.solvation_terms.items():
            yield at_level(quantity, level), value

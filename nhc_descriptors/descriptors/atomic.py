"""Atom-centric descriptors: charges, Fukui indices and bond orders, at the main level."""

from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values
from nhc_descriptors.descriptors.sites import path_sites

QUANTITIES = (
    Quantity("charge_{}", "e", "Partial charge ({})"),
    Quantity("fukui_plus_{}", "e", "Fukui index for nucleophilic attack ({})", "q(neutral) - q(anion)"),
    Quantity("fukui_minus_{}", "e", "Fukui index for electrophilic attack ({})", "q(cation) - q(neutral)"),
    Quantity("bond_order", "", "Bond order", "Wiberg-Mayer"),
)


def values(sample: Sample) -> Values:
    structure, calculation = sample.structure, sample.main
    per_atom = {}
    for scheme, charges in calculation.charges.items():
        per_atom[f"charge_{scheme}"] = charges
        if scheme in calculation.anion_charges:
            per_atom[f"fukui_plus_{scheme}"] = charges - calculation.anion_charges[scheme]
        if scheme in calculation.cation_charges:
            per_atom[f"fukui_minus_{scheme}"] = calculation.cation_charges[scheme] - charges
    for quantity, numbers in per_atom.items():
        for site in path_sites(structure.species, 1):
            yield from site.values(quantity, structure, numbers.item)
    if calculation.bond_orders:
        orders = {frozenset((a, b)): order for a, b, order in calculation.bond_orders}
        for site in path_sites(structure.species, 2):
            yield from site.values("bond_order", structure, lambda *pair: orders.get(frozenset(pair), 0.0))

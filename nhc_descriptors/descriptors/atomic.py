"""Atom-centric descriptors: charges, Fukui indices, shieldings and bond orders, at every level that has them."""

import math

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.column import at_level
from nhc_descriptors.descriptors.quantities import Quantity, Sample, Values
from nhc_descriptors.descriptors.sites import path_sites
from nhc_descriptors.structures.perception import Structure

QUANTITIES = (
    Quantity("charge_{}", "e", "Partial charge ({})", delta_at_every_level=True),
    Quantity("fukui_plus_{}", "e", "Fukui index for nucleophilic attack ({})", "q(neutral) - q(anion)"),
    Quantity("fukui_minus_{}", "e", "Fukui index for electrophilic attack ({})", "q(cation) - q(neutral)"),
    Quantity(
        "shielding", "ppm", "Isotropic NMR shielding", "absolute; an ECP's core adds nothing", delta_at_every_level=True
    ),
    Quantity("bond_order", "", "Bond order", "Wiberg-Mayer"),
)


def values(sample: Sample) -> Values:
    for level, calculation in sample.levels():
        if calculation.charges or calculation.bond_orders or calculation.shieldings is not None:
            yield from _at_one_level(sample.structure_of(calculation), calculation, level)


def _at_one_level(structure: Structure, calculation: Calculation, level: str) -> Values:
    per_atom = {}
    for scheme, charges in calculation.charges.items():
        per_atom[f"charge_{scheme}"] = charges
        if scheme in calculation.anion_charges:
            per_atom[f"fukui_plus_{scheme}"] = charges - calculation.anion_charges[scheme]
        if scheme in calculation.cation_charges:
            per_atom[f"fukui_minus_{scheme}"] = calculation.cation_charges[scheme] - charges
    if calculation.shieldings is not None:
        per_atom["shielding"] = calculation.shieldings
    for quantity, numbers in per_atom.items():
        for site in path_sites(structure.species, 1):
            yield from site.values(at_level(quantity, level), structure, numbers.item)
    if calculation.bond_orders:
        orders = {frozenset((a, b)): order for a, b, order in calculation.bond_orders}
        unlisted = math.nan if calculation.bond_orders_cut else 0.0
        for site in path_sites(structure.species, 2):
            yield from site.values(
                at_level("bond_order", level), structure, lambda *pair: orders.get(frozenset(pair), unlisted)
            )

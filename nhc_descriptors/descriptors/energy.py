"""Reaction energies, as products less reactants, and strain. Each is taken within one level."""

from collections.abc import Mapping

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.ensemble import AVERAGES, Ensemble
from nhc_descriptors.descriptors.quantities import Quantity, Values

_SIGN = "products less reactants"
QUANTITIES = (
    Quantity("isomerisation_energy", "kcal/mol", "Energy of trans -> cis", _SIGN, delta=False),
    Quantity("dms_loss_energy", "kcal/mol", "Energy of complex -> pdcl2 + DMS", _SIGN, delta=False),
    Quantity(
        "nhc_loss_energy", "kcal/mol", "NHC binding: energy of complex -> free + [Pd(DMS)Cl2]", _SIGN, delta=False
    ),
    Quantity("strain_energy", "kcal/mol", "Energy of the NHC as bound less that of its lowest free conformer"),
)
#: Each reference species and the templates that it is optimised from. The lowest result stands for it.
REFERENCES = {"dms": ("dms",), "pd_dms_cl2": ("pd_dms_cl2_trans", "pd_dms_cl2_cis")}
_REACTIONS = (
    ("trans", "isomerisation_energy", "cis", None),
    ("cis", "dms_loss_energy", "pdcl2", "dms"),
    ("trans", "dms_loss_energy", "pdcl2", "dms"),
    ("cis", "nhc_loss_energy", "free", "pd_dms_cl2"),
    ("trans", "nhc_loss_energy", "free", "pd_dms_cl2"),
)


def reactions(
    ensembles: Mapping[str, Ensemble], energies: Mapping[str, Floats], references: Mapping[str, float], suffix: str
) -> Values:
    """``energies`` holds each species' conformer energies at the level that ``suffix`` names."""
    for reactant, quantity, product, released in _REACTIONS:
        if reactant in ensembles and product in ensembles and (released is None or released in references):
            for statistic in AVERAGES:
                before, after = (ensembles[s].average(energies[s], statistic) for s in (reactant, product))
                change = after + (references[released] if released else 0.0) - before
                yield f"{reactant}__{quantity}{suffix}__{statistic}", HARTREE_TO_KCAL * float(change)


def with_strain(ensemble: Ensemble, bound: Floats, relaxed: Floats, suffix: str) -> Ensemble:
    return ensemble.with_column(f"strain_energy{suffix}", HARTREE_TO_KCAL * (bound - relaxed.min()))

"""What a run will cost: the call behind ``nhc estimate``. docs/benchmarks.md has the timings that it rests on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from rdkit import Chem

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.structures.species import shipped_species
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.study.results import Failure
from nhc_descriptors.settings.workflow import Workflow, load_workflow

if TYPE_CHECKING:
    import pandas as pd

# Each is a size, the CPU seconds at that size, and the power of the size that they grow with.
_XTB_LIGAND = (77, 70.0, 3.3)  # atoms of the complex
_DFT_LEVEL = (514, 17.0, 2.3)  # basis functions
_DFT_STEP = (146, 8.0, 2.3)
_DFT_STEPS = 20
_DFT_SCRATCH = (514, 0.75, 2.6)  # in GB


class Cost(NamedTuple):
    """The least is for one conformer of each species, and the most for as many as the workflow allows."""

    least_core_hours: float
    most_core_hours: float
    scratch_gb: float


def estimate(
    ligands: LigandSources, *, workflow: PathLike | Workflow | None = None, settings: Mapping[str, object] | None = None
) -> "pd.DataFrame":
    """Each ligand's cost from scratch, and the scratch space of its largest job. Outside programs are not counted.

    An input that is refused stops no other. The table's ``attrs["failures"]`` lists each with its cause.
    """
    import pandas as pd

    found, refusals = resolve_some(ligands)
    chosen = load_workflow(workflow, settings)
    if chosen.turbomole or chosen.search.program == "crest":
        raise InputError("there is no estimate for CREST or TURBOMOLE")
    needed_versions(chosen)
    names = pd.Index([ligand.name for ligand in found], name="ligand")
    table = pd.DataFrame([costs_of(ligand, chosen) for ligand in found], names)
    table.attrs["failures"] = [*map(Failure.of_input, refusals)]
    return table


def announcement(costs: Sequence[Cost]) -> str:
    least, most, scratch = zip(*costs, strict=True)
    return (
        f"from scratch, this is about {sum(least):.2g} to {sum(most):.2g} core-hours, by the number of conformers, "
        f"and each core needs up to {max(scratch):.2g} GB of scratch space"
    )


def costs_of(ligand: Ligand, workflow: Workflow) -> Cost:
    own = Counter(atom.GetSymbol() for atom in Chem.AddHs(Chem.MolFromSmiles(ligand.smiles)).GetAtoms())
    species = shipped_species() | {each.name: each for each in workflow.species}
    formulas = [own + Counter(atom.element for atom in species[name].atoms) for name in workflow.species_names]
    search = _hours(formulas[0].total(), *_XTB_LIGAND) * len(formulas) / 4
    if not (dft := workflow.pyscf):
        return Cost(search / 2, search * 2, 0.0)
    once = 0.0
    for formula in formulas:
        once += len(dft.levels) * _hours(_functions(formula, dft.basis), *_DFT_LEVEL)
        once += len(dft.strain_levels) * _hours(_functions(own, dft.basis), *_DFT_LEVEL) * (formula != own)
        if dft.optimisation_level:
            once += _DFT_STEPS * _hours(_functions(formula, dft.optimisation_basis), *_DFT_STEP)
    scratch = _scaled(max(_functions(formula, dft.basis) for formula in formulas), *_DFT_SCRATCH)
    return Cost(search + once, search + once * workflow.conformers.representatives, scratch)


def _scaled(size: int, known_size: int, known: float, power: float) -> float:
    return known * (size / known_size) ** power


def _hours(size: int, known_size: int, seconds: float, power: float) -> float:
    return _scaled(size, known_size, seconds, power) / 3600


def _functions(formula: Mapping[str, int], basis: str) -> int:
    return sum(count * _functions_of(element, basis) for element, count in formula.items())


@cache
def _functions_of(element: str, basis: str) -> int:
    from pyscf import gto

    return int(gto.M(atom=element, basis=basis, spin=None, verbose=0, parse_arg=False).nao)

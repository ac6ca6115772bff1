"""What a run will cost: the call behind ``nhc estimate``. docs/benchmarks.md has the timings that it rests on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rdkit import Chem

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSources, resolve_some
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.settings.workflow import Workflow

if TYPE_CHECKING:
    import pandas as pd

#: The atoms of a complex, the CPU seconds of the four species of its ligand, and the power that they grow with.
_XTB_LIGAND = (77, 35.0, 2.6)


class Cost(NamedTuple):
    """The least is for one conformer of each species, and the most for as many as the workflow allows."""

    least_core_hours: float
    most_core_hours: float
    scratch_gb: float


def estimate(
    ligands: LigandSources, *, workflow: PathLike | Workflow | None = None, settings: Mapping[str, object] | None = None
) -> "pd.DataFrame":
    """Say what a run would cost from scratch, without starting it. Outside programs are not counted.

    Args:
        ligands: Catalogue names, SMILES, structure files, tables or `Ligand` objects.
        workflow: A shipped workflow's name or a TOML file. The default is ``xtb``.
        settings: Changes to the workflow, such as ``{"search.effort": 2}``.

    Returns:
        A row for each ligand, with the least and the most core-hours and the scratch space of its largest job in GB.
        ``attrs["failures"]`` lists the inputs that were refused, which stop no other.

    Example:
        >>> nhc.estimate(["IMe", "IPr"])["most_core_hours"].idxmax()
        'IPr'
    """
    import pandas as pd

    found, refusals = resolve_some(ligands)
    chosen = load_workflow(workflow, settings)
    if chosen.turbomole or chosen.search.program == "crest":
        raise InputError("there is no estimate for CREST or TURBOMOLE")
    method = Method.of(chosen)
    needed_versions(chosen, method)
    names = pd.Index([ligand.name for ligand in found], name="ligand")
    table = pd.DataFrame([costs_of(ligand, chosen, method) for ligand in found], names)
    table.attrs["failures"] = refusals
    return table


def announcement(costs: Sequence[Cost]) -> str:
    least, most, scratch = zip(*costs, strict=True)
    return (
        f"from scratch, this is about {sum(least):.2g} to {sum(most):.2g} core-hours, by the number of conformers, "
        f"and each core needs up to {max(scratch):.2g} GB of scratch space"
    )


def costs_of(ligand: Ligand, workflow: Workflow, method: Method) -> Cost:
    own = Counter(atom.GetSymbol() for atom in Chem.AddHs(Chem.MolFromSmiles(ligand.smiles)).GetAtoms())
    formulas = [own + Counter(atom.element for atom in each.atoms) for each in workflow.chemistry.species.values()]
    size, seconds, power = _XTB_LIGAND
    search = seconds * (max(map(Counter.total, formulas)) / size) ** power * len(formulas) / 4 / 3600
    jobs = [engine.cost(formula) for engine in method.properties for formula in formulas]
    strain = filter(None, (engine.for_strain for engine in method.properties))
    jobs += [engine.cost(own) for engine in strain for formula in formulas if formula != own]
    jobs += [final.cost(formula, optimises=True) for formula in formulas if (final := method.final_optimiser)]
    once = sum(seconds for seconds, _ in jobs) / 3600
    if not once:
        return Cost(search / 2, search * 2, 0.0)
    return Cost(search + once, search + once * workflow.conformers.representatives, max(gb for _, gb in jobs))

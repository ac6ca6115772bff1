"""CREST's GFN-FF metadynamics, for versions 2.12 and 3."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError, InputError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.structure_files import read_ensemble, xyz_text
from nhc_descriptors.execution.programs import locate, log_holds, program_version, run_program

_FORCE_CONSTANT = 0.5  # hartree/bohr², on every distance among the held atoms


@dataclass(frozen=True, eq=False)
class CrestEnsemble:
    """All of CREST's conformers, and the lowest of each of its clusters. Both are in order of energy."""

    conformers: list[Conformer]
    representatives: list[Conformer]


def metadynamics(
    start: Molecule, held: Collection[int], window: float, clusters: int, options: Sequence[str] = ()
) -> CrestEnsemble:
    """Search with the distances among the ``held`` atoms restrained to the start's, and the bias on all others."""
    spawns_xtb = program_version("crest").startswith("2.")
    if spawns_xtb:
        locate("xtb")
    geometry = xyz_text([(start, "")])
    inputs = {"start.xyz": geometry, "reference.xyz": geometry, "held.inp": constraints(len(start), held, spawns_xtb)}
    # CREST would stop at a changed contact to the metal. The caller checks each conformer's bonds instead.
    arguments = ["start.xyz", "--gfnff", "--noreftopo", "--ewin", f"{window:g}", "--cluster", str(clusters)]
    arguments += ["-T", "1", *options, *(["--chrg", str(start.charge)] if start.charge else [])]
    return run_program("crest", arguments + (["--cinp", "held.inp"] if held else []), inputs, _read)


def constraints(atoms: int, held: Collection[int], with_reference: bool) -> str:
    """CREST 3 takes the distances from its input, and crashes on ``reference=``. For CREST 2, xtb needs that line."""
    lines = ["$constrain", *_atom_lines(held), f"  force constant={_FORCE_CONSTANT}"]
    lines += ["  reference=reference.xyz"] if with_reference else []
    return "\n".join([*lines, "$metadyn", *_atom_lines(set(range(atoms)) - set(held)), "$end", ""])


def _atom_lines(atoms: Collection[int]) -> list[str]:
    """List the atoms as ranges, since CREST dies on a long line."""
    runs = [[atom + 1 for _, atom in run] for _, run in groupby(enumerate(sorted(atoms)), lambda n: n[1] - n[0])]
    return ["  atoms: " + ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)]


def _read(folder: Path) -> CrestEnsemble:
    if not log_holds(folder / "crest.out", "CREST terminated normally"):
        raise CalculationError("did not end normally")
    conformers = read_ensemble(folder / "crest_conformers.xyz", any_sign=True)
    try:
        return CrestEnsemble(conformers, read_ensemble(folder / "crest_clustered.xyz"))
    except InputError:  # it skips the clustering of a small ensemble, and can leave an empty file
        return CrestEnsemble(conformers, [])

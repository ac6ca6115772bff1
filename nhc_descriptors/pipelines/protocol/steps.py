"""One conformer's runs of TURBOMOLE and COSMOtherm: each one's folder, its input, and its line for ``run.sh``."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from typing import Any

import jinja2
from ase.data import chemical_symbols

from nhc_descriptors.core.files import digest
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.level import Level, continuum, functional_name
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.discovery import SOLVENTS_FOLDER
from nhc_descriptors.settings.sections import CosmothermSettings, TurbomoleSettings
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.solvents import solvent_smiles

_DISPERSION = {"d3": "$disp3 -zero", "d3bj": "$disp3 -bj", "d4": "$disp4"}
_CONDUCTOR = float("inf")
#: The electrons that def2-ecp replaces, up to each atomic number.
_CORES = ((36, 0), (54, 28), (57, 46), (71, 28), (118, 60))


@dataclass(frozen=True)
class Run:
    """``step`` names a function of ``run.sh``, which gets the ``arguments``."""

    step: str
    folder: str
    inputs: dict[str, str]
    arguments: tuple[object, ...] = ()


def template_text(name: str) -> str:
    return files("nhc_descriptors.templates").joinpath("turbomole", name).read_text(encoding="utf-8")


@cache
def _template(name: str) -> jinja2.Template:
    return jinja2.Template(
        template_text(name), trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )


def _ligand_first(start: Structure) -> tuple[Molecule, int]:
    """Return the molecule with the NHC's atoms first, and their number."""
    ligand = start.ligand_atoms
    order = ligand + [atom for atom in range(len(start.geometry)) if atom not in ligand]
    return start.species.molecule(start.geometry.subset(order)), len(ligand)


def _optimisation(ordered: Molecule, listed: Molecule, settings: TurbomoleSettings) -> dict[str, str]:
    level = (settings.optimisation_functional, settings.optimisation_basis, settings.grid)
    return {"control": _control(listed, *level, 1, optimise=True), "coord": _coord(ordered)}


def start_digest(start: Structure, settings: TurbomoleSettings) -> str:
    """Return a digest of the optimisation's input, less the list of atoms, which follows from the coordinates."""
    no_atoms = start.species.molecule(start.geometry.subset([]))
    return digest(str(_optimisation(_ligand_first(start)[0], no_atoms, settings)), 8)


def conformer_runs(start: Structure, settings: TurbomoleSettings, solvation: CosmothermSettings | None) -> list[Run]:
    """Return the jobs in the order that they run in. The optimisation is the first."""
    (ordered, ligand), count = _ligand_first(start), len(start.geometry)

    def single_point(functional: str, basis: str, dielectric: float, atoms: int = count) -> Run:
        populations = atoms == count and dielectric != _CONDUCTOR
        name = ("" if atoms == count else "bound-nhc-") + _level(functional, basis, dielectric).name
        part = ordered if atoms == count else Molecule.of(ordered.subset(range(atoms)))
        control = _control(part, functional, basis, settings.grid, dielectric, populations=populations)
        return Run("single_point", _as_folder(name), {"control": control}, (atoms,))

    media = list(dict.fromkeys([settings.dielectric, 1]))
    points = [single_point(name, settings.basis, medium) for name in settings.functionals for medium in media]
    runs = [Run("optimise", "optimisation", _optimisation(ordered, ordered, settings)), *points]
    if ligand and not ordered.unpaired:
        runs.append(Run("nmr", points[0].folder, {}))
    if 0 < ligand < count:
        runs += [single_point(settings.functionals[0], settings.basis, medium, ligand) for medium in media]
    if solvation and solvation.solvents:
        conductor, gas = (single_point("b-p", solvation.basis, medium) for medium in (_CONDUCTOR, 1))
        runs += [conductor] if gas in points else [conductor, gas]
        for solvent in dict.fromkeys(solvation.solvents):
            runs.append(_solvation(solvent, settings, solvation, conductor.folder, gas.folder))
    return runs


def _solvation(solvent: str, settings: TurbomoleSettings, solvation: CosmothermSettings, *points: str) -> Run:
    """Each solvent has a job of its own, so that one which fails costs no other."""
    inputs = {"template.inp": _template("cosmotherm.inp").render(solvation.model_dump(), solvent=solvent)}
    if solvation.folders:
        inputs["folders.txt"] = "".join(f"{folder}\n" for folder in solvation.folders)
    arguments = (*points, solvent_folder(solvent, settings, solvation))
    return Run(
        "solvation", _as_folder(f"cosmotherm-{solvent}-{digest(str((inputs, arguments)), 6)}"), inputs, arguments
    )


def solvent_folder(solvent: str, settings: TurbomoleSettings, solvation: CosmothermSettings) -> str:
    """Return where the jobs that compute a solvent lie. It is empty if the solvent's structure is not known."""
    smiles = solvent_smiles(solvent, solvation.smiles)
    key = digest(str((smiles, solvation.basis, settings.grid)), 8)
    return f"{SOLVENTS_FOLDER}/{_as_folder(solvent)}-{key}" if smiles else ""


def solvent_runs(start: Geometry, settings: TurbomoleSettings, solvation: CosmothermSettings) -> list[Run]:
    """Return the jobs of one conformer of a solvent, which is optimised with BP86 in the conductor."""
    control = partial(_control, Molecule.of(start), "b-p", solvation.basis, settings.grid)
    return [
        Run("optimise", "optimisation", {"control": control(_CONDUCTOR, optimise=True), "coord": _coord(start)}),
        Run("single_point", "conductor", {"control": control(_CONDUCTOR)}, (len(start),)),
        Run("single_point", "gas", {"control": control(1)}, (len(start),)),
    ]


def _as_folder(name: str) -> str:
    return re.sub(r"[^\w.+-]", "_", name.replace("*", "s"))


def _split(functional: str) -> tuple[str, str]:
    """TURBOMOLE's keyword, and the dispersion correction."""
    keyword, _, dispersion = functional.casefold().rpartition("-")
    return (keyword, dispersion) if dispersion in _DISPERSION else (functional.casefold(), "")


def _level(functional: str, basis: str, dielectric: float) -> Level:
    keyword, dispersion = _split(functional)
    return Level(functional_name(keyword), basis, dispersion, continuum("cosmo", dielectric) if dielectric > 1 else "")


def main_level(settings: TurbomoleSettings) -> str:
    return _level(settings.functionals[0], settings.basis, settings.dielectric).name


def _control(molecule: Molecule, functional: str, basis: str, grid: str, dielectric: float, **switches: Any) -> str:
    keyword, dispersion = _split(functional)
    epsilon = "infinity" if dielectric == _CONDUCTOR else f"{dielectric:g}" if dielectric > 1 else ""
    return _template("control").render(
        {"optimise": False, "populations": False} | switches,
        charge=molecule.charge,
        unpaired=molecule.unpaired,
        functional=keyword,
        dispersion=_DISPERSION.get(dispersion),
        basis=basis,
        elements=[*_elements(molecule.numbers.tolist())] if basis.casefold().startswith("def2-") else [],
        grid=grid,
        dielectric=epsilon,
    )


def _elements(numbers: Sequence[int]) -> Iterator[dict[str, object]]:
    """Yield each element's entry of ``$atoms``, with its atoms in lines that fit TURBOMOLE's 80 columns."""
    for element in dict.fromkeys(numbers):
        atoms = " ".join(str(n) for n, number in enumerate(numbers, start=1) if number == element)
        yield {
            "symbol": chemical_symbols[element].lower(),
            "lines": [line.replace(" ", ",") for line in textwrap.wrap(atoms, 70)],
            "core": next(core for last, core in _CORES if element <= last),
        }


def _coord(geometry: Geometry) -> str:
    """Centred, so that the anisotropy that TURBOMOLE prints is close to that at the centre of mass."""
    positions = (geometry.positions - geometry.centre_of_mass()) / BOHR
    rows = [
        f"{x:16.6f}{y:16.6f}{z:16.6f}  {chemical_symbols[number].lower()}"
        for number, (x, y, z) in zip(geometry.numbers, (positions.round(6) + 0.0).tolist(), strict=True)
    ]
    return "\n".join(["$coord", *rows, "$end", ""])

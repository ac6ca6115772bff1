"""One conformer's jobs: each one's folder, its input, and its line for ``run.sh``."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from ase.data import chemical_symbols

from nhc_descriptors.core.files import digest
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.level import Level, continuum, functional_name
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.study.settings import CosmothermSettings, TurbomoleSettings

_DISPERSION = {"d3": "$disp3 -zero", "d3bj": "$disp3 -bj", "d4": "$disp4"}
_CONDUCTOR = float("inf")


@dataclass(frozen=True)
class Job:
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


def conformer_jobs(start: Geometry, settings: TurbomoleSettings, solvation: CosmothermSettings | None) -> Iterator[Job]:
    """In the order that they run in. The optimisation is the first."""
    structure = perceive(start)
    ligand, count = structure.ligand_atoms, len(start)
    ordered = start.subset(ligand + [atom for atom in range(count) if atom not in ligand])
    control = _control(settings.optimisation_functional, settings.optimisation_basis, settings.grid, 1, optimise=True)
    yield Job("optimise", "optimisation", {"control": control, "coord": _coord(ordered)})

    def single_point(functional: str, basis: str, dielectric: float, atoms: int = count) -> Job:
        populations = atoms == count and dielectric != _CONDUCTOR
        name = ("" if atoms == count else "bound-nhc-") + _level(functional, basis, dielectric).name
        inputs = {"control": _control(functional, basis, settings.grid, dielectric, populations=populations)}
        return Job("single_point", re.sub(r"[^\w.+-]", "_", name.replace("*", "s")), inputs, (atoms,))

    media = list(dict.fromkeys([settings.dielectric, 1]))
    points = [single_point(name, settings.basis, medium) for name in settings.functionals for medium in media]
    yield from points
    if ligand:
        yield Job("nmr", points[0].folder, {})
    if 0 < len(ligand) < count:
        yield from (single_point(settings.functionals[0], settings.basis, medium, len(ligand)) for medium in media)
    if solvation and solvation.solvents:
        conductor, gas = (single_point("b-p", solvation.basis, medium) for medium in (_CONDUCTOR, 1))
        yield from [conductor] if gas in points else [conductor, gas]
        text = _template("cosmotherm.inp").render(solvation.model_dump())
        folder = f"cosmotherm-{digest(text + conductor.folder, 6)}"
        yield Job("solvation", folder, {"template.inp": text}, (conductor.folder, gas.folder))


def _split(functional: str) -> tuple[str, str]:
    """TURBOMOLE's keyword, and the dispersion correction."""
    keyword, _, dispersion = functional.casefold().rpartition("-")
    return (keyword, dispersion) if dispersion in _DISPERSION else (functional.casefold(), "")


def _level(functional: str, basis: str, dielectric: float) -> Level:
    keyword, dispersion = _split(functional)
    return Level(functional_name(keyword), basis, dispersion, continuum("cosmo", dielectric) if dielectric > 1 else "")


def main_level(settings: TurbomoleSettings) -> str:
    return _level(settings.functionals[0], settings.basis, settings.dielectric).name


def _control(functional: str, basis: str, grid: str, dielectric: float, **switches: Any) -> str:
    keyword, dispersion = _split(functional)
    epsilon = "infinity" if dielectric == _CONDUCTOR else f"{dielectric:g}" if dielectric > 1 else ""
    return _template("control").render(
        {"optimise": False, "populations": False} | switches,
        functional=keyword,
        dispersion=_DISPERSION.get(dispersion),
        basis=basis,
        grid=grid,
        dielectric=epsilon,
    )


def _coord(geometry: Geometry) -> str:
    """Centred, so that the anisotropy that TURBOMOLE prints is close to that at the centre of mass."""
    positions = (geometry.positions - geometry.centre_of_mass()) / BOHR
    rows = [
        f"{x:16.6f}{y:16.6f}{z:16.6f}  {chemical_symbols[number].lower()}"
        for number, (x, y, z) in zip(geometry.numbers, (positions.round(6) + 0.0).tolist(), strict=True)
    ]
    return "\n".join(["$coord", *rows, "$end", ""])

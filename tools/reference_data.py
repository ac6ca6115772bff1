"""The reference calculations in ``reference``, as the tools and the benchmarks read them."""

import csv
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.structures.perception import Structure, as_species
from nhc_descriptors.structures.species import shipped_species
from nhc_descriptors.structures.templates import read_species

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "reference"
#: The folder of the DFT optimisations. The single points lie in folders that are named after their basis set.
MINIMA = "def2-SVP-minima"
SPECIES = shipped_species() | {"au_cl": read_species(ROOT / "examples" / "species" / "au_cl.toml")}


@dataclass(frozen=True, eq=False)
class Point:
    """A geometry with its energy in hartree and, where it was computed, its flat gradient in hartree/bohr."""

    ligand: str
    species: str
    made_by: str
    geometry: Geometry
    energy: float
    gradient: Floats | None

    @cached_property
    def structure(self) -> Structure:
        return as_species(self.geometry, SPECIES[self.species])

    @property
    def x(self) -> Floats:
        """The flat positions in bohr."""
        return self.geometry.positions.ravel() / BOHR

    def by(self, engine: Engine) -> tuple[float, Floats]:
        """Return the engine's energy and flat gradient here."""
        surface = engine.surface(self.structure.molecule, self.structure.bonds)
        return surface(self.x, 0.0)


def ligands(use: str) -> dict[str, str]:
    """The SMILES by name of the ligands to ``fit`` the level to, to ``test`` it on, or to fit the ``search`` to."""
    with (FOLDER / "ligands.csv").open(encoding="utf-8") as file:
        return {row["name"]: row["smiles"] for row in csv.DictReader(file) if row["use"] == use}


def points(use: str, folder: str = "def2-SVP") -> list[Point]:
    """The finished TPSS-D3 calculations of the ligands to ``fit`` or to ``test`` on."""
    return [
        Point(
            name,
            row["species"],
            row["made_by"],
            Geometry(np.array(row["numbers"]), np.reshape(row["positions"], (-1, 3))),
            row["energy"],
            np.array(row["gradient"]) if "gradient" in row else None,
        )
        for name in ligands(use)
        for path in (FOLDER / folder).glob(f"{name}.jsonl")
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())
    ]

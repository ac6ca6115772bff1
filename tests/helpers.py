import json
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.engines.gfn2.properties import SinglePoints
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.structures.species import shipped_species

NHC = [sys.executable, "-m", "nhc_descriptors"]
KCAL = 627.509474
#: A workflow with a SYNTHETIC engine.
CHEAP = Path(__file__).with_name("plugins") / "cheap.toml"


def command(*arguments, cwd=None):
    return subprocess.run([*NHC, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False)


@cache
def built(ligand, species):
    return build_structure(resolve_one(ligand).smiles, shipped_species()[species], 0)


def perceived(geometry):
    return perceive(geometry, [*shipped_species().values()])


def gfn2_points(geometry):
    return SinglePoints(Molecule.of(geometry))


def scrambled(geometry, seed, mirror=False):
    """The same molecule in another atom order, orientation and place."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(geometry))
    turn = Rotation.random(rng=rng).as_matrix() * (-1 if mirror else 1)
    return Geometry(geometry.numbers[order], geometry.positions[order] @ turn + rng.uniform(-10, 10, 3))


def copy_with(study, folder, *names):
    """A copy of a study that lists only these ligands."""
    manifest = json.loads((shutil.copytree(study, folder) / "study.json").read_text())
    manifest["ligands"] = [each for each in manifest["ligands"] if each["name"] in names]
    (folder / "study.json").write_text(json.dumps(manifest))
    return folder


def tables(folder):
    return [(folder / f"{name}.csv").read_bytes() for name in ("descriptors", "conformers", "columns", "failures")]


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("calculations/*/*.json")}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)

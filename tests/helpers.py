import subprocess
import sys
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.ligands.sources import resolve_one
from nhc_descriptors.structures.building import build_structure
from nhc_descriptors.structures.species import all_species

NHC = [sys.executable, "-m", "nhc_descriptors"]
KCAL = 627.509474


def command(*arguments, cwd=None):
    return subprocess.run([*NHC, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False)


@cache
def built(ligand, species):
    return build_structure(resolve_one(ligand).smiles, all_species()[species], 0)


def scrambled(geometry, seed, mirror=False):
    """The same molecule in another atom order, orientation and place."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(geometry))
    turn = Rotation.random(rng=rng).as_matrix() * (-1 if mirror else 1)
    return Geometry(geometry.numbers[order], geometry.positions[order] @ turn + rng.uniform(-10, 10, 3))

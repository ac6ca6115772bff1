"""Steric measures against morfeus, in CPU time on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
import timeit
import warnings

import morfeus
import numpy as np
from morfeus.utils import get_radii

import nhc_descriptors as nhc
from nhc_descriptors.sterics.buried_volume import buried_octants
from nhc_descriptors.sterics.cone_angle import cone_angle
from nhc_descriptors.sterics.conventions import SAMBVCA
from nhc_descriptors.sterics.sterimol import sterimol
from nhc_descriptors.sterics.surface import surface

LIGANDS = ["IMe", "ICy", "IMes", "IPr", "IPent", "IPr*"]


def milliseconds(call):
    call()
    timer = timeit.Timer(call, timer=time.process_time)
    number, seconds = timer.autorange()
    return 1000 * min(seconds, timer.timeit(number)) / number


def compare(name, atoms):
    numbers, x = atoms.numbers, atoms.positions
    pd = list(numbers).index(46)
    c2 = int(np.argsort(atoms.get_distances(pd, range(len(atoms))))[1])
    crc = np.array(get_radii(numbers, "crc"))
    pairs = {
        "buried volume": (
            lambda: nhc.measure_sterics(atoms, pd + 1, convention="sambvca")[0]["vbur"],
            lambda: 100 * morfeus.BuriedVolume(numbers, x, pd + 1).fraction_buried_volume,
        ),
        "Sterimol B1": (
            lambda: sterimol(x - x[pd], crc * (numbers != 46), x[c2] - x[pd]).B1,
            lambda: morfeus.Sterimol(numbers, x, pd + 1, c2 + 1).B_1_value,
        ),
        "SASA": (lambda: surface(x, crc + 1.4).areas.sum(), lambda: morfeus.SASA(numbers, x).area),
        "cone angle": (
            lambda: cone_angle(x[:pd] - x[pd], crc[:pd]),
            lambda: morfeus.ConeAngle(numbers[: pd + 1], x[: pd + 1], pd + 1).cone_angle,
        ),
    }
    for measure, (ours, theirs) in pairs.items():
        fast, slow = milliseconds(ours), milliseconds(theirs)
        print(
            f"{name:6} {len(atoms):4} atoms  {measure:14} {fast:7.3f} ms  morfeus {slow:8.1f} ms  "
            f"{slow / fast:8.1f}x   values {ours():8.2f} {theirs():8.2f}"
        )
    radii = SAMBVCA.radii(numbers) * (numbers != 46)
    converged = buried_octants(x - x[pd], radii, [3.5], rays_per_octant=121_393).mean()
    ours, theirs = (call() - converged for call in pairs["buried volume"])
    print(f"{name:6} buried volume less its converged value: {ours:+.3f}, morfeus {theirs:+.3f}")


warnings.filterwarnings("ignore", "Failed to import libconeangle")
for name, structures in nhc.build(LIGANDS).structures.items():
    compare(name, structures["trans"])

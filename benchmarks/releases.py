"""The whole job here beside version 0.3.0, in CPU time with one worker. Linux only.

Usage: releases.py [LIGAND ...]. The release is installed from this repository's history into ``build``.
The usual ligands, of 33 to 122 atoms in their complexes, are in no fit and in no other benchmark.
"""

import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import timed_command

import nhc_descriptors as nhc

ROOT = Path(__file__).resolve().parents[1]
RELEASE = ROOT / "build" / "release-0.3.0"
COMMIT = "ba8fe56"
LIGANDS = [
    "CCCN1[C]N(C)C=C1",
    "CC(C)CN1[C]N(CC)C=N1",
    "[C]1N(C2CCCC2)CCN1C1CCCC1",
    "Cc1ccccc1N1[C]N(CC(C)(C)C)c2ccccc21",
    "Cc1cc(C)c(N2[C]N(CCc3ccccc3)CC2)c(C)c1",
    "CCc1cccc(CC)c1N1[C]N(c2c(CC)cccc2CC)C=C1",
    "CC(C)c1cccc(C(C)C)c1N1[C]N(C2C3CC4CC(C3)CC2C4)C=C1",
    "CC(C)c1cc(C(C)C)c(N2[C]N(c3c(C(C)C)cc(C(C)C)cc3C(C)C)C=C2)c(C(C)C)c1",
    "[C]1N(c2c(C3CCCC3)cccc2C2CCCC2)C(C)=C(C)N1c1c(C2CCCC2)cccc1C1CCCC1",
    "Cc1cc(C(c2ccccc2)c2ccccc2)c(N2[C]N(c3c(C4CCCCC4)cccc3C3CCCCC3)C=C2)c(C(c2ccccc2)c2ccccc2)c1",
]


def seconds_and_atoms(ligand, package=None):
    """Return the CPU seconds with the worker's, and the atoms of the trans complex."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = timed_command("run", ligand, "-o", folder, "-j", 1, package=package).cpu
        study = nhc.Study.open(folder)
        return seconds, len(study.ensemble(study.descriptors.index[0], "trans")[0])


if not RELEASE.exists():
    source = f"git+{ROOT.as_uri()}@{COMMIT}"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", RELEASE, source], check=True)
for package in (None, RELEASE):
    seconds_and_atoms("IMe", package)  # so that both have compiled their loops


def ratio(ligand):
    (now, atoms), (before, _) = seconds_and_atoms(ligand), seconds_and_atoms(ligand, RELEASE)
    print(f"{ligand}: {atoms} atoms, {now:.1f} s against {before:.0f} s, {before / now:.1f} times", flush=True)
    return before / now


with ThreadPoolExecutor(2) as pool:  # the largest first, so that both cores stay busy
    ratios = list(pool.map(ratio, sys.argv[1:] or reversed(LIGANDS)))
print(f"The median ratio is {statistics.median(ratios):.1f}, and the least {min(ratios):.1f}.")

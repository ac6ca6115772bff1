"""The pair search against scikit-learn, and `nhc model` at several sizes. All data are synthetic."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SAMPLE = 3000
#: Ligands, descriptors and conditions. The first gives the paper's 3.2 million models.
SIZES = [(16, 480, 7), (160, 480, 70), (200, 5000, 7)]


def cpu_seconds(call):
    call()
    start = time.process_time()
    for _ in range(5):
        call()
    return (time.process_time() - start) / 5


def against_ridge_cv():
    # Imported late, since a child process starts with its parent's peak of memory.
    from sklearn.linear_model import RidgeCV

    from nhc_descriptors.modelling.models.search import loo_errors, search

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(16, 956)), rng.normal(size=(16, 7))
    pairs = np.column_stack(np.triu_indices(x.shape[1]))
    sample = rng.choice(len(pairs), SAMPLE, replace=False)
    start = time.process_time()
    fits = [RidgeCV([1.0], store_cv_results=True).fit(x[:, np.unique(pair)], y) for pair in pairs[sample]]
    peer = (time.process_time() - start) * len(pairs) / SAMPLE
    theirs = np.array([np.sqrt(fit.cv_results_[:, :, 0]).mean(axis=0) for fit in fits])
    print(f"{len(pairs) * 7:,} models. RidgeCV, all conditions at once, from {SAMPLE} pairs: {peer:.0f} s of CPU")
    for name, call in {"the search": lambda: search(x, [y], 1.0), "every error": lambda: loo_errors(x, y, 1.0)}.items():
        seconds = cpu_seconds(call)
        print(f"  {name}: {1000 * seconds:.1f} ms, {peer / seconds:,.0f} times faster")
    print(f"  greatest difference: {np.abs(loo_errors(x, y, 1.0)[sample] - theirs).max():.1e}")


def timed(*arguments):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-m", "nhc_descriptors", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"nhc {arguments[0]} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:.1f} s wall, {cpu:.1f} s CPU, {usage.ru_maxrss / 1024:.0f} MB"


def whole_command(folder, ligands, descriptors, conditions):
    """Independent descriptors are the worst case, since few are pruned."""
    rng = np.random.default_rng(1)
    names = pd.Index([f"L{n}" for n in range(ligands)], name="ligand")
    x = rng.normal(size=(ligands, descriptors))
    y = 55 + 12 * x[:, [3]] - 9 * x[:, [8]] + rng.normal(0, 8, (ligands, conditions))
    pd.DataFrame(x, names).add_prefix("d").round(6).to_csv(folder / "descriptors.csv")
    pd.DataFrame(y.clip(0, 100), names).add_prefix("c").round(1).to_csv(folder / "yields.csv")
    print(f"{ligands} ligands, {descriptors} descriptors, {conditions} conditions")
    print("  model:", timed("model", folder / "descriptors.csv", folder / "yields.csv", "-o", folder / "model"))
    print("  predict:", timed("predict", folder / "model", folder / "descriptors.csv"))


with tempfile.TemporaryDirectory() as scratch:
    for size in SIZES:
        whole_command(Path(scratch), *size)
against_ridge_cv()

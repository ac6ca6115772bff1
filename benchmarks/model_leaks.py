"""How often pure noise beats the baseline, with and without ligands that are entered twice. The data are synthetic."""

import sys

import numpy as np
import pandas as pd

import nhc_descriptors as nhc

LIGANDS, DESCRIPTORS = 12, 18


def beating(seed: int, twice: int) -> list[str]:
    """Return the models that beat the baseline. A second name has the first one's descriptors and nearly its yield."""
    rng = np.random.default_rng(seed)
    rows = [*range(LIGANDS), *range(twice)]
    names = pd.Index([f"L{n}" for n in range(len(rows))], name="ligand")
    x = pd.DataFrame(rng.normal(size=(LIGANDS, DESCRIPTORS))[rows], names).add_prefix("d")
    y = pd.DataFrame({"yield": rng.uniform(15, 95, LIGANDS)[rows] + rng.normal(0, 2, len(rows))}, names)
    return nhc.model(x, y, min_median=0, seed=seed, jobs=1).model.beating


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 300
    for twice in (4, 0):
        found = [beating(seed, twice) for seed in range(trials)]
        print(
            f"{twice} of {LIGANDS} entered twice: some model beats the baseline in {sum(map(bool, found))} of {trials} "
            f"trials, and the recommended one in {sum('recommended' in names for names in found)}",
            flush=True,
        )

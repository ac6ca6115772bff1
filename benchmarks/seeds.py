"""How far the two key columns and the lowest energy move with the seed. Name the ligands, or get a mixed set."""

import sys
import tempfile

import pandas as pd

import nhc_descriptors as nhc
from nhc_descriptors.core.units import HARTREE_TO_KCAL

KEY_COLUMNS = ["free__vbur_4.0__C2__mean", "trans__quadrupole_anisotropy__mean"]
ligands = sys.argv[1:] or ["IMes", "ICy", "IPr", "IDD", "IPent"]

tables = []
for seed in range(3):
    with tempfile.TemporaryDirectory() as folder:
        study = nhc.run(ligands, folder, settings={"seed": seed})
        lowest = HARTREE_TO_KCAL * study.conformers.groupby(["ligand", "species"])["energy"].min().unstack()
        tables.append(study.descriptors[KEY_COLUMNS].join(lowest.add_prefix("lowest ")))
by_ligand = pd.concat(tables).groupby("ligand", sort=False)
print("Greatest less least over three seeds; energies in kcal/mol")
print((by_ligand.max() - by_ligand.min()).round(2).to_string())

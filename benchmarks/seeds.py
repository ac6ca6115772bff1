"""How far descriptors move with the seed, beside their spread between ligands.

Usage: seeds.py FOLDER [LIGAND ...]. The five studies are kept in FOLDER, so that it can be resumed.
"""

import sys
from pathlib import Path

import pandas as pd
from crest_reference import ligand

import nhc_descriptors as nhc
from nhc_descriptors.core.units import HARTREE_TO_KCAL

KEY_COLUMNS = ["free__vbur_4.0__C2__mean", "trans__quadrupole_anisotropy__mean"]
names = sys.argv[2:] or ["IMes", "IMesCy", "IPr", "ICyOct", "IDD"]

tables, energies = [], []
for seed in range(5):
    ligands = [nhc.Ligand(name, ligand(name).smiles) for name in names]
    study = nhc.run(ligands, Path(sys.argv[1], str(seed)), settings={"seed": seed})
    tables.append(study.descriptors.filter(regex="^(?!meta__)").loc[names])
    energies.append(HARTREE_TO_KCAL * study.conformers.groupby(["ligand", "species"])["energy"].min().unstack())
by_ligand, lowest = (pd.concat(frames).groupby("ligand", sort=False) for frames in (tables, energies))
print("Over five seeds: the key columns' mean, standard deviation and range; the lowest energy's range in kcal/mol")
summary = by_ligand[KEY_COLUMNS].agg(["mean", "std", ("range", lambda values: values.max() - values.min())])
summary["lowest energy", "range"] = (lowest.max() - lowest.min()).max(axis=1)
print(summary.round(2).to_string())
between = by_ligand.mean().std()
share = (by_ligand.var().mean() ** 0.5 / between)[between > 1e-6]
print("Deviation between seeds over that between ligands: each family's median column, and its worst tenth")
print(share.groupby(study.columns["family"]).quantile([0.5, 0.9]).unstack().round(3).to_string())
print(share[KEY_COLUMNS].round(3).to_string())

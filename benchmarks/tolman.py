"""Gusev's computed Tolman parameters from our descriptors. Usage: tolman.py GUSEV_FOLDER STUDY

Each ligand is read from its nickel complex, and computed from its SMILES with the default workflow.
"""

import sys
from pathlib import Path

import pandas as pd

import nhc_descriptors as nhc

data = Path(sys.argv[1])
study = nhc.run(sorted(data.glob("xyz/*.xyz")), sys.argv[2])
print(study.failures.query("status == 'failed'").to_string())
table = study.descriptors
measured = pd.read_csv(data / "values.csv", index_col="ligand").loc[table.index, ["TEP"]]
result = nhc.model(table, measured, response="TEP", yields=False)
print(f"{len(table)} ligands", result.summary[["loo_mae", "nested_mae", "nested_r2"]].round(2), sep="\n")

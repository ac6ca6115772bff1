"""How far descriptors differ when CREST's clusters take the place of our search, for `trans` and so `pdcl2`.

Usage: agreement.py STUDY, a default study that holds the ligands, such as the first one of seeds.py.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from crest_reference import kept_runs

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import ensemble_text

ours = nhc.Study.open(sys.argv[1]).descriptors
names = [name for name in ours.index if "default" in kept_runs(name)]
with tempfile.TemporaryDirectory() as folder:
    files = [Path(folder, f"{n}.xyz") for n in range(len(names))]
    for name, file in zip(names, files, strict=True):
        file.write_text(ensemble_text(kept_runs(name)["default"][2]))
    theirs = nhc.run([], shutil.copytree(sys.argv[1], Path(folder, "study")), ensembles=files)
    families, between = theirs.columns["family"], nhc.library().descriptors.filter(regex="^(trans|pdcl2)__").std()
    change = (ours[between.index] - theirs.descriptors[between.index]).loc[names].abs()
print(change[["trans__quadrupole_anisotropy__mean", "trans__vbur_sambvca__M2.00__boltz"]].round(2).to_string())
print("RMS difference over the deviation between the library's ligands: each family's median column and worst tenth")
share = ((change**2).mean() ** 0.5 / between)[between > 1e-6]
print(share.groupby(families).quantile([0.5, 0.9]).unstack().round(3).to_string())

"""`nhc run` on two cores, one ligand at a time. Name the ligands, or get IMes and IPr. Linux only."""

import sys
import tempfile

from timing import timed_command

import nhc_descriptors as nhc

for ligand in sys.argv[1:] or ["IMes", "IPr"]:
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu, memory = timed_command("run", ligand, "-o", folder, "-j", 2)
        again, _, _ = timed_command("run", ligand, "-o", folder, "-j", 2)
        study = nhc.Study.open(folder)
        atoms, counts = len(study.ensemble(ligand, "trans")[0]), study.status().iloc[0, 1:].tolist()
        print(
            f"{ligand:6} {atoms:4} atoms  {wall:5.0f} s  {cpu:5.0f} s CPU  {memory:4.0f} MB  "
            f"rerun {again:.1f} s  conformers {counts}",
            flush=True,
        )

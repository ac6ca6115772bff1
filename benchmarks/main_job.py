"""`nhc run` on two cores, one ligand at a time. Name the ligands, or get IMes and IPr. Linux only."""

import os
import subprocess
import sys
import tempfile
import time

import nhc_descriptors as nhc


def timed_run(ligand, folder):
    """Wall and CPU seconds with the workers, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "nhc_descriptors", "run", ligand, "-o", folder, "-j", "2"]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{ligand} failed: {nhc.Study.open(folder).problems()}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


for ligand in sys.argv[1:] or ["IMes", "IPr"]:
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu, memory = timed_run(ligand, folder)
        again, _, _ = timed_run(ligand, folder)
        study = nhc.Study.open(folder)
        atoms, counts = len(study.ensemble(ligand, "trans")[0]), study.status().iloc[0, 1:].tolist()
        print(
            f"{ligand:6} {atoms:4} atoms  {wall:5.0f} s  {cpu:5.0f} s CPU  {memory:4.0f} MB  "
            f"rerun {again:.1f} s  conformers {counts}",
            flush=True,
        )

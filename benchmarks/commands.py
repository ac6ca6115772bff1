"""Each quick command on a usual input and on a large one. Usage: commands.py STUDY FOLDER

STUDY is the one that `make library` leaves. Larger studies are made in FOLDER from copies of its ligands, and the
yields are simulated.
"""

import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import ensemble_text

source, folder = nhc.Study.open(Path(sys.argv[1]).absolute()), Path(sys.argv[2]).absolute()
known = source.manifest()


def enlarged(count):
    study = nhc.Study(folder / str(count))
    if not study.is_started:
        pairs = [(nhc.Ligand(f"L{n}", each.smiles), each) for n, each in enumerate(islice(cycle(known.ligands), count))]
        manifest = known.model_copy(update={"ligands": [new for new, _ in pairs]})
        for new, old in pairs:
            conformers = {name: source.stored_conformers(old.name, name) for name in known.workflow.species_names}
            study.save(manifest, new, source.result(old), conformers)
        study.save_manifest(manifest)
    return study.path


def timed(label, *arguments):
    start = time.perf_counter()
    process = subprocess.Popen(
        ["nhc", *map(str, arguments)], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    errors, (_, status, usage) = process.stderr.read(), os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{label:32} {seconds:6.2f} s, CPU {cpu:6.2f} s, {usage.ru_maxrss / 1e3:5.0f} MB",
        errors[-300:] if status else "",
        flush=True,
    )


folder.mkdir(exist_ok=True)
for command in ("--help", "ligands", "library -o library.csv", "report library", "similar IPr", "diverse 12"):
    timed(command, *command.split())
timed("enumerate, 300", "enumerate")
timed("enumerate, 2,580", "enumerate", "--unsymmetrical", "-o", "many.csv")
timed("estimate, 2,580", "estimate", "many.csv", "-w", "pyscf")
for count in (100, 1000):
    (folder / "frames.xyz").write_text(ensemble_text(source.stored_conformers("IPr", "trans")[:1] * count))
    timed(f"sterics, {count} frames", "sterics", "frames.xyz", "--center", 66)
for count in (50, 1000):
    study = enlarged(count)
    timed(f"write the tables, {count}", "run", "-o", study)
    timed(f"rerun, {count}", "run", "-o", study)
    timed(f"status, {count}", "status", study)
    values = nhc.Study(study).table("descriptors", ["ligand", "free__vbur_4.0__C2__mean"]).set_index("ligand")[:20]
    noise = np.random.default_rng(0).normal(scale=5, size=(20, 4))
    pd.DataFrame(values.to_numpy() + noise, values.index, [*"abcd"]).to_csv(folder / "yields.csv")
    timed(f"model, 20 of {count}", "model", study, "yields.csv", "-o", "model")
    for command in ("predict model", "screen model", "diverse 12 --among", "report"):
        timed(f"{command.split()[0]}, {count}", *command.split(), study)

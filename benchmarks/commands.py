"""Every command and Python call, on a usual input and on ten times that. Usage: commands.py STUDY FOLDER [PATTERN]

STUDY is the one that `make library` leaves, and larger studies are made in FOLDER from copies of its ligands. New
ligands are drawn at random from an enumeration. The yields and the TURBOMOLE folders are synthetic.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from parsing import write_tree

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import ensemble_text
from nhc_descriptors.study.saving import save_ligand

SOURCE, FOLDER = (Path(argument).absolute() for argument in sys.argv[1:3])
# A label, its usual size (None if it has none), the command, and the call. Each finds its input in the working folder.
CASES = [
    ("--help", None, "--help", None),
    ("ligands", None, "ligands", "nhc.list_ligands()"),
    ("library", None, "library -o out.csv", "nhc.library('out.csv')"),
    ("doctor", None, "doctor", "nhc.doctor()"),
    ("enumerate", 260, "enumerate --fragments parts.csv", "nhc.enumerate_ligands(fragments='parts.csv')"),
    ("estimate", 250, "estimate many.csv", "nhc.estimate('many.csv')"),
    ("build", 5, "build new.csv -o out", "nhc.build('new.csv', 'out')"),
    ("conformers", 1, "conformers IMesCy.csv -o out.xyz --set search.effort={n}",
     "nhc.search_conformers('IMesCy.csv', settings={{'search.effort': {n}}})"),
    ("run", 1, "run small.csv -o out", "nhc.run('small.csv', 'out')"),
    ("prepare", 1, "prepare out", "nhc.prepare('out')"),
    ("run --ensemble", 100, "run --ensemble frames.xyz -o out", "nhc.run([], 'out', ensembles='frames.xyz')"),
    ("sterics", 1000, "sterics many.xyz --center 66 --axis 1", "nhc.measure_sterics('many.xyz', 66, axis=1)"),
    ("read", 200, "read tree --json", "nhc.read('tree')"),
    ("parse", 200, "parse tree -o out", "nhc.parse('tree', 'out')"),
    ("rerun", 50, "run ligands.csv -o study", "nhc.run('ligands.csv', 'study')"),
    ("status", 50, "status study", "nhc.Study.open('study').status()"),
    ("Study.descriptors", 50, None, "nhc.Study.open('study').descriptors"),
    ("Study.conformers", 50, None, "nhc.Study.open('study').conformers"),
    ("wells", 1000, "wells plate.csv", "nhc.analyse_screen('plate.csv')"),
    ("model", 20, "model known yields.csv -o out", "nhc.model('known', 'yields.csv', 'out')"),
    ("predict", 50, "predict model study", "nhc.predict('model', 'study')"),
    ("screen", 50, "screen model study", "nhc.screen('model', 'study')"),
    ("similar", 50, "similar IPr --among study", "nhc.similar('IPr', 'study')"),
    ("diverse", 50, "diverse 12 --among study", "nhc.diverse(12, 'study')"),
    ("report", 50, "report study -o out.html", "nhc.write_report('study', 'out.html')"),
    ("plot_ligand_space", 50, None, "nhc.plot_ligand_space('study')"),
    ("plot_steric_map", 50, None, "nhc.plot_steric_map('study', 'L1')"),
    ("plot_conformer_energies", 50, None, "nhc.plot_conformer_energies('study', 'L1')"),
    ("draw_ligand", None, None, "nhc.draw_ligand('IPr')"),
]  # fmt: skip
# A call is timed without its imports.
TIMED_CALL = """
import sys, time, nhc_descriptors as nhc
nhc.{name}
start = time.perf_counter()
{call}
print(time.perf_counter() - start, file=sys.stderr)
"""


def enlarged(count):
    source, study = nhc.Study.open(SOURCE), nhc.Study(FOLDER / f"study of {count}")
    if not study.is_started:
        known = source.manifest()
        pairs = [(nhc.Ligand(f"L{n}", each.smiles), each) for n, each in enumerate(islice(cycle(known.ligands), count))]
        manifest = known.model_copy(update={"ligands": [new for new, _ in pairs]})
        for new, old in pairs:
            conformers = {name: source.stored_conformers(old.name, name) for name in known.workflow.chemistry.species}
            save_ligand(study, manifest, new, source.result(old), conformers)
        study.save_manifest(manifest)
        nhc.run([], study)
    return study


def drawn(count, most_characters=1000):
    table = nhc.enumerate_ligands(unsymmetrical=True)
    new = table[~table["name"].isin(nhc.list_ligands()["name"]) & (table["smiles"].str.len() <= most_characters)]
    return new.sample(frac=1, random_state=0)[:count]


def simulated_yields(count):
    volumes = enlarged(500).descriptors["free__vbur_4.0__C2__mean"][:count]
    noise = np.random.default_rng(0).normal(scale=5, size=(count, 4))
    return pd.DataFrame(volumes.to_numpy()[:, None] + noise, volumes.index, [*"abcd"])


def write_input(path, size):
    match path.name:
        case "study":
            path.symlink_to(enlarged(size).path)
        case "known":
            path.symlink_to(enlarged(max(size, 50)).path)
        case "ligands.csv":
            pd.DataFrame(enlarged(size).manifest().ligands).to_csv(path, index=False)
        case "many.csv" | "new.csv" | "small.csv":
            drawn(size, 30 if path.name == "small.csv" else 1000).to_csv(path, index=False)
        case "IMesCy.csv":
            path.write_text("name,smiles\nIMesCy,Cc1cc(C)c(N2[C]N(C3CCCCC3)C=C2)c(C)c1\n")
        case "parts.csv":
            groups = ["C", "CC", "F", "Cl", "OC", "SC", "C#N", "C(C)C", "N(C)C", "C(F)(F)F", "OCC", "CCC", "Br", "CF"]
            tips = [f"*c1c({a})cc({b})cc1{c}" for c in groups for b in groups for a in groups[:1] + groups[6:7]]
            pd.DataFrame({"name": tips, "smiles": tips})[: size // 13].to_csv(path, index=False)
        case "frames.xyz":
            found = nhc.search_conformers("ICy", "trans")
            with path.open("w") as file:
                for atoms in islice(cycle(found), size):
                    atoms.write(file, format="xyz", comment=f"{atoms.info['energy_hartree']:.8f}")
        case "many.xyz":
            path.write_text(ensemble_text(nhc.library().stored_conformers("IPr", "trans")[:1] * size))
        case "tree":
            write_tree(path, size // 5)
        case "plate.csv":
            wells = [(f"L{n // 40}", f"C{n // 4 % 10}") for n in range(size)]
            values = np.random.default_rng(0).uniform(0, 100, size).round(1)
            pd.DataFrame(wells, columns=["ligand", "condition"]).assign(**{"yield": values}).to_csv(path, index=False)
        case "yields.csv":
            simulated_yields(size).to_csv(path)
        case "model":
            nhc.model(enlarged(50), simulated_yields(20), path, permutations=19)


def measured(arguments, folder):
    """Through GNU time: seconds on the clock, the last line of stderr, and the largest process in MB."""
    timer = ["/usr/bin/time", "--format", "%M", "--output", folder / "memory", sys.executable]
    start = time.perf_counter()
    result = subprocess.run([*timer, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    seconds, last = time.perf_counter() - start, "".join(result.stderr.splitlines()[-1:])
    assert result.returncode == 0, result.stderr
    return seconds, last, int((folder / "memory").read_text()) / 1e3


def timed(label, size, command, call):
    folder = FOLDER / f"{label} {size}"
    folder.mkdir(parents=True, exist_ok=True)
    command, call = (text and text.format(n=size) for text in (command, call))
    for name in re.findall(r"(?<=[ '])[\w.]+", command or call):
        if not (folder / name).exists():
            write_input(folder / name, size)
    figures = []
    for text in (command, call):
        shutil.rmtree(folder / "out", ignore_errors=True)
        if label == "prepare":
            shutil.copytree(FOLDER / f"run {size}" / "out", folder / "out")
        if text is None:
            figures.append("")
        elif text is command:
            seconds, _, memory = measured(["-m", "nhc_descriptors", *command.split()], folder)
            figures.append(f"{seconds:6.2f} s {memory:5.0f} MB")
        else:
            _, seconds, memory = measured(["-c", TIMED_CALL.format(name=re.split(r"\W", call)[1], call=call)], folder)
            figures.append(f"{float(seconds):6.2f} s {memory:5.0f} MB")
    print(f"{label:24} {size or '':>6}   command {figures[0]:18}  Python {figures[1]}", flush=True)


FOLDER.mkdir(exist_ok=True)
os.environ["PATH"] += os.pathsep + str(Path(__file__).parents[1] / ".programs" / "bin")
for label, usual, command, call in CASES:
    if re.search("".join(sys.argv[3:]), label):
        for size in (usual, 10 * usual) if usual else (None,):
            timed(label, size, command, call)

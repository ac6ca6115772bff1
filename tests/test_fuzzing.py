"""Damaged files give a result or an `NhcError`, never another exception. NHC_FUZZ sets the rounds for each file."""

import json
import os
import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import nhc_descriptors as nhc
from nhc_descriptors.core.structure_files import xyz_text
from nhc_descriptors.ligands.sources import resolve
from nhc_descriptors.modelling.reading.descriptor_tables import read_descriptors
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.structures.templates import read_species

ROOT = Path(__file__).parents[1]
ROUNDS = int(os.environ.get("NHC_FUZZ", "40"))
ODD = [*' \n\0",;[]=*%.²', "", "nan", "inf", "-1", "0", "1e999", "9" * 5000, "*****", "١٢", "{}", "$end", "[" * 2000]
ODD += ["true", "1979-05-27", "Xx", "Pd"]


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        lines = text.split("\n")
        at, kind = rng.randrange(len(lines)), rng.randrange(6)
        if kind == 0:
            del lines[at : at + rng.choice([1, 1, 3, 30])]
        elif kind == 1:
            lines.insert(at, rng.choice(lines))
        elif kind == 2:
            cut = rng.randrange(len(lines[at]) + 1)
            lines[at] = lines[at][:cut] + rng.choice(ODD) + lines[at][cut + rng.randrange(3) :]
        elif words := list(re.finditer(r"[\w.+-]+", lines[at])):
            word = rng.choice(words)
            lines[at] = lines[at][: word.start()] + rng.choice(ODD) + lines[at][word.end() :]
        text = "\n".join(lines)
    return text


def fuzz(text, path, read, rounds=ROUNDS):
    path.write_text(text)
    assert read(path) is not None
    for seed in range(rounds):
        path.write_text(damaged(text, random.Random(seed)))
        with suppress(nhc.NhcError):
            read(path)


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        ("examples/ligands.csv", resolve),
        ("examples/model_descriptors.csv", read_descriptors),
        ("examples/model_simulated_yields.csv", nhc.analyse_screen),
        ("examples/species/ni_co3.toml", read_species),
        ("workflows/xtb.toml", load_workflow),
        ("workflows/pyscf.toml", load_workflow),
    ],
)
def test_users_files(tmp_path, sample, read):
    fuzz(re.sub(r"(?m)^#.*\n", "", (ROOT / sample).read_text()), tmp_path / Path(sample).name, read)


def test_fragments(tmp_path):
    text = "name,smiles\ncore,*N1[C]N(*)C=C1\nR,*[C@H](C)c1ccccc1\n"
    fuzz(text, tmp_path / "parts.csv", lambda path: nhc.enumerate_ligands(fragments=path))


@pytest.mark.parametrize(
    "read", [resolve, lambda path: json.dumps(nhc.measure_sterics(path, 3, axis=2), allow_nan=False)]
)
def test_structures(tmp_path, read):
    fuzz(xyz_text([(nhc.library().stored_conformers("IMe", "cis")[0].geometry, "")]), tmp_path / "a.xyz", read)


def test_a_model_file(tmp_path):
    folder = ROOT / "tests/data/model_v1"
    text = json.dumps(json.loads((folder / "model.json").read_text()), indent=0)
    fuzz(text, tmp_path / "model.json", lambda path: nhc.predict(path, folder / "descriptors.csv"))


def test_xtb_output(xtb_program, tmp_path):
    nhc.library().ensemble("IMe", "free")[0].write(tmp_path / "a.xyz", format="xyz")
    log = subprocess.run([xtb_program, "a.xyz", "--ohess"], cwd=tmp_path, capture_output=True, text=True, check=True)
    fuzz(log.stdout, tmp_path / "xtb.out", lambda path: json.dumps(nhc.read(path), allow_nan=False))


def test_a_studys_record(reference, tmp_path):
    fuzz(
        (reference / "study.json").read_text(), tmp_path / "study.json", lambda path: nhc.Study.open(tmp_path).status()
    )


@pytest.mark.parametrize(
    "output",
    [
        "turbomole/scine-cosmo-wiberg/ridft.out",
        "turbomole/cclib-dvb-nmr/control",
        "turbomole/cclib-dvb-nmr/mpshift.out",
        "turbomole/cclibdata-dvb-opt/basis",
        "turbomole/cclibdata-dvb-opt/mos",
        "turbomole/atomate2-h2-jobex/job.last",
        "cosmotherm/**/*.out",
        "cosmotherm/**/*.tab",
        "**/*.cosmo",
        "gaussian/**/*.log",
        "orca/**/*.out",
        "crest/**/crest_conformers.xyz",
    ],
)
def test_programs_output(shared, tmp_path, output):
    source = min((shared / "outputs").glob(output), key=lambda path: path.stat().st_size)
    folder = shutil.copytree(source.parent, tmp_path / "job", copy_function=shutil.copyfile)
    fuzz(source.read_text(), folder / source.name, lambda _: json.dumps(nhc.read(folder), allow_nan=False), ROUNDS // 2)

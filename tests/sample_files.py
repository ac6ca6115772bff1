"""The files that the manual's examples take for the reader's own. Yields and TURBOMOLE output are SYNTHETIC."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import synthetic

import nhc_descriptors as nhc

IME = "name,smiles\nmine,Cn1cc[n+](C)c1.[I-]\n"


def text(content):
    return lambda path, request: path.write_text(content)


def study(path, request):
    """With IMes already computed."""
    shutil.copytree(request.getfixturevalue("study").path, path)


def small_study(path, request):
    shutil.copytree(request.getfixturevalue("reference"), path)


def yields(path, request):
    volumes = nhc.library().descriptors["free__vbur_4.0__C2__mean"][::7]
    noise = np.random.default_rng(0).normal(scale=3, size=(len(volumes), 2))
    table = pd.DataFrame(volumes.to_numpy()[:, None] + noise, volumes.index, ["EtOH/K2CO3", "THF/CsF"])
    (table.to_excel if path.suffix == ".xlsx" else table.to_csv)(path)


def outputs(*species):
    def write(path, request):
        for name in species:
            found = nhc.library().ensemble("IMe", name)[0]
            atoms = [(atom.symbol.lower(), *(atom.position / synthetic.BOHR)) for atom in found]
            (path / name).mkdir(parents=True)
            (path / name / "ridft.out").write_text(synthetic.Toy(atoms).ridft())

    return write


SAMPLES = {
    "study": study,
    "my_study": small_study,
    "my_ligands.csv": text(IME),
    "names.csv": text(IME),
    "mine.csv": text("name,smiles\nring,*N1[C]N(*)C=C1\nmethyl,*C\n"),
    "yields.csv": yields,
    "yields.xlsx": yields,
    "my_dft_folders": outputs("trans", "free"),
    "old_jobs": outputs("trans", "free"),
    "more_jobs": outputs("cis"),
    "job_folder": outputs("free"),
    "complex.xyz": lambda path, request: nhc.library().ensemble("IMes", "trans")[0][::-1].write(path),
    "examples": lambda path, request: path.symlink_to(Path(__file__).parents[1] / "examples"),
}

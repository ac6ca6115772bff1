"""Reading TURBOMOLE folders beside cclib, and a large tree to its table.

Usage: parsing.py [STRUCTURES ...]. The real folders are those in ../shared/data. The large tree is synthetic.
"""

import logging
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from morfeus.data import radii_crc
from rdkit import Chem

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.parsers.record import Record
from nhc_descriptors.parsers.turbomole.ibo import ibo_analysis
from nhc_descriptors.parsers.turbomole.orbitals import load_wavefunction
from nhc_descriptors.sterics.cone_angle import cone_angle
from nhc_descriptors.sterics.d3 import d3_coefficients
from nhc_descriptors.sterics.surface import dispersion_potential, surface

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import synthetic

WINGTIPS = ["c2c(C(C)C)cc({})cc2C(C)C", "c2c(CC)cc({})cc2CC"]
PARA = ["[H]", "C", "F", "Cl", "OC", "CC", "C#N", "C(C)C", "C(F)(F)F", "N(C)C", "SC", "C(C)(C)C", "OCC"]
BACKBONES = ["C=C", "CC", "C(Cl)=C(Cl)", "C(C)=C(C)"]
CONFORMERS = 10


def best_of(repeats, call):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def beside_cclib():
    import cclib

    ratios, totals = [], np.zeros(2)
    for folder in sorted((ROOT.parent / "shared/data/outputs/turbomole").iterdir()):
        outputs = [p for p in folder.iterdir() if p.suffix in (".out", ".log", ".last")]
        data = [folder / name for name in ("basis", "control", "mos", "alpha", "beta", "coord", "energy")]
        files = [str(p) for p in [*filter(Path.exists, data), *sorted(outputs)]]

        def theirs(files=files):
            return cclib.parser.Turbomole(files, loglevel=logging.CRITICAL).parse()

        try:
            if not (folder / "control").exists() or not hasattr(theirs(), "scfenergies"):
                continue
        except Exception:
            continue
        pair = best_of(7, theirs), best_of(7, lambda folder=folder: nhc.read(folder, ibo=False))
        with_ibo = best_of(3, lambda folder=folder: nhc.read(folder))
        ratios.append(pair[0] / pair[1])
        totals += pair
        print(f"{folder.name:30} cclib {1e3 * pair[0]:.1f} ms, ours {1e3 * pair[1]:.2f}, with IBO {1e3 * with_ibo:.0f}")
    print(f"{totals[0] / totals[1]:.1f} times in all, median {statistics.median(ratios):.1f}, least {min(ratios):.1f}")


def write_tree(folder, structures):
    """Five jobs for each of ten distinct geometries of each species. Returns the mean number of atoms."""
    smiles = [f"N1({w.format(p)})[C]N({w.format(p)}){b}1" for p in PARA for w in WINGTIPS for b in BACKBONES]
    smiles = [Chem.CanonSmiles(s) for s in smiles[: structures // (4 * CONFORMERS)]]
    rng, sizes = np.random.default_rng(0), []
    for name, by_species in nhc.build(smiles).structures.items():
        for species, built in by_species.items():
            for n in range(CONFORMERS):
                # Stretched along random axes: distinct shapes with the same bonds.
                axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
                positions = built.positions @ axes * rng.uniform(0.95, 1.05, 3) / BOHR
                atoms = [(s.lower(), *x) for s, x in zip(built.get_chemical_symbols(), positions.tolist(), strict=True)]
                write_conformer(folder / name / f"{species}_{n}", atoms)
                sizes.append(len(atoms))
    return statistics.mean(sizes)


def write_conformer(folder, atoms):
    jobs = {
        "opt": synthetic.Toy(atoms, basis="def2-SVP"),
        "gas": synthetic.Toy(atoms),
        "cosmo": synthetic.Toy(atoms, epsilon=4.81),
        "bp_gas": synthetic.Toy(atoms, "b-p", dispersion=False),
        "bp_conductor": synthetic.Toy(atoms, "b-p", dispersion=False, epsilon=np.inf),
    }
    for name, toy in jobs.items():
        files = {"control": "$coord file=coord\n$end\n", "coord": synthetic.coord_text(atoms)}
        files |= {"energy": synthetic.energy_text(toy.energy)}
        if name == "opt":
            files |= {"job.last": toy.job_last(iterations=60), "GEO_OPT_CONVERGED": "\n"}
        else:
            files["ridft.out"] = toy.ridft(iterations=60)
        if name == "cosmo":
            files["mpshift.out"] = toy.mpshift()
        if name == "bp_conductor":
            files["solute.cosmo"] = toy.cosmo_file(segments=2500)
            solvents = ["ethanol", "toluene", "thf", "ethylacetate"]
            files["job.out"] = synthetic.cosmotherm_output(files["solute.cosmo"], jobs["bp_gas"].energy, solvents)
        (folder / name).mkdir(parents=True)
        for file, text in files.items():
            (folder / name / file).write_text(text)


def costliest_parts():
    """Of the IPr complex. Its def2-TZVP orbital file is synthetic: of the right size, and orthonormal."""
    geometry = Geometry.from_atoms(nhc.build("IPr").structures["IPr"]["trans"])
    x, radii = geometry.positions, np.array([radii_crc[number] for number in geometry.numbers])
    parts = {
        "SASA": lambda: surface(x, radii + 1.4),
        "dispersion": lambda: dispersion_potential(surface(x, radii).points, x, *d3_coefficients(geometry)),
        "cone angle": lambda: cone_angle(x[:65] - x[65], radii[:65]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        record = write_orbitals(Path(scratch), geometry)
        parts["IBO charges"] = lambda: ibo_analysis(record)
        print(", ".join(f"{name} {1e3 * best_of(3, call):.2g} ms" for name, call in parts.items()))


def write_orbitals(folder, geometry):
    from pyscf import gto

    basis = "$basis\n"
    for symbol in set(geometry.to_atoms().get_chemical_symbols()):
        basis += f"*\n{symbol.lower()} def2-TZVP\n*\n"
        for momentum, *primitives in gto.basis.load("def2-tzvp", symbol):
            basis += f"  {len(primitives)}  {'spdf'[momentum]}\n" + "".join(
                f" {a:.10f} {c:.10f}\n" for a, c in primitives
            )
    (folder / "basis").write_text(basis + "*\n$ecp\n*\npd def2-ecp\n*\n ncore = 28\n*\n$end\n")
    occupied = (geometry.numbers.sum() - 28) // 2

    def write(count, columns):
        (folder / "control").write_text(f"$atoms\n basis=def2-TZVP\n$closed shells\n a 1-{count} ( 2 )\n$end\n")
        text = ["$scfmo format(4d20.14)\n"]
        for n, column in enumerate(columns, start=1):
            fields = [f"{value:20.12E}" for value in column]
            text.append(f"{n} a eigenvalue=-.1D+00 nsaos={len(column)}\n")
            text += ["".join(fields[k : k + 4]) + "\n" for k in range(0, len(fields), 4)]
        (folder / "mos").write_text("".join(text))

    write(0, [])
    size = load_wavefunction(folder, geometry).molecule.nao
    write(size, np.eye(size))
    plain = load_wavefunction(folder, geometry)
    functions = plain.spins[0].coefficients
    write(occupied, np.linalg.inv(np.linalg.cholesky(functions.T @ plain.overlap @ functions)))
    dipole = load_wavefunction(folder, geometry).moment(1)
    return Record(str(folder / "ridft.out"), "TURBOMOLE", geometry=geometry, dipole=dipole)


def timed_parse(tree, study):
    """Wall and CPU seconds, and the most memory that all processes held at once."""
    arguments = ["parse", tree, "-o", study, "-j", "2", "--set", "conformers.window=10000"]
    start, peak = time.perf_counter(), 0
    cpu = {}
    process = psutil.Popen(
        [sys.executable, "-m", "nhc_descriptors", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        except psutil.Error:
            continue
        time.sleep(0.2)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.1f} s ({sum(cpu.values()):.0f} s CPU, {peak / 1e6:.0f} MB)"


def large_tree(structures):
    with tempfile.TemporaryDirectory() as scratch:
        tree, study = Path(scratch, "tree"), Path(scratch, "study")
        atoms = write_tree(tree, structures)
        size = sum(path.stat().st_size for path in tree.rglob("*")) / 1e9
        first, again = timed_parse(tree, study), timed_parse(tree, study)
        kept = len(nhc.Study.open(study).conformers)
        print(f"{5 * structures} folders, {atoms:.0f} atoms, {size:.1f} GB, {kept} conformers: {first}; rerun {again}")


if __name__ == "__main__":
    if not sys.argv[1:]:
        beside_cclib()
        costliest_parts()
    for count in map(int, sys.argv[1:] or (400, 2000)):
        large_tree(count)

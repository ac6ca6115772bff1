"""SYNTHETIC stand-ins for TURBOMOLE and COSMOtherm, which need licences.

They write the real programs' layouts, filled with the numbers of a toy model of point charges. Those numbers mean
nothing, but follow from the geometry and the level alone, so a test can say what each column must hold.
The natural charges' layout is from descriptions only. Run as a script, this takes the program's name and arguments.
"""

import math
import random
import re
import sys
import zlib
from datetime import datetime
from pathlib import Path

BOHR, KCAL = 0.529177210903, 627.5095
NUMBERS = {"h": 1, "c": 6, "n": 7, "o": 8, "f": 9, "s": 16, "cl": 17, "pd": 46}
ELECTRONEGATIVITY = {"h": 2.2, "c": 2.55, "n": 3.04, "o": 3.44, "f": 3.98, "s": 2.58, "cl": 3.16, "pd": 2.2}
FUNCTIONALS = {
    "tpss": " TPSS meta-GGA functional\n exchange:    LDA + TPSS\n correlation: LDA (PW) + TPSS",
    "b-p": " B-P86 functional\n exchange:    LDA + Becke (B88)\n correlation: LDA (VWN) + Perdew (P86)",
}
RULE = " " + "=" * 78


class Toy:
    """``atoms`` are (element, x, y, z) in bohr."""

    def __init__(self, atoms, functional="tpss", basis="def2-TZVP", dispersion=True, epsilon=None, grid="m4"):
        self.atoms, self.functional, self.basis, self.grid = atoms, functional, basis, grid
        self.dispersion, self.epsilon = dispersion, epsilon
        scale = 1 + zlib.crc32(f"{functional} {basis} {dispersion} {grid}".encode()) % 1000 / 1e4
        screening = 0 if epsilon is None else 1 - 1 / epsilon
        self.charges, self.crowding = [0.0] * len(atoms), [0.0] * len(atoms)
        for i, (a, *x) in enumerate(atoms):
            for j, (b, *y) in enumerate(atoms[:i]):
                contact = math.exp(-math.dist(x, y) / 2)
                flow = 0.4 * scale * (1 + 0.1 * screening) * contact * (ELECTRONEGATIVITY[b] - ELECTRONEGATIVITY[a])
                self.charges[i] += flow
                self.charges[j] -= flow
                self.crowding[i] += contact
                self.crowding[j] += contact
        total = sum(self.crowding)
        self.solvation = -0.002 * total * screening
        self.energy = -scale * (sum(NUMBERS[a] ** 2 for a, *_ in atoms) + 0.002 * total) + self.solvation
        self.homo, self.lumo = -0.2 * scale - 1e-4 * total, -0.05 * scale + 1e-4 * total
        self.area, self.volume = 400 + 37 * total, 900 - 11 * math.sqrt(total) + 50 * len(atoms)
        self.shieldings = [100 * q + 10 * c for q, c in zip(self.charges, self.crowding, strict=True)]

    def moment(self, *axes):
        return sum(q * math.prod(x[n] for n in axes) for q, (_, *x) in zip(self.charges, self.atoms, strict=True))

    def header(self, program):
        rows = "".join(
            f"     {x:15.8f}{y:14.8f}{z:14.8f}    {a:<2}  {NUMBERS[a]:8.3f}     0\n" for a, x, y, z in self.atoms
        )
        elements = [a for a, *_ in self.atoms]
        bases = "".join(
            f"    {a:<2}{elements.count(a):8d}     46     31   {self.basis}   [5s|9s]\n" for a in sorted(set(elements))
        )
        return (
            f"{banner(program)}                    atomic coordinates            atom    charge  isotop\n{rows} \n"
            f"   type   atoms  prim   cont   basis\n{bases}   total:  1 1 1\n"
            + " number of unique ecp types :  1\n" * ("pd" in elements)
            + " symmetry group of the molecule :   c1\n"
            + "                      COSMO switched on\n" * (self.epsilon is not None)
            + f"           density functional\n           ------------------\n{FUNCTIONALS[self.functional]}\n\n"
            f" spherical integration : Lebedev's spherical grid\n spherical gridsize    :     {self.grid[-1]}\n"
            + "           DFT-D V3\n Edisp /kcal,au:   -6.2751 -0.01000000\n"
            * self.dispersion
        )

    def ridft(self, populations=True, iterations=3):
        text = self.header("ridft")
        for n in range(1, iterations + 1):
            text += (
                " ITERATION  ENERGY          1e-ENERGY        2e-ENERGY     NORM[dD(SAO)]  TOL\n"
                f"{n:4d}  {self.energy + 0.1**n:.10f}    -2366.6709007     926.98387038    0.000D+00 0.550D-10\n"
                + "                            Exc = -81.4530129367     Coul =  1008.43688331    \n"
                * 7
            )
        text += f"   convergence criteria satisfied after {iterations:4d} iterations\n"
        text += f"                 |  total energy      = {self.energy:18.11f}  |\n"
        if self.epsilon is not None:
            text += (
                f"{RULE}\n          COSMO RESULTS\n{RULE}\n    epsilon: {self._epsilon('.3f')}\n    fepsi:  1.0\n"
                f"    area: {self.area:9.2f}\n    volume: {self.volume:9.2f}\n"
                f"    Total energy            = {self.energy:.10f}\n"
                f"    Total energy + OC corr. = {self.energy + 1e-4:.10f}\n"
                f"    Dielectric energy       = {self.solvation:.10f}\n"
                f"    Diel. energy + OC corr. = {self.solvation + 1e-4:.10f}\n  ELEMENT RADIUS [A]: ATOM LIST\n"
            )
        q = {
            name: self.moment(*("xyz".index(c) for c in name))
            for name in ["x", "y", "z", "xx", "yy", "zz", "xy", "xz", "yz"]
        }
        rows = {name: f"  {name:>2}    1000.000000{value - 1000:15.6f}{value:15.6f}\n" for name, value in q.items()}
        squares = (q["xx"] - q["yy"]) ** 2 + (q["yy"] - q["zz"]) ** 2 + (q["zz"] - q["xx"]) ** 2
        anisotropy = math.sqrt(squares / 2 + 3 * (q["xy"] ** 2 + q["xz"] ** 2 + q["yz"] ** 2))
        text += (
            f"{RULE}\n            electrostatic moments\n{RULE}\n"
            " reference point for electrostatic moments:    0.00000   0.00000   0.00000\n"
            "                charge      \n       10.000000     -10.000000      -0.000000\n"
            f"          dipole moment  \n{''.join(list(rows.values())[:3])}"
            f"          quadrupole moment\n{''.join(list(rows.values())[3:])}     anisotropy= {anisotropy:14.6f}\n"
        )
        if populations:
            text += (
                f"{RULE}\n          natural population analysis\n{RULE}\n atomic populations from total density:\n\n"
            )
            text += " atom      charge    n(s)      n(p)\n"
            for n, ((a, *_), charge) in enumerate(zip(self.atoms, self.charges, strict=True), start=1):
                text += f"{n:6d} {a:<2} {charge:10.5f}   1.00000   2.00000\n"
        return (
            f"{text}\nHOMO-LUMO Separation\n HOMO         : {self.homo:13.8f} H =     -5.0 eV\n"
            f" LUMO         : {self.lumo:13.8f} H =     -1.0 eV\n{done('ridft')}"
        )

    def mpshift(self):
        tensor = "    Tensor :\n" + "              264.98214294          2.38525703         -0.00000000\n" * 3
        rows = "".join(
            f"ATOM  {a:<2}{n:4d}      ISOTROPIC: {value:16.6f}       ANISOTROPIC:       196.179562\n{tensor * 4}"
            for n, ((a, *_), value) in enumerate(zip(self.atoms, self.shieldings, strict=True), start=1)
        )
        return self.header("mpshift") + rows + done("mpshift")

    def job_last(self, iterations=3):
        gradient = self.header("rdgrad") + done("rdgrad") + banner("statpt") + done("statpt")
        return f"{gradient}{self.ridft(False, iterations)}CONVERGENCY CRITERIA FULFILLED IN CYCLE 9\n"

    def cosmo_file(self, segments=3):
        rows = "".join(
            f"{n:4d}{x:19.14f}{y:19.14f}{z:19.14f}  {a}  2.0\n" for n, (a, x, y, z) in enumerate(self.atoms, 1)
        )
        return (
            f"$info\nprog.: ridft;A-mat. vers.:1.0;cav. vers.:1.0;ridft;{self.functional};{self.basis}\n"
            f"$cosmo\n  epsilon={self._epsilon('g')}\n$cosmo_data\n  nps= {segments}\n  area= {self.area:.2f}\n"
            f"  volume= {self.volume:.2f}\n$coord_rad\n#atom   x y z element radius\n{rows}$cosmo_energy\n"
            f"  Total energy [a.u.]            = {self.energy:.10f}\n"
            f"  Total energy + OC corr. [a.u.] = {self.energy + 1e-4:.10f}\n"
            f"  Dielectric energy [a.u.]       = {self.solvation:.10f}\n"
            f"  Diel. energy + OC corr. [a.u.] = {self.solvation + 1e-4:.10f}\n$segment_information\n#\n"
            + "    1    1   -7.126177517    0.730556102   -0.171383531    0.001277468    0.418104752    0.003055378\n"
            * segments
        )

    def _epsilon(self, layout):
        return "infinity" if self.epsilon == math.inf else format(self.epsilon, layout)


def banner(program):
    started = datetime.now().isoformat(" ", "milliseconds")
    return f" SYNTHETIC output\n {program} (synthetic) : TURBOMOLE rev. V7-6-1\n\n    {started} \n"


def done(program):
    return f"\n   ****  {program} : all done  ****\n"


def coord_text(atoms):
    return "$coord\n" + "".join(f"{x:22.14f}{y:22.14f}{z:22.14f}  {a}\n" for a, x, y, z in atoms) + "$end\n"


def energy_text(energy):
    return f"$energy      SCF   SCFKIN   SCFPOT\n     1 {energy:.10f}  1.0  -1.0\n$end\n"


def shuffled(atoms, seed):
    """In another order, orientation and place."""
    rng = random.Random(seed)
    turn, shift = rng.uniform(0, 6), rng.uniform(-9, 9)
    cosine, sine = math.cos(turn), math.sin(turn)
    return [
        (a, z + shift, cosine * x - sine * y, sine * x + cosine * y) for a, x, y, z in rng.sample(atoms, len(atoms))
    ]


def gsolv(area, solvent):
    """In kcal/mol, from the area in Å²."""
    return -0.01 * area - 0.1 * len(solvent)


def cosmotherm_output(cosmo, gas_energy, solvents):
    """Each solvent's Henry job for the solute, whose .cosmo file's text is given."""
    area, volume, energy, dielectric = (
        float(re.search(rf"{re.escape(mark)}.*?= *(\S+)", cosmo)[1])
        for mark in ("area", "volume", "Total energy +", "Diel.")
    )
    solute = (KCAL * energy, KCAL * gas_energy, KCAL * dielectric, area * BOHR**2, volume * BOHR**3)
    names = [*solvents, "solute"]
    text = (
        " SYNTHETIC output\n BIOVIA COSMOtherm Version 2020\n Reading COSMOtherm parameter file BP_TZVP_20.ctd from\n"
    )
    for n, name in enumerate(names, start=1):
        values = solute if name == "solute" else (-9000.0, -8995.0, -6.0, 80.0 + n, 70.0)
        text += f" Compound Information for compound {n} conformer 1 (COSMO file /somewhere/{name}.cosmo)\n"
        for label, value, unit in zip(
            ("E_COSMO+dE", "E_gas", "E_diel", "Area", "Volume"), values, ["kcal/mol"] * 3 + ["A^2", "A^3"], strict=True
        ):
            text += f" {label:<23}: {value:15.4f} {unit}\n"
        text += f" Sigma moments (1-6)    :  0.0000  {values[3] / 3:.2E} 1.000000 2.000000 3.000000 4.000000\n"
        text += " H-bond moment (accept) :  4.8943\n H-bond moment (donor)  :  0.2232\n"
    text += f" Total number of processed compounds: {len(names)}\n"
    for job, solvent in enumerate([*solvents, solvents[0]], start=1):
        text += f" START job {job}\n Results for mixture {job}\n Temperature : 298.150 K\n"
        text += f" Compound Nr. : {' '.join(str(n + 1) for n in range(len(names)))}\n"
        text += f" Mole Fraction : {' '.join('1.0000' if name == solvent else '0.0000' for name in names)}\n"
        for n, name in enumerate(names, start=1):
            value = gsolv(solute[3] if name == "solute" else 80, solvent)
            text += f"\n Compound: {n}  ({name})\n"
            labels = [
                "Chemical potential of the compound",
                "Total mean interaction energy",
                "Misfit interaction energy",
            ]
            labels += ["H-Bond interaction energy", "VdW interaction energy"]
            text += "".join(f" {label} in the mix : {value + k:12.5f} kcal/mol\n" for k, label in enumerate(labels, 1))
            text += f" Gibbs Free Energy of Solvation : {value:12.5f} kcal/mol\n" * (job <= len(solvents))
        text += f" END job {job}\n"
    return text


def _toy_of_folder(move):
    control = Path("control").read_text()
    rows = [line.split() for line in Path("coord").read_text().splitlines() if not line.startswith("$")]
    atoms = move([(a, float(x), float(y), float(z)) for x, y, z, a in rows])
    Path("coord").write_text(coord_text(atoms))
    keys = ("functional ", r"basis(?: =\w+ |=)", "gridsize ")
    functional, basis, grid = (re.search(rf"{key}(\S+)", control)[1] for key in keys)
    epsilon = re.search(r"epsilon=(\S+)", control)
    return Toy(atoms, functional, basis, "$disp3" in control, epsilon and float(epsilon[1]), grid), control


def main(program, *arguments):
    if program == "jobex":  # each species relaxes by its own amount
        toy, _ = _toy_of_folder(lambda atoms: [(a, *(v * (1 + len(atoms) / 3000) for v in x)) for a, *x in atoms])
        Path("job.last").write_text(toy.job_last())
        Path("GEO_OPT_CONVERGED").write_text("CONVERGENCY CRITERIA FULFILLED\n")
        Path("energy").write_text(energy_text(toy.energy))
    elif program == "ridft":
        toy, control = _toy_of_folder(lambda atoms: shuffled(atoms, Path.cwd().name))
        sys.stdout.write(toy.ridft("$pop nbo" in control))
        Path("energy").write_text(energy_text(toy.energy))
        if "$cosmo_out file=solute.cosmo" in control:
            # The real program can leave the basis set out of the $info line.
            Path("solute.cosmo").write_text(toy.cosmo_file().replace(f";{toy.basis}\n", "\n"))
    elif program == "mpshift":
        sys.stdout.write(_toy_of_folder(list)[0].mpshift())
    else:
        job = Path(arguments[0])
        files = re.findall(r'^f = "(.*?)" fdir="(.*?)"', job.read_text(), re.MULTILINE)
        assert all(Path(folder, name).exists() for name, folder in files)
        if re.search(r";b-p\n", Path("solute.cosmo").read_text()):
            sys.exit("the level of solute.cosmo is not known")
        solvents = re.findall(r'Comp = "(.*?)"', job.read_text())
        gas_energy = float(Path("solute.energy").read_text())
        job.with_suffix(".out").write_text(cosmotherm_output(Path("solute.cosmo").read_text(), gas_energy, solvents))


def install(folder, solvents=("ethanol", "toluene", "2-methyltetrahydrofuran", "isopropylacetate")):
    """An installation in COSMOtherm's layout. Returns the folder to put on the PATH."""
    programs = folder / "COSMOtherm" / "BIN-LINUX"
    programs.mkdir(parents=True)
    for name in ("jobex", "ridft", "mpshift", "cosmotherm"):
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" {name} "$@"\n')
        (programs / name).chmod(0o755)
    for solvent in solvents:
        shelf = folder / "COSMOtherm" / "DATABASE-COSMO" / "BP-TZVP-COSMO" / solvent[0]
        shelf.mkdir(parents=True, exist_ok=True)
        for n in range(2 if solvent == "ethanol" else 1):
            (shelf / f"{solvent}_c{n}.cosmo").touch()
    return programs


if __name__ == "__main__":
    main(*sys.argv[1:])

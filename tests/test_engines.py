import json
import re
import subprocess

import numpy as np
import pytest
from helpers import KCAL, built, scrambled

from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.gfn2 import Molecule
from nhc_descriptors.engines.internals import Skeleton
from nhc_descriptors.engines.levels import GAS, XtbLevel
from nhc_descriptors.structures.building import force_field


@pytest.fixture
def xtb(xtb_program, tmp_path):
    """Runs the real program on a geometry, centred on its mass, and gives its output."""

    def run(geometry, *options):
        atoms = geometry.to_atoms()
        atoms.translate(-atoms.get_center_of_mass())
        atoms.write(tmp_path / "in.xyz", format="xyz")
        arguments = [xtb_program, "in.xyz", "--norestart", "--json", *options]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    return run


def total_energy(output):
    return float(re.search(r"TOTAL ENERGY\s+(\S+)", output)[1])


@pytest.mark.parametrize("seed", range(4))
def test_properties_agree_with_the_xtb_program_in_any_orientation(xtb, tmp_path, seed):
    geometry = scrambled(built("IMesMe", "cis").geometry, seed)
    ours = Molecule(geometry).properties(GAS)
    # xtb's --vipea switches to the IPEA1 Hamiltonian, so GFN2's ions are run by hand, with the shift that it prints.
    shift = float(re.search(r"empirical IP shift \(eV\):\s+(\S+)", xtb(geometry, "--vip"))[1])
    cation, anion = (total_energy(xtb(geometry, "--chrg", charge, "--uhf", "1")) for charge in ("1", "-1"))
    output = xtb(geometry)
    record = json.loads((tmp_path / "xtbout.json").read_text())
    dipole, quadrupole = (np.array(line.split(), dtype=float) for line in re.findall(r" full:(.*)", output))
    xx, xy, yy, xz, yz, zz = quadrupole / 1.5
    expected = np.sqrt(((xx - yy) ** 2 + (yy - zz) ** 2 + (zz - xx) ** 2) / 2 + 3 * (xy**2 + xz**2 + yz**2))

    assert ours.energy == pytest.approx(total_energy(output), abs=2e-6)
    assert ours.dipole == pytest.approx(dipole[:3], abs=2e-3)
    assert ours.quadrupole == pytest.approx(np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]), abs=0.01)
    assert anisotropy(ours.quadrupole) == pytest.approx(expected, abs=0.01)
    assert ours.charges["mulliken"] == pytest.approx(record["partial charges"], abs=2e-4)
    for name, index in (("HOMO", -1), ("LUMO", 0)):
        printed = float(re.search(rf"(\S+) \({name}\)", output)[1])
        assert HARTREE_TO_EV * ours.orbitals.energies[ours.orbitals.occupied + index] == pytest.approx(
            printed, abs=1e-3
        )
    neutral = total_energy(output)
    assert HARTREE_TO_EV * ours.ionisation_energy == pytest.approx(HARTREE_TO_EV * (cation - neutral) - shift, abs=1e-3)
    assert HARTREE_TO_EV * ours.electron_affinity == pytest.approx(HARTREE_TO_EV * (neutral - anion) - shift, abs=1e-3)
    for a, b, order in np.loadtxt(tmp_path / "wbo"):
        found = {pair[:2]: pair[2] for pair in ours.bond_orders}[tuple(sorted((int(a) - 1, int(b) - 1)))]
        assert found == pytest.approx(order, abs=1e-3)


@pytest.mark.parametrize("solvent", ["ethanol", "toluene", "thf", "ethylacetate"])
def test_solvation_agrees_with_the_xtb_program(xtb, solvent):
    geometry = built("IMesMe", "cis").geometry
    ours = Molecule(geometry).energy(XtbLevel(solvent=solvent)).energy
    assert KCAL * (ours - total_energy(xtb(geometry, "--alpb", solvent))) == pytest.approx(0, abs=0.1)


def test_the_continuum_is_electrostatics_alone():
    molecule = Molecule(built("IMe", "cis").geometry)
    gas, faint, chloroform = (molecule.energy(XtbLevel(dielectric=eps)).energy for eps in (None, 1.0001, 4.81))
    assert KCAL * abs(faint - gas) < 0.01
    assert KCAL * (chloroform - gas) < -5


@pytest.mark.parametrize(("ligand", "species"), [("IMe", "cis"), ("SIMes", "trans"), ("IiPr", "free")])
def test_the_xtb_program_cannot_improve_an_optimised_structure(xtb, ligand, species):
    structure = built(ligand, species)
    geometry, energy = Molecule(structure.geometry).optimise(structure.bonds)
    assert energy == pytest.approx(total_energy(xtb(geometry)), abs=5e-6)
    assert KCAL * (energy - total_energy(xtb(geometry, "--opt", "tight"))) < 0.02


def test_derivatives_match_finite_differences():
    structure = built("N#CCN1[C]N(C)CC1", "trans")
    rng = np.random.default_rng(0)
    x = structure.geometry.positions / BOHR + rng.normal(scale=0.05, size=(len(structure.geometry), 3))
    internals = Skeleton(structure.geometry.numbers, structure.bonds, x).with_contacts(x)
    assert set(internals.terms[:, 0]) == set(range(9))
    x, step = x.ravel(), rng.normal(scale=1e-5, size=x.size)
    change = internals.difference(internals.at(x + step).values, internals.at(x - step).values)
    assert change / 2 == pytest.approx(internals.at(x).internal_step(step), abs=1e-10)
    surface = force_field(structure).surface
    assert (surface(x + step)[0] - surface(x - step)[0]) / 2 == pytest.approx(surface(x)[1] @ step, rel=1e-3)

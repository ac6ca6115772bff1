import json
import os
import re
import subprocess

import numpy as np
import pytest
from helpers import KCAL, built, gfn2_points, scrambled
from rdkit import Chem
from rdkit.Chem import rdDistGeom

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.gfn1.engine import Gfn1
from nhc_descriptors.engines.gfn2.engine import GAS
from nhc_descriptors.engines.xtb import XtbOptimiser, cpcmx_in
from nhc_descriptors.optimisation.internals import Skeleton
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import OPTIMISERS, Method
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
    ours = gfn2_points(geometry).properties(GAS)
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
    ours = gfn2_points(geometry).energy(Level("gfn2", solvent="alpb", liquid=solvent)).energy
    assert KCAL * (ours - total_energy(xtb(geometry, "--alpb", solvent))) == pytest.approx(0, abs=0.1)


def test_the_continuum_is_the_electrostatic_part_of_the_xtb_programs(xtb):
    geometry, level = built("IMesMe", "cis").geometry, Method.of(load_workflow()).properties[0].level
    output = xtb(geometry, "--alpb", "chcl3")
    terms = {name: float(value) for name, value in re.findall(r"-> G(\w+) +(\S+) Eh", output)}
    assert (float(re.search(r"Dielectric constant +(\S+)", output)[1]), terms["hb"]) == (4.81, 0)
    polar = total_energy(output) - terms["sasa"] - terms["shift"]
    assert KCAL * gfn2_points(geometry).energy(level).energy == pytest.approx(KCAL * polar, abs=0.05)


@pytest.mark.parametrize(("ligand", "species"), [("IMe", "trans"), ("IDD", "pdcl2")])
def test_the_continuum_follows_ddcosmo_also_around_a_bulky_ligand(ligand, species):
    """Plain GBε gives this IDD complex -69 kcal/mol, and a HOMO 4 eV too low."""
    molecule = gfn2_points(nhc.library().stored_conformers(ligand, species)[0].geometry)
    gas = molecule.energy(GAS).energy
    ours = molecule.properties(Method.of(load_workflow()).properties[0].level)
    reference = molecule.energy(
        Method.of(load_workflow(settings={"properties.continuum": "ddcosmo"})).properties[0].level
    )
    assert reference.level.name == "gfn2-ddcosmo4.81"
    assert ours.energy - gas == pytest.approx(reference.energy - gas, rel=0.12)
    assert -10.1 < HARTREE_TO_EV * ours.orbitals.energies[ours.orbitals.occupied - 1] < -9.6


def test_cpcmx_gives_toluenes_vapour_pressure(xtb_program, monkeypatch):
    """28.4 Torr over 9.35 mol/L of the liquid at 25 °C make -5.2 kcal/mol."""
    monkeypatch.setenv("PATH", os.path.dirname(xtb_program), prepend=os.pathsep)  # noqa: PTH120
    mol = Chem.AddHs(Chem.MolFromSmiles("Cc1ccccc1"))
    rdDistGeom.EmbedMolecule(mol, randomSeed=1)
    numbers = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])
    toluene = XtbOptimiser(GAS).optimise(Molecule(numbers, mol.GetConformer().GetPositions()), None).geometry
    assert cpcmx_in("toluene").calculate(Molecule.of(toluene))[0].solvation_terms["solvation_energy"] == pytest.approx(
        -5.2, abs=1.0
    )


@pytest.mark.parametrize(
    ("ligand", "species", "level"), [("IMe", "cis", "gfn2"), ("SIMes", "trans", "gfn1"), ("IiPr", "free", "gfn2")]
)
def test_the_xtb_program_cannot_improve_an_optimised_structure(xtb, ligand, species, level):
    structure, method = built(ligand, species), ("--gfn", level[-1])
    found = OPTIMISERS[level].optimise(structure.molecule, structure.bonds)
    assert found.energy == pytest.approx(total_energy(xtb(found.geometry, *method)), abs=1e-5)
    assert KCAL * (found.energy - total_energy(xtb(found.geometry, *method, "--opt", "tight"))) < 0.02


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


def test_the_sparse_factor_inverts_the_model_hessian():
    structure = built("IMesMe", "cis")
    x = structure.geometry.positions / BOHR
    internals = Skeleton(structure.geometry.numbers, structure.bonds, x).with_contacts(x)
    tangent, force = internals.at(x.ravel()), np.random.default_rng(0).normal(size=x.size)
    wilson = np.transpose([*map(tangent.internal_step, np.eye(x.size))])
    dense = np.linalg.solve((internals.stiffness * wilson.T) @ wilson, force)
    assert tangent.model_step(force) == pytest.approx(dense, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(("stiffness", "torque"), [(1.0, 1e-4), (2.0, 0.0), (5.0, 0.0)])
def test_the_minimum_is_found_despite_a_grids_torque_or_an_unusual_stiffness(stiffness, torque):
    class Distorted(Gfn1):
        def surface(self, molecule, bonds):
            plain = super().surface(molecule, bonds)

            def surface(x, norm):
                energy, gradient = plain(x, 0.0)
                return stiffness * energy, stiffness * gradient + torque * np.cross([0, 0, 1], x.reshape(-1, 3)).ravel()

            return surface

    start = built("IMe", "pdcl2")
    plain, distorted = (engine.optimise(start.molecule, start.bonds).energy for engine in (Gfn1(), Distorted()))
    assert KCAL * (distorted / stiffness - plain) == pytest.approx(0, abs=0.01)

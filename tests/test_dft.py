"""The PySCF engine against real TURBOMOLE and ORCA jobs, and against PySCF's own Kohn-Sham."""

import numpy as np
import pytest
from helpers import KCAL, command, scrambled
from pyscf import dft, gto, scf
from pyscf.dispersion.dftd3 import DFTD3Dispersion

import nhc_descriptors as nhc
from nhc_descriptors.core.geometry import Geometry, Molecule
from nhc_descriptors.core.multipoles import anisotropy
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.dft import electrostatics
from nhc_descriptors.engines.dft.calculations import single_points
from nhc_descriptors.engines.dft.engine import Pyscf, dft_level
from nhc_descriptors.engines.dft.kohn_sham import KohnSham, pyscf_molecule
from nhc_descriptors.parsers.discovery import find_sources
from nhc_descriptors.parsers.sources import read_source
from nhc_descriptors.populations.natural import natural_charges
from nhc_descriptors.structures.species import shipped_species

pytestmark = pytest.mark.slow

SV_P = {"H": gto.load("def2-svp", "H")[:2], "default": "def2-svp"}  # def-SV(P), up to neon


def record(path):
    return read_source(*find_sources([path])).records[0]


def homo(calculation):
    return calculation.orbitals.energies[calculation.orbitals.occupied - 1]


@pytest.mark.parametrize(
    ("job", "level", "tolerance"),
    [
        # These have an older fitting basis than ours, or none. The cavity is smooth here, and of segments there.
        ("tmio-7.6-h2o-ridft", dft_level("bp86", "def-SV(P)"), 2e-4),
        ("tmio-7.6-nh3-cosmo", dft_level("bp86", "def-SV(P)", float("inf")), 6e-4),
        ("scine-cosmo-wiberg", dft_level("pbe-d3bj", "def-SV(P)", 80.4), 6e-4),
    ],
)
def test_it_reproduces_turbomole(shared, job, level, tolerance):
    theirs = record(shared / "outputs/turbomole" / job)
    (ours,) = single_points(Molecule.of(theirs.geometry), [level], basis=SV_P)
    without_d2 = theirs.energy - (theirs.dispersion_energy if theirs.level.dispersion == "d2" else 0)
    assert ours.energy == pytest.approx(without_d2, abs=tolerance)
    assert homo(ours) == pytest.approx(theirs.homo, abs=2e-4)
    assert ours.dipole == pytest.approx(theirs.dipole, abs=3e-3)
    assert anisotropy(ours.quadrupole) == pytest.approx(anisotropy(theirs.quadrupole), abs=0.01)


def test_it_reproduces_turbomole_with_an_ecp(shared):
    theirs = record(shared / "outputs/turbomole/cclibdata-au2-ecp-opt-freq")
    (ours,) = single_points(Molecule.of(theirs.geometry, theirs.charge), [dft_level("bp86-d3bj", "def2-QZVPP")])
    assert (ours.energy, homo(ours)) == pytest.approx((theirs.energy, theirs.homo), abs=5e-5)
    assert ours.dipole == pytest.approx(
        theirs.dipole - theirs.charge * theirs.geometry.centre_of_mass() / BOHR, abs=1e-3
    )
    assert [charges.sum() for charges in ours.charges.values()] == pytest.approx([theirs.charge] * 2)


def test_tpss_in_cosmo_is_pyscfs_own_in_any_orientation():
    """PySCF's has exact surface integrals, no screening, and its fine grid throughout."""
    geometry = Molecule.of(shipped_species()["dms"].fragment())
    molecule = pyscf_molecule(geometry, "def2-SVP")
    stock = dft.RKS(molecule, xc="tpss").density_fit(auxbasis="def2-universal-jfit").PCM()
    radii = np.array([electrostatics._COSMO_RADII.get(number, 2.0) for number in range(119)]) / BOHR
    stock.with_solvent.set(method="COSMO", eps=4.81, radii_table=radii, lebedev_order=23)
    energy = stock.kernel() + DFTD3Dispersion(molecule, "tpss", "d3zero").get_dispersion()["energy"]
    first, second = (
        single_points(Molecule.of(each), [dft_level("tpss-d3", "def2-SVP", 4.81)])[0]
        for each in (geometry, scrambled(geometry, 1))
    )
    assert [KCAL * first.energy, KCAL * second.energy] == pytest.approx([KCAL * energy] * 2, abs=0.1)
    assert first.dipole == pytest.approx(stock.dip_moment(unit="au", verbose=0), abs=5e-3)
    assert anisotropy(first.quadrupole) == pytest.approx(anisotropy(second.quadrupole), abs=0.03)
    assert np.sort(first.charges["npa"]) == pytest.approx(np.sort(second.charges["npa"]), abs=2e-3)


@pytest.mark.parametrize("unpaired", [0, 2])
def test_energy_gradient_and_empty_orbitals_are_pyscfs_own_with_an_ecp(unpaired):
    geometry = Molecule(np.array([6, 53, 1]), np.array([[0, 0, 0], [0.1, 0, 2.05], [1.0, 0.1, -0.4]]), 0, unpaired + 1)
    level, system = dft_level("tpss", "def2-SVP"), KohnSham(geometry, "def2-SVP")
    solution = system.with_empty_orbitals(level, system.solve(level))
    energy, gradient = system.energy_and_gradient(level, solution)
    stock = dft.KS(system.molecule, xc="tpss").density_fit(auxbasis="def2-universal-jfit").run()
    assert energy == pytest.approx(stock.e_tot, abs=2e-5)
    assert gradient == pytest.approx(stock.Gradients().kernel(), abs=3e-4)
    theirs = np.atleast_2d(stock.mo_energy)
    for spin, energies in zip(solution.spins, theirs, strict=True):
        frontier = slice(spin.occupied - 1, spin.occupied + 2)
        assert spin.energies[frontier] == pytest.approx(energies[frontier], abs=3e-4)


def test_natural_charges_are_nbos(shared):
    theirs = record(shared / "outputs/orca/cclib-5.0-nbo/dvb_sp.out")
    molecule = pyscf_molecule(Molecule.of(theirs.geometry), "sto-3g")
    solved = dft.RKS(molecule, xc="b3lyp5").density_fit()
    solved.grids.level = 1
    assert natural_charges(molecule, solved.run().make_rdm1()) == pytest.approx(theirs.charges["npa"], abs=5e-4)


def test_natural_charges_hardly_depend_on_the_basis():
    """Mulliken's charges on this oxygen differ by 0.2."""
    water = Molecule(np.array([8, 1, 1]), np.array([[0, 0, 0], [0, 0.757, 0.587], [0, -0.757, 0.587]]))
    for basis in ("def2-TZVPP", "def2-QZVPP", "aug-cc-pVTZ"):
        molecule = pyscf_molecule(water, basis)
        assert natural_charges(molecule, scf.RHF(molecule).run().make_rdm1())[0] == pytest.approx(-0.93, abs=0.02)


def test_an_optimisation_ends_on_a_minimum_of_pyscfs_own_surface():
    start = Molecule(np.array([16, 1, 1]), np.array([[0, 0, 0], [0, 1.1, 0.9], [0, -1.0, 0.8]]))
    found = Pyscf(dft_level("tpss", "def2-SVP")).optimise(start, np.array([[0, 1], [0, 2]])).geometry
    stock = dft.RKS(pyscf_molecule(found, "def2-SVP"), xc="tpss").run()
    assert np.abs(stock.Gradients().kernel()).max() < 1.5e-3


def test_the_workflow_gives_dft_columns_and_says_its_cost_first(tmp_path):
    small = [
        "paper_species=[trans,pdcl2,free]",
        "pyscf.basis=def2-SVP",
        "pyscf.functionals=bp86-d3",
        "conformers.representatives=1",
    ]
    ligand = "N1[C]NC=C1"
    result = command("run", ligand, "-w", "pyscf", "-o", tmp_path, *(f"--set={each}" for each in small))
    assert result.returncode == 0, result.stderr
    assert "core-hours" in result.stderr.splitlines()[0]
    study = nhc.Study.open(tmp_path)
    gas = "pyscf-bp86-d3-def2-svp"
    assert study.levels.model_dump() == {"main": f"{gas}-cosmo4.81", "ranking": gas, "geometry": "gfn1-corrected"}
    assert set(study.columns["level"]) == {"", "gfn1-corrected", gas, f"{gas}-cosmo4.81"}
    assert "no NMR shieldings" in " ".join(study.failures["cause"])
    row = study.descriptors.iloc[0]
    assert -0.7 < row["trans__charge_npa__Cl_mean__mean"] < -0.4
    assert row["trans__charge_ibo__Pd__mean"] > 0.3
    assert row["free__sigma_orbital__mean"] == pytest.approx(row["free__homo__mean"], abs=0.1)
    assert -20 < row["trans__solvation_energy__mean"] < -4
    assert 10 < row[f"trans__dms_loss_energy@{gas}__mean"] < row[f"trans__nhc_loss_energy@{gas}__mean"] < 80
    assert 0 < row["trans__strain_energy__mean"] < 5
    assert study.conformers.query("species == 'free'")["energy"].item() == pytest.approx(-226.0, abs=0.2)


def test_an_estimate_grows_with_the_ligand_and_the_level():
    xtb, points, optimising = (
        nhc.estimate(["IMe", "IPr"], workflow=workflow, settings=settings)["most_core_hours"]
        for workflow, settings in (("xtb", {}), ("pyscf", {}), ("pyscf", {"pyscf.geometries": "dft"}))
    )
    assert xtb["IMe"] < xtb["IPr"] < points["IMe"] < points["IPr"] < optimising["IPr"]


def test_dft_geometries_replace_xtbs_and_dft_ranks_them(tmp_path):
    settings = {
        "paper_species": "free",
        "pyscf.geometries": "dft",
        "pyscf.functionals": "pbe",
        "pyscf.basis": "def2-SVP",
    }
    settings |= {"pyscf.optimisation_functional": "bp86", "pyscf.dielectric": 1}
    study = nhc.run("N1[C]NC=C1", tmp_path, settings=settings, jobs=1)
    assert study.levels.model_dump() == dict.fromkeys(["main", "ranking"], "pyscf-pbe-def2-svp") | {
        "geometry": "pyscf-bp86-def2-svp"
    }
    (atoms,) = study.ensemble(study.descriptors.index[0], "free")
    molecule = pyscf_molecule(Molecule.of(Geometry.from_atoms(atoms)), "def2-SVP")
    stock = [dft.RKS(molecule, xc=xc).density_fit(auxbasis="def2-universal-jfit").run() for xc in ("b88,p86vwn", "pbe")]
    assert np.abs(stock[0].Gradients().kernel()).max() < 1e-3
    assert study.conformers["energy"].item() == pytest.approx(stock[1].e_tot, abs=5e-5)

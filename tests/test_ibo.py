"""IBO charges from real TURBOMOLE orbital files, with PySCF's own IAOs as the oracle."""

import shutil

import numpy as np
import pytest
from helpers import built
from pyscf import gto, lo, scf

import nhc_descriptors as nhc
from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.multipoles import at_centre_of_mass
from nhc_descriptors.descriptors.table import describe
from nhc_descriptors.parsers.discovery import find_sources
from nhc_descriptors.parsers.sources import read_source
from nhc_descriptors.parsers.turbomole.orbitals import load_wavefunction
from nhc_descriptors.populations.iao import Spin, Wavefunction, intrinsic_analysis

JOBS = [
    "cclibdata-au2-ecp-opt-freq",  # C2v, an ECP, f and g functions
    "digichem-benzene-anion",  # unrestricted, d functions
    "digichem-pyridine-cosmo",
    "cclib-dvb-uhf-6.1",
    "cclibdata-dvb-opt",
    "atomate2-h2-jobex",
]


@pytest.mark.parametrize("job", JOBS)
def test_orbitals_are_orthonormal_and_give_the_printed_moments_and_pyscfs_charges(shared, job):
    folder = shared / "outputs/turbomole" / job
    (record,) = read_source(*find_sources([folder])).records
    wavefunction = load_wavefunction(folder, record.geometry, empty=1000)  # the empty ones test every function
    molecule, overlap = wavefunction.molecule, wavefunction.overlap
    assert wavefunction.spins[0].coefficients.shape == overlap.shape
    assert wavefunction.orthonormality_error() < 1e-5
    assert wavefunction.moment(1) == pytest.approx(record.dipole, abs=2e-5)
    second = at_centre_of_mass(wavefunction.moment(2), record.dipole, record.charge, record.geometry)
    assert second == pytest.approx(record.quadrupole, abs=2e-4)
    owners = [label[0] for label in lo.iao.reference_mol(molecule).ao_labels(fmt=False)]
    expected = wavefunction.nuclear_charges
    for spin in wavefunction.spins:
        iaos = lo.vec_lowdin(lo.iao.iao(molecule, spin.filled), overlap)
        expected = expected - spin.electrons * np.bincount(
            owners, np.sum((iaos.T @ overlap @ spin.filled) ** 2, axis=1)
        )
    charges = nhc.read(folder).records[0]["charges"]["ibo"]
    assert charges == pytest.approx(expected, abs=1e-6)
    assert sum(charges) == pytest.approx(record.charge, abs=1e-6)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("basis", "130.70932", "100.70932", "off orthonormal"),
        ("control", "1-5  ", "1-4,6", "dipole"),
        ("control", "$symmetry c1", "$symmetry c3v", "c3v symmetry are not read"),
    ],
)
def test_orbitals_that_are_not_the_jobs_give_no_charges(shared, tmp_path, file, old, new, cause):
    source = shared / "outputs/turbomole/cclib-water-cosmo"
    folder = shutil.copytree(source, tmp_path / "job", copy_function=shutil.copyfile)
    assert old in (folder / file).read_text()
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    (record,) = nhc.read(folder).records
    assert "charges" not in record
    assert cause in record["notes"][0]


def test_the_carbenes_orbitals_are_found_by_their_intrinsic_weight():
    structure = built("IMe", "free")
    geometry, carbene = structure.geometry, structure.roles["C2"]
    atoms = list(zip(geometry.numbers.tolist(), geometry.positions, strict=True))
    solved = scf.RHF(gto.M(atom=atoms, basis="sto-3g", verbose=0)).run()
    spin = Spin(solved.mo_coeff, solved.mo_energy, solved.mol.nelectron // 2, 2)
    _, orbitals = intrinsic_analysis(Wavefunction(solved.mol, np.zeros(len(atoms)), [spin]), [carbene])
    values = describe(structure, [Calculation(geometry, "hf", "PySCF", None, orbitals=orbitals)], [3.5])
    # The two highest orbitals are the ring's pi and the lone pair, and only that has a share of C2's s function.
    top = [spin.occupied - 2, spin.occupied - 1]
    lone_pair = top[np.argmax(np.abs(solved.mo_coeff[solved.mol.aoslice_by_atom()[carbene, 2] + 1, top]))]
    assert values["sigma_orbital"] == pytest.approx(27.211386 * solved.mo_energy[lone_pair], abs=0.05)
    p_functions = solved.mo_coeff[solved.mol.aoslice_by_atom()[carbene, 2] + 2 :][:3, spin.occupied :]
    empty = spin.occupied + np.argmax(np.abs(structure.core_frame()[1] @ p_functions))
    assert values["pi_orbital"] == pytest.approx(27.211386 * solved.mo_energy[empty], abs=0.3)

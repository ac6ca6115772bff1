"""Our own GFN2-xTB code, against tblite's."""

from typing import get_args

import numpy as np
import pytest
from ase.data import atomic_numbers, covalent_radii
from helpers import KCAL, built, gfn2_points
from tblite.interface import Calculator

from nhc_descriptors.core.errors import CalculationError
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.gfn2.alpb import continuum
from nhc_descriptors.engines.gfn2.engine import GAS
from nhc_descriptors.engines.gfn2.kernel import Kernel, NotConvergedError
from nhc_descriptors.engines.gfn2.properties import SinglePoints
from nhc_descriptors.settings.sections import Solvent

CHLOROFORM = Level("gfn2", solvent="alpb", dielectric=4.81, liquid="chloroform")


def assert_follows_tblite(numbers, positions, states):
    """Each state is a charge, a number of unpaired electrons and a liquid. All share one kernel, as in a run."""
    x = positions / BOHR
    kernel = Kernel(numbers, x)
    for charge, unpaired, liquid in states:
        theirs = Calculator("GFN2-xTB", numbers, x, charge, unpaired)
        theirs.set("verbosity", 0)
        theirs.set("accuracy", 0.1)
        coupling, nonpolar = continuum(liquid, numbers, x) if liquid else (None, 0.0)
        if liquid:
            theirs.add("alpb-solvation", liquid)
        ours, result = kernel.solve(charge, unpaired, coupling, 3e-4), theirs.singlepoint()
        assert KCAL * (ours.energy + nonpolar - result["energy"]) == pytest.approx(0, abs=0.01)
        assert ours.charges == pytest.approx(result["charges"], abs=3e-4)


@pytest.mark.parametrize(
    ("ligand", "species"),
    [
        ("IMesMe", "trans"),
        ("FC(F)(F)CN1[C]SC(Cl)=C1", "cis"),
        ("BrCCN1[C]OC(I)=C1", "pdcl2"),
        ("C[Si](C)(C)CN1[C]N(CP(C)C)C=C1", "free"),
        ("IBn", "free"),  # its ions' odd electron has many orbitals of nearly one energy to choose from
    ],
)
def test_molecules_their_ions_and_their_triplets_are_tblites(ligand, species):
    geometry = built(ligand, species).geometry
    states = [(0, 0, "chloroform"), (1, 1, "chloroform"), (-1, 1, "chloroform"), (1, 1, None), (0, 2, None)]
    assert_follows_tblite(geometry.numbers, geometry.positions, states)


def test_every_solvent_is_tblites():
    geometry = built("OCCN1[C]N(C)C=C1", "pdcl2").geometry
    assert_follows_tblite(geometry.numbers, geometry.positions, [(0, 0, liquid) for liquid in get_args(Solvent)])


@pytest.mark.parametrize("symbol", "Li B Na Mg Al K Ca Fe Ni Cu Zn Ge As Se Ru Rh Ag Sn Te Cs Ir Pt Au Hg Bi".split())  # noqa: SIM905
def test_so_is_the_chloride_of_a_further_element(symbol):
    number = atomic_numbers[symbol]
    positions = np.array([[0, 0, 0], np.array([1, 2, 2]) / 3 * (covalent_radii[number] + 1.0)])
    assert_follows_tblite(np.array([number, 17]), positions, [(0, (number + 17) % 2, "thf")])


@pytest.mark.parametrize(("number", "charge", "unpaired"), [(46, 0, 0), (79, 1, 0), (17, -1, 0), (34, 0, 2), (1, 1, 0)])
def test_so_are_single_atoms(number, charge, unpaired):
    assert_follows_tblite(np.array([number]), np.zeros((1, 3)), [(charge, unpaired, "chloroform")])


def test_tblite_gives_the_same_properties_where_ours_does_not_converge(monkeypatch):
    geometry = built("IMesMe", "free").geometry
    probe = (0, 1)
    ours = gfn2_points(geometry).properties(CHLOROFORM, probe)

    def fails(*_):
        raise NotConvergedError

    monkeypatch.setattr(Kernel, "solve", fails)
    theirs = gfn2_points(geometry).properties(CHLOROFORM, probe)
    for name in ("energy", "ionisation_energy", "electron_affinity"):
        assert KCAL * (getattr(ours, name) - getattr(theirs, name)) == pytest.approx(0, abs=0.01)
    assert ours.dipole == pytest.approx(theirs.dipole, abs=2e-3)
    assert ours.quadrupole == pytest.approx(theirs.quadrupole, abs=0.01)
    assert ours.anion_charges["mulliken"] == pytest.approx(theirs.anion_charges["mulliken"], abs=1e-3)
    for atom in probe:
        on_atom = [each.orbitals.amplitudes[atom][: each.orbitals.occupied] for each in (ours, theirs)]
        assert on_atom[0].T @ on_atom[0] == pytest.approx(on_atom[1].T @ on_atom[1], abs=1e-3)


def test_an_element_without_parameters_is_named():
    with pytest.raises(CalculationError, match="GFN2-xTB has no parameters for U"):
        SinglePoints(Molecule(np.array([92]), np.zeros((1, 3)))).energy(GAS)

"""Our own GFN1-xTB code, against tblite's."""

import numpy as np
import pytest
from helpers import KCAL, built
from tblite.interface import Calculator

from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.units import BOHR
from nhc_descriptors.engines.gfn1.engine import Gfn1
from nhc_descriptors.engines.gfn1.kernel import Kernel
from nhc_descriptors.engines.gfn1.orbitals import NoClosedShellError


def by_tblite(numbers, x, charge=0):
    calculator = Calculator("GFN1-xTB", numbers, x, charge)
    calculator.set("verbosity", 0)
    calculator.set("accuracy", 0.01)
    result = calculator.singlepoint()
    return float(result["energy"]), result["gradient"]


def assert_follows_tblite(numbers, positions, charge=0):
    """Each geometry starts from the last one's orbitals, as in an optimisation."""
    ours, x, rng = Kernel(numbers, charge), positions / BOHR, np.random.default_rng(0)
    for step in (0.0, 0.01, 0.1):
        x = x + rng.normal(scale=step, size=x.shape)
        (energy, gradient), (their_energy, their_gradient) = ours.evaluate(x), by_tblite(numbers, x, charge)
        assert KCAL * (energy - their_energy) == pytest.approx(0, abs=0.01)
        assert gradient == pytest.approx(their_gradient, abs=1e-4)


@pytest.mark.parametrize(
    ("ligand", "species"),
    [
        ("IMes", "trans"),
        ("FC(F)(F)CN1[C]SC(Cl)=C1", "cis"),
        ("BrCCN1[C]OC(I)=C1", "pdcl2"),  # these two halogens have a term of their own
        ("C[Si](C)(C)CN1[C]N(CP(C)C)C=C1", "free"),
    ],
)
def test_energy_and_gradient_are_tblites(ligand, species):
    geometry = built(ligand, species).geometry
    assert_follows_tblite(geometry.numbers, geometry.positions)


@pytest.mark.parametrize(("removed", "charge"), [(17, 1), (1, -1)])
def test_so_are_those_of_ions(removed, charge):
    """The proton comes from a nitrogen. A carbanion's gap would be too small."""
    geometry = built("N1[C]NC=C1", "trans").geometry
    kept = np.delete(np.arange(len(geometry)), np.flatnonzero(geometry.numbers == removed)[0])
    assert_follows_tblite(geometry.numbers[kept], geometry.positions[kept], charge)


def test_a_small_gap_is_left_to_tblite():
    """Square cyclobutadiene has two equal orbitals for its last two electrons."""
    corners = np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])
    square = Molecule(np.repeat([6, 1], 4), np.vstack([0.72 * corners, 1.48 * corners]))
    x = square.positions / BOHR
    with pytest.raises(NoClosedShellError):
        Kernel(square.numbers).evaluate(x)
    energy, gradient = Gfn1().surface(square, np.zeros((0, 2), int))(x.ravel(), 0.0)
    their_energy, their_gradient = by_tblite(square.numbers, x)
    assert KCAL * (energy - their_energy) == pytest.approx(0, abs=0.01)
    assert gradient == pytest.approx(their_gradient.ravel(), abs=1e-4)

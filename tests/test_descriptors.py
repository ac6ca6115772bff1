from functools import cache

import morfeus
import numpy as np
import pytest
from helpers import built, perceived, scrambled
from hypothesis import given, settings
from hypothesis import strategies as st

from nhc_descriptors.core.calculation import Calculation, Orbitals
from nhc_descriptors.descriptors import electronic
from nhc_descriptors.descriptors.ensemble import Ensemble
from nhc_descriptors.descriptors.quantities import Sample
from nhc_descriptors.descriptors.table import describe
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method

WORKFLOW = load_workflow()
# The tolerances that docs/descriptors/README.md states. ALPB's surface grid and the SCF's convergence set them.
TOLERANCES = {"solvation_energy@gfn2-alpb": 0.1, "quadrupole": 0.01, "": 0.002}


def descriptors(geometry):
    structure, (engine,) = perceived(geometry), Method.of(WORKFLOW).properties
    probed = (structure.roles["C2"],) if structure.species.is_free_carbene else ()
    return describe(structure, engine.calculate(structure.molecule, probed), WORKFLOW.sterics.radii)


@cache
def original(ligand, species):
    return descriptors(built(ligand, species).geometry)


@pytest.mark.parametrize(
    ("ligand", "species"),
    [
        ("IMesMe", "cis"),
        ("IMe", "trans"),
        ("CAAC-Me2", "pdcl2"),
        ("ThzMe3", "trans"),
        ("6-Mes", "free"),
        ("TPT", "free"),
    ],
)
@settings(max_examples=4)
@given(seed=st.integers(0, 999), mirror=st.booleans())
def test_no_value_depends_on_atom_order_place_or_hand(ligand, species, seed, mirror):
    before, after = original(ligand, species), descriptors(scrambled(built(ligand, species).geometry, seed, mirror))
    assert list(after) == list(before)
    for name, value in before.items():
        tolerance = next(limit for prefix, limit in TOLERANCES.items() if name.startswith(prefix))
        assert after[name] == pytest.approx(value, abs=tolerance), name


def test_geometry_agrees_with_ase():
    structure, values = built("IMesMe", "trans"), original("IMesMe", "trans")
    atoms, roles = structure.geometry.to_atoms(), structure.roles
    lengths = [atoms.get_distance(roles["C2"], roles[n]) for n in ("N1", "N3")]
    assert [values[f"distance__C2-N_{s}"] for s in ("min", "mean", "max")] == pytest.approx(
        [min(lengths), np.mean(lengths), max(lengths)]
    )
    assert values["angle__C2-Pd-S"] == pytest.approx(atoms.get_angle(roles["C2"], roles["Pd"], roles["S"]))
    torsions = [
        atoms.get_dihedral(roles[n], roles["C2"], roles["Pd"], roles[cl]) for n in ("N1", "N3") for cl in ("Cl1", "Cl2")
    ]
    assert values["torsion__N-C2-Pd-Cl_min"] == pytest.approx(min(min(t % 180, -t % 180) for t in torsions))
    assert "torsion__N-C2-Pd-S_mean" not in values
    assert 0 < values["tau4__Pd"] < 0.1


@pytest.mark.filterwarnings("ignore:Failed to import libconeangle")
def test_sterics_agree_with_morfeus():
    structure, values = built("IMesMe", "cis"), original("IMesMe", "cis")
    numbers, positions = structure.geometry.numbers, structure.geometry.positions
    sasa = morfeus.SASA(numbers, positions)
    assert (values["sasa"], values["sasa_volume"]) == pytest.approx((sasa.area, sasa.volume), rel=0.005)
    assert values["sasa__Cl_trans"] == pytest.approx(sasa.atom_areas[structure.roles["Cl2"] + 1], abs=1)
    dispersion = morfeus.Dispersion(numbers, positions, density=0.01)
    assert (values["dispersion_p_int"], values["dispersion_area"]) == pytest.approx(
        (dispersion.p_int, dispersion.area), rel=0.005
    )
    pd = structure.roles["Pd"] + 1  # the last atom of the NHC with its metal
    numbers, positions = numbers[:pd], positions[:pd]
    assert values["cone_angle__Pd"] == pytest.approx(morfeus.ConeAngle(numbers, positions, pd).cone_angle, abs=0.001)
    buried = morfeus.BuriedVolume(numbers, positions, pd)
    assert values["vbur_sambvca__Pd"] == pytest.approx(100 * buried.fraction_buried_volume, abs=0.1)


def test_quadrants_and_octants_agree_with_random_points():
    structure, values = built("IMesMe", "cis"), original("IMesMe", "cis")
    at = structure.position
    z = (at("Pd") - at("C2")) / np.linalg.norm(at("Pd") - at("C2"))
    y = np.cross(z, at("N3") - at("N1"))
    y /= np.linalg.norm(y)
    points = np.random.default_rng(0).uniform(-3.5, 3.5, (1_500_000, 3))
    points = points[np.linalg.norm(points, axis=1) < 3.5]
    places = at("C2") + 2.0 * z + points @ [np.cross(y, z), y, z]
    buried = np.zeros(len(points), dtype=bool)
    for atom in structure.ligand_atoms:
        radius = 1.17 * {1: 0.0, 6: 1.70, 7: 1.55}[structure.geometry.numbers[atom]]
        buried |= np.linalg.norm(places - structure.geometry.positions[atom], axis=1) < radius
    quadrant = 2 * (points[:, 0] > 0) + (points[:, 1] > 0)
    for name, part in (("quadrant", True), ("near_octant", points[:, 2] < 0), ("far_octant", points[:, 2] > 0)):
        expected = sorted((100 * buried[(quadrant == n) & part].mean() for n in range(4)), reverse=True)
        assert [values[f"vbur_{name}_{n}__M2.00"] for n in (1, 2, 3, 4)] == pytest.approx(expected, abs=0.7)


def test_carbene_orbitals_are_found_by_their_weight():
    plain, aryl = original("SIMe", "free"), original("IPh", "free")
    assert plain["sigma_orbital"] == pytest.approx(plain["homo"], abs=0.15)
    assert plain["pi_orbital"] == pytest.approx(plain["lumo"], abs=0.05)
    nitro = original("[O-][N+](=O)c1ccc(CN2[C]N(C)C=C2)cc1", "free")
    assert nitro["pi_orbital"] > nitro["lumo"] + 2
    assert original("CAAC-Me2", "free")["sigma_orbital"] > aryl["sigma_orbital"]


def test_the_pi_orbital_moves_smoothly_while_two_orbitals_mix():
    """SYNTHETIC orbitals: C2's p orbital passes from one empty orbital to another that lies 1 eV higher."""
    structure = built("IMe", "free")
    normal, energies = structure.core_frame()[1], np.array([-9.0, -5.0, -4.0]) / 27.211386

    def pi(angle):
        amplitudes = np.array([[1, 0, 0, 0], [0, *np.cos(angle) * normal], [0, *np.sin(angle) * normal]])
        orbitals = Orbitals(energies, 1, {structure.roles["C2"]: amplitudes})
        calculation = Calculation(structure.geometry, "synthetic", "", None, orbitals=orbitals)
        return dict(electronic.values(Sample(structure, [calculation])))["pi_orbital"]

    path = [*map(pi, np.linspace(0, np.pi / 2, 50))]
    assert (path[0], path[-1]) == pytest.approx((-5, -4))
    assert np.diff(path).min() > 0 and np.diff(path).max() < 0.05


def test_the_lone_pair_end_is_negative_and_most_open_to_attack():
    values = original("IMe", "free")
    assert values["dipole_axial"] == pytest.approx(-values["dipole"], abs=0.01)
    assert values["fukui_minus_mulliken__C2"] > max(values["fukui_minus_mulliken__N_max"], 0.15)
    assert values["ionisation_energy"] < values["ionisation_energy@gfn2"]


def test_weights_count_symmetry_and_a_missing_value_stays_missing():
    rt = 0.592485 / 627.509474  # at 298.15 K, in hartree
    rows = [{"a": 1.0, "b": 1.0}, {"a": 2.0, "b": np.nan}, {"a": 6.0, "b": 1.0}]
    ensemble = Ensemble.of(np.array([0, 0, rt * np.log(2)]), [1, 2, 1], rows, 298.15)
    assert ensemble.weights == pytest.approx([0.5, 0.25, 0.25], abs=1e-5)
    statistics = ensemble.statistics("s")
    assert [statistics[f"s__a__{s}"] for s in ("mean", "min", "max", "boltz")] == pytest.approx(
        [3, 1, 6, 2.5], abs=1e-4
    )
    assert all(np.isnan(statistics[f"s__b__{s}"]) for s in ("mean", "min", "max", "boltz"))

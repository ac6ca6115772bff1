"""Basin hopping on a force field: change a few rotors or rings of a low conformer, relax, keep what is new."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from rdkit import Chem

from nhc_descriptors.conformers.known import Known
from nhc_descriptors.conformers.overlap import Overlap
from nhc_descriptors.conformers.rings import Ring, find_rings
from nhc_descriptors.conformers.rotors import Rotor, find_rotors
from nhc_descriptors.conformers.search_field import SEARCH_CORRECTION, SearchField, has_parameters
from nhc_descriptors.conformers.selection import low_and_distinct
from nhc_descriptors.conformers.shapes import Shapes
from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import CalculationError, StructureError
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.engines.correction import fitted_strengths
from nhc_descriptors.engines.force_field import Field
from nhc_descriptors.ligands.carbene import thione
from nhc_descriptors.structures.building import build_structure, force_field
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import Structure
from nhc_descriptors.structures.species import Species

_HOPS_PER_MOVE = 60
_PATIENCE_PER_MOVE = 12  # hops without a new low conformer, after which the search ends early
_DRAWS, _DRAWS_PER_CHOICE = 30, 10  # tries for a change without a clash
_TOLERATED_OVERLAP = 1.0  # Å², which a relaxation removes without harm
_RESTLESSNESS = 0.7  # kcal/mol; lower keeps the search near the lowest conformers, so that it finds them all
_MAX_STEPS = 150
_CONVERGED_GAIN = 3e-6  # hartree


def search(
    smiles: str,
    species: Species,
    seed: int,
    effort: float,
    window: float,
    builder: str = "builtin",
    is_corrected: bool = True,
) -> list[Conformer]:
    """Return the distinct minima within ``window`` kcal/mol of the lowest, in order of energy.

    A search that ``is_corrected`` runs on our own force field, which prefers what the default level does.
    Any other runs on GFN-FF, and so does one of a ligand that MMFF94 has no parameters for.
    """
    # GFN-FF takes some parameters from its first geometry. With one start, all seeds search the same surface.
    start = build_structure(smiles, species, 0, builder)
    mol = thione(smiles)
    multiple_bonds = {
        frozenset((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        for bond in mol.GetBonds()
        if bond.GetBondType() in (Chem.BondType.DOUBLE, Chem.BondType.TRIPLE) and not bond.GetEndAtom().HasProp("cap")
    }
    moves: list[Rotor | Ring] = [*find_rotors(start, multiple_bonds), *find_rings(start, mol)]
    is_fitted = is_corrected and has_parameters(mol)
    field = SearchField(start, mol, fitted_strengths(SEARCH_CORRECTION)) if is_fitted else force_field(start)
    hopper = _Hopper(start, moves, window, np.random.default_rng(seed), field)
    flexibility = effort * sum(move.effort for move in moves)
    last_find = 0
    for hop in range(round(_HOPS_PER_MOVE * flexibility)):
        if hopper.hop():
            last_find = hop
        elif hop - last_find > _PATIENCE_PER_MOVE * flexibility:
            break
    # Our force field's zero is arbitrary, and readers of an ensemble know a total energy by its minus sign.
    zero = len(start.geometry) if is_fitted else 0
    return [Conformer(each.geometry, each.energy - zero) for each in low_and_distinct(hopper.found, species, window)]


class _Hopper:
    def __init__(
        self,
        start: Structure,
        moves: Sequence[Rotor | Ring],
        window: float,
        rng: np.random.Generator,
        field: Field,
    ) -> None:
        self._start, self._moves, self._window, self._rng = start, moves, window, rng
        self._field = field
        self._shapes, self._overlap = Shapes(start), Overlap(start)
        self._known = Known(self._shapes, window)
        self.found: list[Conformer] = []
        self._visits: list[int] = []
        positions, energy = self._field.relax(start.geometry.positions)
        self._keep(Conformer(start.geometry.moved_to(positions), energy))

    def hop(self) -> bool:
        """Try one change. True if it gave a new conformer in the lower half of the window."""
        energies = self._known.energies
        try:
            new = self._relaxed(self._changed(self._parent(energies)))
        except StructureError, CalculationError:
            return False  # a threaded ring or an inverted centre is no conformer
        if new is None:
            return False
        self._keep(new)
        return bool(HARTREE_TO_KCAL * (new.energy - energies.min()) < self._window / 2)

    def _parent(self, energies: Floats) -> Floats:
        """A conformer that is low and has been tried little, with some noise. Scores are in kcal/mol."""
        scores = energies * HARTREE_TO_KCAL + _RESTLESSNESS * np.log1p(np.array(self._visits) / len(self._moves))
        parent = int(np.argmin(scores - 0.35 * self._rng.gumbel(size=len(scores))))
        self._visits[parent] += 1
        return self.found[parent].geometry.positions

    def _changed(self, parent: Floats) -> Floats:
        efforts = np.array([move.effort for move in self._moves])
        count = min(len(self._moves), self._rng.geometric(0.5))
        best, least = parent, np.inf
        for draw in range(_DRAWS):
            if draw % _DRAWS_PER_CHOICE == 0:
                chosen = self._rng.choice(len(self._moves), count, replace=False, p=efforts / efforts.sum())
            positions = parent.copy()
            for n in chosen:
                self._moves[n].apply(positions, self._rng)
            overlap = self._overlap.of(positions)
            if overlap < least:
                best, least = positions, overlap
            if least < _TOLERATED_OVERLAP:
                break
        return best

    def _relaxed(self, positions: Floats) -> Conformer | None:
        """The minimum, unless the descent is seen to end too high or in a known one."""
        for step, point in enumerate(islice(self._field.descend(positions), _MAX_STEPS)):
            if self._known.makes_needless(step, point):
                return None
            if point.has_converged(_CONVERGED_GAIN):
                return Conformer(
                    checked(self._start.geometry.moved_to(point.positions), self._start).geometry, point.energy
                )
        return None

    def _keep(self, conformer: Conformer) -> None:
        self.found.append(conformer)
        self._known.add([conformer.energy], [self._shapes.of(conformer.geometry.positions)])
        self._visits.append(0)

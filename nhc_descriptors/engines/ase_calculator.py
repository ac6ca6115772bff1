"""Any ASE calculator as an engine that optimises and ranks, such as a machine-learned potential."""

import json
import pickle
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from ase import Atoms

from nhc_descriptors.core.arrays import Floats, Ints
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.units import BOHR, HARTREE_TO_EV
from nhc_descriptors.engines.engine import Engine, Surface

PROGRAM = "calculator"
#: Methanimine, whose elements every NHC has. It is bent out of shape, so that it feels forces.
_TRIAL = Molecule(
    np.array([6, 7, 1, 1, 1]),
    np.array([[0, 0, 0], [1.35, 0, 0], [-0.6, 0.9, 0.2], [-0.5, -1.0, 0.1], [1.7, 1.0, -0.2]]),
)


@dataclass(frozen=True)
class AseCalculator(Engine):
    """``maker`` is a pickled calculator, or a pickled function that makes one. Its `version` stands for it in keys."""

    maker: bytes = field(repr=False)

    @property
    def programs(self) -> tuple[str, ...]:
        return (PROGRAM,)

    def version(self, program: str) -> str:
        """A name says nothing of a model's weights, so its forces on a trial molecule are part of its version."""
        if not self.maker:
            raise InputError(
                f"the study's geometries come from the calculator {self.level.name}, and a study stores no code; "
                "give the workflow that names it, or the calculator, again, or -w xtb for the default"
            )
        try:
            calculator = _made(self.maker)
            _, gradient = self.surface(_TRIAL, np.zeros((0, 2), np.int64))(_TRIAL.positions.ravel() / BOHR, 0.0)
        except Exception as error:  # it is someone else's code
            raise InputError(f"the calculator gives no energy and forces ({type(error).__name__}: {error})") from error
        settings = json.dumps(getattr(calculator, "parameters", {}), sort_keys=True, default=lambda v: type(v).__name__)
        return f"{type(calculator).__name__} {digest(f'{settings} {np.linalg.norm(gradient):.4g}', 12)}"

    def surface(self, molecule: Molecule, bonds: Ints) -> Surface:
        atoms = _as_atoms(molecule)
        atoms.calc = _made(self.maker)
        getattr(atoms.calc, "reset", lambda: None)()  # so that no result depends on the worker's last job

        def surface(x: Floats, norm: float) -> tuple[float, Floats]:
            atoms.positions = x.reshape(-1, 3) * BOHR
            forces, energy = atoms.get_forces(), float(atoms.get_potential_energy())
            return energy / HARTREE_TO_EV, np.ravel(forces).astype(float) * (-BOHR / HARTREE_TO_EV)

        return surface


def pickled(calculator: Any) -> bytes:
    """Return a calculator, or a function that makes one, in the form that workers receive."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(calculator))
    except Exception as error:
        raise InputError(
            f"the calculator cannot be sent to a worker ({error}); pass a function that makes it instead"
        ) from error


def named_maker(source: str, options: dict[str, Any]) -> Callable[[], Any]:
    """Return a function that calls ``module:name`` with the options."""
    return lambda: pkgutil.resolve_name(source)(**options)


@lru_cache(maxsize=1)  # loading a model's weights can take longer than an optimisation
def _made(maker: bytes) -> Any:
    found = pickle.loads(maker)
    return found() if isinstance(found, type) or not hasattr(found, "get_forces") else found


def _as_atoms(molecule: Molecule) -> Atoms:
    """Calculators look for the charge and the spin either in the atoms' initial values or in ``info``."""
    atoms, first = molecule.to_atoms(), np.eye(len(molecule))[0]
    atoms.set_initial_charges(molecule.charge * first)
    atoms.set_initial_magnetic_moments(molecule.unpaired * first)
    atoms.info |= {"charge": molecule.charge, "spin": molecule.multiplicity}
    return atoms

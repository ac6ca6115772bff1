"""A SYNTHETIC engine for the tests of scheduling and storage. It is cheap, and its numbers mean nothing."""

import ctypes
import os
from pathlib import Path

import numpy as np

import nhc_descriptors as nhc

#: If this variable names a file, the next calculation deletes that file and crashes.
CRASH = "NHC_CHEAP_CRASH"


def _energy(molecule):
    """It is positive, and differs between conformers by up to a few kcal/mol."""
    return float(molecule.numbers.sum() + 2e-3 * molecule.distances().mean())


def surface(molecule):
    """Springs hold each atom where it starts."""
    start, lowest = molecule.positions / 0.529177210903, _energy(molecule)
    return lambda x: (lowest + 0.05 * np.sum((x - start) ** 2), 0.1 * (x - start))


def calculate(molecule):
    if CRASH in os.environ:
        try:
            Path(os.environ[CRASH]).unlink()
            ctypes.string_at(0)
        except FileNotFoundError:
            pass
    charges = (molecule.numbers - molecule.numbers.mean()) / 100
    properties = {"dipole": charges @ molecule.positions, "charges": {"mulliken": charges}}
    return [nhc.Calculation(molecule, nhc.Level("cheap"), "the tests", _energy(molecule), **properties)]

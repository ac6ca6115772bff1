"""A SYNTHETIC engine for the tests of scheduling and storage. It is cheap, and its numbers mean nothing."""

import ctypes
import os
from pathlib import Path

import numpy as np

import nhc_descriptors as nhc

#: If this variable names a file, the next calculation with an NHC deletes that file and crashes.
CRASH = "NHC_CHEAP_CRASH"


def _energy(molecule):
    """It is positive, and differs between conformers by up to a few kcal/mol."""
    return float(molecule.numbers.sum() + 2e-3 * molecule.distances().mean())


def surface(molecule):
    """Every start is a minimum."""
    return lambda x: (_energy(molecule), np.zeros_like(x))


def calculate(molecule):
    if CRASH in os.environ and 7 in molecule.numbers:
        try:
            Path(os.environ[CRASH]).unlink()
            ctypes.string_at(0)
        except FileNotFoundError:
            pass
    charges = (molecule.numbers - molecule.numbers.mean()) / 100
    properties = {"dipole": charges @ molecule.positions, "charges": {"mulliken": charges}}
    return [nhc.Calculation(molecule, nhc.Level("cheap"), "the tests", _energy(molecule), **properties)]

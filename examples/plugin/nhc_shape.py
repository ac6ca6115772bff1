"""A descriptor plugin: the size of the NHC, as it lies in each species."""

from collections.abc import Iterator

import numpy as np

import nhc_descriptors as nhc

QUANTITIES = (nhc.Quantity("gyration_radius", "Å", "The NHC's radius of gyration", "unweighted", geometric=True),)


def values(sample: nhc.Sample) -> Iterator[tuple[str, float]]:
    positions = sample.structure.geometry.positions[sample.structure.ligand_atoms]
    yield "gyration_radius", float(np.sqrt(positions.var(axis=0).sum()))

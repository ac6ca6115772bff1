"""A descriptor plugin: the size of the NHC, as it lies in each species."""

from collections.abc import Iterator, Mapping

import numpy as np

import nhc_descriptors as nhc

QUANTITIES = (
    nhc.Quantity("gyration_radius", "Å", "The NHC's radius of gyration", "unweighted", geometric=True),
    nhc.Quantity("swelling", "", "The radius of gyration over that of the free carbene", geometric=True),
)


def values(sample: nhc.Sample) -> Iterator[tuple[str, float]]:
    positions = sample.structure.geometry.positions[sample.structure.ligand_atoms]
    yield "gyration_radius", float(np.sqrt(positions.var(axis=0).sum()))


def derived(row: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    yield "trans__swelling__boltz", row["trans__gyration_radius__boltz"] / row["free__gyration_radius__boltz"]

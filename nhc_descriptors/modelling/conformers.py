"""Predictions from single conformers: one species at a time has one conformer, and the others keep their ensembles."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.column import STATISTICS, Column
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.tables.reading import TableSource, read_table
from nhc_descriptors.modelling.model_file import MODELS, Model
from nhc_descriptors.modelling.reading import headings
from nhc_descriptors.modelling.reading.numbers import read_numbers

COLUMNS = ["model", "ligand", "species", "conformer", "condition", "prediction"]


class Conformers:
    """A study's ``conformers.csv``, as far as it bears on these ligands and descriptors."""

    def __init__(self, source: TableSource, ligands: Sequence[str], descriptors: Sequence[str]) -> None:
        table = read_table(source, headings.LIGAND, "the conformer table")
        self.source = table.source
        table = table.only(np.isin(table.text(table.require("ligand")), ligands))
        keys = pd.DataFrame({key: table.text(table.require(key)) for key in ("ligand", "species", "conformer")})
        self._numbers = keys["conformer"].to_numpy()
        self._rows = keys.groupby(["ligand", "species"], sort=False).indices
        places = {name: n for n, name in enumerate(table.header)}
        links = []
        for column, name in enumerate(descriptors):
            if (own := Column.named(name)) and own.measure.name in places:
                place, statistic = places[own.measure.name], STATISTICS.index(own.statistic)
                # A delta is its first species less its second.
                for sign, species in zip((1, -1), own.species, strict=False):
                    links.append((species, column, place, statistic, sign, own.is_delta))
        if not links:
            raise InputError(f"{self.source}: holds none of the descriptors, named species__quantity__statistic")
        frame = pd.DataFrame(links, columns=["species", "column", "place", "statistic", "sign", "delta"])
        used = [*frame["place"].unique(), table.require("weight")]
        self._values, _ = read_numbers(table, used)
        frame["place"] = pd.factorize(frame["place"])[0]
        self._links = {
            str(species): part.iloc[:, 1:].to_numpy(dtype=int).T for species, part in frame.groupby("species")
        }

    def variants(self, ligand: str, x: Floats) -> Iterator[tuple[str, Sequence[str], Floats]]:
        """For each species, its conformers' numbers and the ligand's descriptors ``x`` with each as the only one."""
        for species, (column, place, statistic, sign, delta) in self._links.items():
            rows = self._rows.get((ligand, species))
            if rows is None:
                continue
            values, weights = self._values[rows], self._values[rows, -1]
            ensemble = np.stack([values.mean(0), values.min(0), values.max(0), weights @ values])[statistic, place]
            if (np.abs(ensemble - x[column]) > 1e-3 * (1 + np.abs(ensemble)))[delta == 0].any():
                raise InputError(f"{self.source}: the {species} conformers of {ligand!r} do not give its descriptors")
            changed = np.tile(x, (len(rows), 1))
            changed[:, column] += sign * np.nan_to_num(values[:, place] - ensemble)
            yield species, list(self._numbers[rows]), changed


def conformer_predictions(model: Model, source: TableSource, ligands: Sequence[str], x: Floats) -> pd.DataFrame:
    """``x`` holds the ligands' descriptors in the model's order. The fitted models stay as they are."""
    conformers = Conformers(source, ligands, model.descriptors)
    frames = []
    for ligand, own in zip(ligands, x, strict=True):
        if variants := list(conformers.variants(ligand, own)):
            keys = [(ligand, species, number) for species, numbers, _ in variants for number in numbers]
            index = pd.MultiIndex.from_tuples(keys, names=COLUMNS[1:4])
            changed = np.concatenate([rows for _, _, rows in variants])
            values = np.hstack([model.values(name, changed) for name in MODELS])
            frames.append(pd.DataFrame(values, index))
    if not frames:
        raise InputError(f"{conformers.source}: holds none of the modelled ligands")
    table = pd.concat(frames)
    table.columns = pd.MultiIndex.from_product([MODELS, model.conditions], names=["model", "condition"])
    return pd.DataFrame(table.melt(value_name="prediction", ignore_index=False).reset_index()[COLUMNS])

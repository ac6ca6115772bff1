"""Predicting the ligands of a table or a study: the call behind ``nhc predict``."""

import pandas as pd

from nhc_descriptors.core.files import PathLike
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.modelling import prediction
from nhc_descriptors.modelling.intervals import LEVEL
from nhc_descriptors.modelling.model_file import Model
from nhc_descriptors.study.finished_rows import finished_rows


def predict(
    model: PathLike | Model, descriptors: TableSource, *, using: str = "recommended", level: float = LEVEL
) -> pd.DataFrame:
    """Return a row for each ligand and condition, from the model that ``using`` names.

    ``lower`` and ``upper`` hold the share ``level`` of ligands like the training ones, and promise nothing where
    ``out_of_domain`` is true. ``gaps`` counts the empty descriptors that the model relies on. A ligand with too many,
    or one that is pending in its study, gets no prediction. ``trained`` is true for a ligand that the model was fitted
    to, under whichever name. ``attrs["notes"]`` lists what the user should know.
    """
    return prediction.predict(model, finished_rows(descriptors), using=using, level=level)

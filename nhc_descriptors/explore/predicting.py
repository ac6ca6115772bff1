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
    """Predict the response of each ligand in a table or a study, under each of a model's conditions.

    Args:
        model: A `Model`, its ``model.json`` or its folder.
        descriptors: A table, a DataFrame or a study. The columns that the model uses must come from the same method as
            in training.
        using: The model to use: ``recommended``, ``specific`` or ``agnostic``.
        level: The share of new ligands that the intervals should hold, between 0 and 1.

    Returns:
        A row for each ligand and condition, with the ``prediction`` in the response's unit. ``lower`` and ``upper``
        promise nothing where ``out_of_domain`` is true. ``gaps`` counts the empty descriptors that the model relies on,
        and a ligand with too many, or one that is pending in its study, gets no prediction. ``trained`` is true for a
        ligand that the model was fitted to, under whichever name. ``attrs["notes"]`` lists what the user should know.

    Example:
        >>> fitted = nhc.model("descriptors.csv", "yields.csv", permutations=0).model
        >>> set(nhc.predict(fitted, "descriptors.csv")["trained"])
        {True}
    """
    return prediction.predict(model, finished_rows(descriptors), using=using, level=level)

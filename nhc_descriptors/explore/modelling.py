"""Modelling a screen in one call, and writing its folder."""

import io
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, check_not_input
from nhc_descriptors.core.own_files import OwnFiles
from nhc_descriptors.core.tables.reading import TableSource
from nhc_descriptors.core.tables.writing import write_frame
from nhc_descriptors.modelling.fitting import ModelResult, fit_models
from nhc_descriptors.modelling.inputs import read_inputs
from nhc_descriptors.modelling.settings import Settings
from nhc_descriptors.study.finished_rows import finished_rows

_TABLES = {
    "metrics.csv": "metrics",
    "validation.csv": "predictions",
    "selection.csv": "selection",
    "coefficients.csv": "coefficients",
    "wells.csv": "inputs.analysis.wells",
    "split_metrics.csv": "split_metrics",
    "conformer_predictions.csv": "conformer_predictions",
}
_FILES = (*_TABLES, "model.json", "report.html")


def model(
    descriptors: TableSource,
    screen: TableSource,
    output: PathLike | None = None,
    *,
    response: str | Sequence[str] = (),
    conditions: str | Sequence[str] = (),
    sheet: str | None = None,
    yields: bool | None = None,
    nd_is_zero: bool = False,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    ligands: "TableSource | None" = None,
    conformers: "TableSource | None" = None,
    exclude: Sequence[str] = (),
    test: Sequence[str] = (),
    splits: "TableSource | None" = None,
    random_splits: int = 0,
    test_size: int | None = None,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
    **settings: Any,
) -> ModelResult:
    """Fit and validate models of a screen.

    Args:
        descriptors: A table, a DataFrame or a study.
        screen: A table or a DataFrame of measurements, long or wide.
        output: A folder for the tables, ``model.json`` and ``report.html``.
        response: The columns to model, where the table does not show it.
        conditions: The columns that make up a condition, where the table does not show it.
        sheet: The sheet of a workbook.
        yields: Whether the response is a yield, where the table does not show it.
        nd_is_zero: Whether "n.d." means zero. By default it is a gap.
        columns: The descriptors to use, by name or by a pattern with ``*``.
        ignore: The descriptors to leave out, likewise.
        ligands: A table that adds SMILES, cores and wingtips.
        conformers: A study's ``conformers.csv``, for predictions from single conformers.
        exclude: Ligands to leave out altogether.
        test: Ligands to hold out of the model.
        splits: A table that marks ligands as train, test or excluded. Its first split is held out.
        random_splits: The number of random splits, of which the first is held out.
        test_size: The number of test ligands in each random split.
        jobs: The number of cores to use. The default is all.
        progress: A function that is told the name of each step.
        **settings: ``min_median``, ``prune``, ``squares``, ``transform``, ``alpha``, ``permutations``, ``folds`` and
            ``seed``, as docs/modelling.md explains them.

    Returns:
        The fitted ``model``, a ``verdict`` in words, and the tables of errors, which are in the response's unit.

    Example:
        >>> result = nhc.model("descriptors.csv", "yields.csv", permutations=0)
        >>> result.summary["nested_mae"].loc["recommended"].item() < 25
        True
    """
    checked = Settings.checked(**settings)
    inputs = read_inputs(
        finished_rows(descriptors),
        screen,
        response=response,
        conditions=conditions,
        sheet=sheet,
        yields=yields,
        nd_is_zero=nd_is_zero,
        columns=columns,
        ignore=ignore,
        ligands=ligands,
        conformers=conformers,
        exclude=exclude,
        test=test,
        splits=splits,
        random_splits=random_splits,
        test_size=test_size,
        seed=checked.seed,
    )
    if output is not None:
        _check_folder(Path(output), [descriptors, screen, ligands, conformers, splits])
    result = fit_models(inputs, checked, jobs, progress)
    if output is not None:
        progress("writing the report")
        _write(Path(output), result)
    return result


def _check_folder(folder: Path, sources: Sequence[object]) -> None:
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise InputError(f"{folder}: a file is in the way; name a folder for the output")
    check_not_input([folder / name for name in _FILES], sources)
    _replaceable(folder)


def _replaceable(folder: Path) -> OwnFiles:
    """Return the folder's record, if every file that a fit writes there may be replaced."""
    has_model = (folder / "model.json").exists()
    remedy = "move it away, or choose another folder" if has_model else "this folder holds no model, so choose another"
    written = OwnFiles(folder, "model", remedy)
    written.check(folder / name for name in _FILES)
    return written


def _write(folder: Path, result: ModelResult) -> None:
    from nhc_descriptors.report.model_page import model_page

    page = model_page(result)
    written = _replaceable(folder)  # a file may have been edited during the fit
    result.model.save(folder / "model.json")
    written.record(folder / "model.json")
    # Empty tables are written too, so that none is left over from an earlier fit.
    for name, attribute in _TABLES.items():
        write_frame(text := io.StringIO(), attrgetter(attribute)(result))
        written.write(folder / name, text.getvalue())
    written.write(folder / "report.html", page)

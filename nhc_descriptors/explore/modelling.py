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
    """Fit and validate models of a screen. With ``output``, write the tables, ``model.json`` and ``report.html`` there.

    Tables are files or DataFrames, and ``descriptors`` may be a study folder. ``response`` to ``nd_is_zero`` are as for
    `read_screen`. ``columns`` and ``ignore`` choose descriptors by name or pattern. ``ligands`` adds SMILES, cores and
    wingtips. Of ``test``, ``splits`` and ``random_splits``, the first split is held out of the model. ``settings`` are
    ``min_median``, ``prune``, ``squares``, ``transform``, ``alpha``, ``permutations``, ``folds`` and ``seed``.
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

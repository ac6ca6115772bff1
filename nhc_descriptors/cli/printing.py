"""What commands show: results on stdout, progress and messages on stderr."""

import re
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from nhc_descriptors.core.failure import Failure
    from nhc_descriptors.study.folder import Study

_KEY_COLUMNS = ["free__vbur_4.0__C2__mean", "trans__quadrupole_anisotropy__mean"]
_MOST_FAILURES_SHOWN = 20


def say(message: str) -> None:
    sys.stderr.write(f"{_inert(message)}\n")


def show_table(header: Sequence[str], rows: Iterable[Sequence[Any]], right: Container[int] = ()) -> None:
    """Plain aligned columns, which neither wrap nor read markup in users' names."""
    rows = list(rows)
    numeric = [n in right or any(isinstance(row[n], int | float) for row in rows) for n in range(len(header))]
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        aligned = (c.rjust(w) if number else c.ljust(w) for c, w, number in zip(line, widths, numeric, strict=True))
        sys.stdout.write("  ".join(aligned).rstrip() + "\n")


def show_study(study: "Study", place: Path | str) -> None:
    table = study.table("descriptors", ["ligand", *_KEY_COLUMNS]).set_index("ligand")
    parsed, levels, problems = study.manifest().parsed, study.levels, study.problems()
    show_table(["ligand", *_KEY_COLUMNS], table.reindex(columns=_KEY_COLUMNS).itertuples())
    count = study.columns["family"].ne("meta").sum()
    say(f"{count} descriptors for {counted(len(table), 'ligand')} are in {place}")
    if parsed and levels.main:
        say(f"main level: {levels.main}; conformers ranked at: {levels.ranking}; geometries: {levels.geometry}")
        if others := [level for level in parsed.found if level not in (levels.main, levels.ranking, levels.geometry)]:
            say(f"other levels: {', '.join(others)}")
        for problem in problems:
            if problem.status == "undefined" and not problem.ligand:
                say(f"note: {problem}")
        if passed_over := sum(problem.status == "rejected" for problem in problems):
            say(f"{passed_over} outputs or structures were passed over; failures.csv says why")
    report(problems)


def report(failures: Iterable["Failure"]) -> None:
    """Ends the command with status 1 if any work is missing."""
    failed = [failure for failure in failures if failure.status == "failed"]
    for failure in failed[:_MOST_FAILURES_SHOWN]:
        say(f"failed: {failure}")
    if failed[_MOST_FAILURES_SHOWN:]:
        say(f"failed: {len(failed) - _MOST_FAILURES_SHOWN} more, which a study's failures.csv lists")
    if failed:
        raise typer.Exit(1)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if value == value else ""
    return _inert(str(value))


def _inert(text: str) -> str:
    """A name must not steer the terminal."""
    return re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], text)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, int, int], None]]:
    """A bar with the time left on a terminal, and a line for each finished ligand in a log."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("left"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, speed_estimate_period=3600, disable=not console.is_terminal
    ) as bar:
        task, logged = bar.add_task("starting", total=1.0), None

        def update(share: float, finished: int, total: int) -> None:
            nonlocal logged
            description = f"{finished}/{total} ligands" if total else "reading"
            bar.update(task, completed=share, description=description)
            if not console.is_terminal and total and finished != logged:
                left = bar.tasks[0].time_remaining
                say(f"{description} done" + (f", about {left:.0f} s left" if left and finished < total else ""))
                logged = finished

        yield update


def write_table(table: "pd.DataFrame", output: Path | None, *inputs: Path | str | None) -> None:
    """Write a table as CSV, to a file or to stdout, and then print its notes."""
    from nhc_descriptors.core.files import atomic_file, check_not_input
    from nhc_descriptors.core.tables.writing import write_frame

    if output is None:
        write_frame(sys.stdout, table)
    else:
        check_not_input([output], inputs)
        if output.suffix.lower() in (".xlsx", ".xls"):
            raise InputError(f"{output}: the table is written as CSV, so end its name with .csv")
        with atomic_file(output) as file:
            write_frame(file, table)
    for note in table.attrs.get("notes", ()):
        say(f"note: {note}")

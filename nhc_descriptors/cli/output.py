"""What commands show: results on stdout, progress and messages on stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def show_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Plain aligned columns, which neither wrap nor read markup in users' names."""
    rows = list(rows)
    numeric = [any(isinstance(row[n], int | float) for row in rows) for n in range(len(header))]
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        aligned = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, numeric, strict=True))
        sys.stdout.write("  ".join(aligned).rstrip() + "\n")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if value == value else ""
    return str(value)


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
            description = f"{finished}/{total} ligands"
            bar.update(task, completed=share, description=description)
            if not console.is_terminal and finished != logged:
                left = bar.tasks[0].time_remaining
                say(f"{description} done" + (f", about {left:.0f} s left" if left and finished < total else ""))
                logged = finished

        yield update

"""Running an outside program: no shell, a fresh folder, logs on disk, and no orphan."""

import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from nhc_descriptors.core.errors import CalculationError, MissingProgramError, NhcError
from nhc_descriptors.execution.native import ONE_THREAD

#: A study tells its workers where scratch folders go, so that a failed job's files can be found, and their time limit.
SCRATCH_VARIABLE, SECONDS_VARIABLE = "NHC_SCRATCH", "NHC_SECONDS"
_HOW_TO_GET = "get it from conda-forge with `conda env create --file environment.yml`"
_TAIL_BYTES = 2000


def locate(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise MissingProgramError(f"the program {name} is not on the PATH; {_HOW_TO_GET}")
    return os.path.abspath(found)  # noqa: PTH100  # resolving a link would rename a multi-call program


def program_version(name: str) -> str:
    """Return the version that xtb or CREST prints."""
    return _version(name, locate(name))


@cache
def _version(name: str, path: str) -> str:
    def read(folder: Path) -> str:
        found = re.search(r"[Vv]ersion (\d[\w.]*\w)", (folder / f"{name}.out").read_text(errors="replace"))
        if not found:
            raise CalculationError(f"{path} printed no version")
        return found[1]

    return run_program(name, ["--version"], {}, read, seconds=60)


def scratch_folder() -> str | None:
    """Return the folder for scratch files, or None where the system's is to be used."""
    if scratch := os.environ.get(SCRATCH_VARIABLE):
        Path(scratch).mkdir(parents=True, exist_ok=True)
    return scratch


def log_holds(log: Path, words: str) -> bool:
    """Line by line, since a program can flood its log."""
    with log.open(errors="replace") as file:
        return any(words in line for line in file)


def execute(
    command: Sequence[str], folder: Path, log: str, seconds: float | None = None, environment: Mapping[str, str] = {}
) -> int:
    """Run a command in a folder, with its output in ``log.out`` and ``log.err`` there. Returns its exit status."""
    with (folder / f"{log}.out").open("wb") as out, (folder / f"{log}.err").open("wb") as err:
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")), *command],
            cwd=folder,
            env={"OMP_STACKSIZE": "4G", **os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    with guard:
        try:
            return guard.wait(seconds)
        except subprocess.TimeoutExpired:
            raise CalculationError(
                f"stopped after {seconds:.3g} s; raise limits.job_seconds if it needs longer"
            ) from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)


def run_program[T](
    name: str,
    arguments: Sequence[str],
    inputs: Mapping[str, str],
    read: Callable[[Path], T],
    seconds: float | None = None,
) -> T:
    """Write the input files, run the program on one thread, and return what ``read`` makes of its folder.

    ``read`` is the judge, since these programs can fail with status 0. After a failure the folder is kept.
    """
    program = locate(name)
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=scratch_folder()))
    for file, text in inputs.items():
        (folder / file).write_text(text, encoding="utf-8")
    seconds = seconds or float(os.environ.get(SECONDS_VARIABLE, "inf"))
    try:
        status = execute([program, *arguments], folder, name, None if seconds == math.inf else seconds, ONE_THREAD)
        if status:
            raise CalculationError(_cause(status, folder / name))
        result = read(folder)
    except NhcError as error:
        cause = str(error).replace(f"{folder}{os.sep}", "")
        raise CalculationError(f"{name}: {cause}; its files are in {folder}") from error
    shutil.rmtree(folder)
    return result


def _cause(status: int, log: Path) -> str:
    if status - 128 in signal.valid_signals():
        return f"ended by signal: {signal.strsignal(status - 128)}"
    lines = [line for suffix in (".out", ".err") for line in _last_lines(log.with_suffix(suffix))]
    telling = [line for line in lines if line.startswith("-1-") or "error" in line.casefold()] or lines[-1:]
    return f"exit status {status} ({'; '.join(telling[-3:]) or 'no message'})"


def _last_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return [line.strip()[:200] for line in file.read().decode(errors="replace").splitlines() if line.strip()]

"""Running an outside program: no shell, a fresh folder, logs on disk, and no orphan."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from nhc_descriptors.core.errors import CalculationError, MissingProgramError, NhcError

T = TypeVar("T")

#: Names the folder for scratch folders. A study points it into itself, where a failed job's files can be found.
SCRATCH_VARIABLE = "NHC_SCRATCH"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_HOW_TO_GET = "install it with `conda env create --file environment.yml`, and put it on the PATH"
_TAIL_BYTES = 2000


def locate(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise MissingProgramError(f"the program {name} is not on the PATH; {_HOW_TO_GET}")
    return os.path.abspath(found)  # noqa: PTH100  # resolving a link would rename a multi-call program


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
            raise CalculationError(f"stopped after {seconds:g} s") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)


def run_program(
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
    if scratch := os.environ.get(SCRATCH_VARIABLE):
        Path(scratch).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=scratch))
    for file, text in inputs.items():
        (folder / file).write_text(text, encoding="utf-8")
    try:
        status = execute([program, *arguments], folder, name, seconds, _ONE_THREAD)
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

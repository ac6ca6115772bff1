"""Worker processes. Each runs one job at a time, so a crash or a hang costs that job alone."""

import asyncio
import math
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol

import loky

from nhc_descriptors.core.errors import CalculationError, InputError, NhcError
from nhc_descriptors.execution.native import collect_garbage_rarely, lend_openblas_to_tblite, worker_environment
from nhc_descriptors.execution.programs import SCRATCH_VARIABLE, SECONDS_VARIABLE

_IDLE_SECONDS = 600  # a cluster's worker outlives the run, and should give the memory back
#: loky would restart a worker that has grown by 300 MB, which one DFT job does without any leak.
_ROOM_TO_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": "8e9"}


class Pool(Protocol):
    """Where jobs run."""

    async def capacity(self) -> int:
        """How many jobs can run at once, just now."""

    async def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """The function's result. Whatever goes wrong with this one job becomes an `NhcError`."""


async def in_turns[T](work: Callable[[T], Coroutine[Any, Any, None]], items: Iterable[T], pool: Pool) -> None:
    """Enough items at once to keep every worker busy, and no more, so that results come in steadily."""
    running: set[asyncio.Task[None]] = set()
    async with asyncio.TaskGroup() as tasks:
        for item in items:
            while len(running) >= await pool.capacity():
                _, running = await asyncio.wait(running, timeout=5, return_when=asyncio.FIRST_COMPLETED)
            running.add(tasks.create_task(work(item)))


class Workers:
    """Up to ``count`` processes, started when first needed. Users' scripts need no ``__main__`` guard."""

    def __init__(self, count: int | None, job_seconds: float, scratch: Path | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"the number of jobs must be at least 1, not {count}")
        self.count: int = count or loky.cpu_count()
        self._job_seconds = job_seconds
        # An outside program is stopped just before its worker would be, so that the message can name its folder.
        self._environment = {SECONDS_VARIABLE: str(0.95 * job_seconds), **_ROOM_TO_GROW}
        if scratch and SCRATCH_VARIABLE not in os.environ:
            self._environment[SCRATCH_VARIABLE] = str(scratch)
        self._slots = asyncio.Semaphore(self.count)
        self._idle: list[loky.ProcessPoolExecutor] = []

    def drive[T](self, work: Awaitable[T]) -> T:
        """Run ``work`` to its end, then stop the workers, also after an interrupt."""
        loop = asyncio.new_event_loop()
        # A thread of its own, because a notebook's thread already runs a loop.
        with ThreadPoolExecutor(1) as thread:
            task = asyncio.ensure_future(work, loop=loop)
            try:
                running = thread.submit(loop.run_until_complete, task)
                while not running.done():  # after RDKit has had its own handler for Ctrl-C, that ends no wait
                    wait([running], timeout=0.1)
                return running.result()
            except ExceptionGroup as group:
                raise first_cause(group) from None
            finally:
                loop.call_soon_threadsafe(task.cancel)
                thread.submit(self._close, loop).result()

    def in_batches[T](self, function: Callable[..., T], items: Sequence[Any], size: int, *arguments: Any) -> list[T]:
        """The function's result for each ``size`` of the items, which are its first argument."""

        async def everything() -> list[T]:
            batches = (items[first : first + size] for first in range(0, len(items), size))
            return await asyncio.gather(*(self.call(function, batch, *arguments) for batch in batches))

        return self.drive(everything())

    async def capacity(self) -> int:
        return self.count

    async def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        async with self._slots:
            worker = self._idle.pop() if self._idle else _new_worker(self._environment)
            healthy = False
            try:
                async with asyncio.timeout(self._job_seconds if self._job_seconds < math.inf else None):
                    # Shielded, since loky fails a killed worker's job and trips over one that is cancelled.
                    job = asyncio.wrap_future(worker.submit(function, *arguments))
                    job.add_done_callback(lambda done: done.cancelled() or done.exception())
                    result: T = await asyncio.shield(job)
                healthy = True
                return result
            except TimeoutError:
                raise CalculationError(
                    f"stopped after {self._job_seconds:g} s; raise limits.job_seconds if it needs longer"
                ) from None
            except loky.BrokenProcessPool as error:
                raise CalculationError("the worker crashed in a native library or ran out of memory") from error
            except NhcError, OSError:
                healthy = True
                raise
            except Exception as error:
                healthy = True
                raise CalculationError(f"unexpected {type(error).__name__}: {error}") from error
            finally:
                if healthy:
                    self._idle.append(worker)
                else:
                    worker.shutdown(kill_workers=True)

    def _close(self, loop: asyncio.AbstractEventLoop) -> None:
        if pending := asyncio.all_tasks(loop):
            for task in pending:
                task.cancel()
            loop.run_until_complete(asyncio.gather(*pending, return_exceptions=True))
        while self._idle:
            self._idle.pop().shutdown(kill_workers=True)
        loop.close()


def first_cause(error: Exception) -> Exception:
    """Several tasks meet one cause, such as a full disk."""
    return first_cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


def _new_worker(environment: dict[str, str]) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, env=worker_environment() | environment, initializer=_prepare, initargs=(os.getpid(),)
    )


def _prepare(driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver decides what an interrupt stops
    collect_garbage_rarely()
    os.dup2(2, 1)  # native libraries print, and stdout is for results
    threading.Thread(target=_exit_with, args=(driver,), daemon=True).start()
    lend_openblas_to_tblite()


def _exit_with(driver: int) -> None:
    """A killed driver cannot stop its workers."""
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)

"""Jobs as Dask tasks. Each task hands its job to a process like the local ones, so both give the same numbers."""

import asyncio
import logging
import multiprocessing
import pickle
import threading
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker

from nhc_descriptors.core.errors import CalculationError, InputError, NhcError
from nhc_descriptors.execution.queue_settings import ClusterSettings
from nhc_descriptors.execution.workers import Workers, first_cause

_CONNECT_SECONDS = 15
_log = logging.getLogger(__name__)
_this_thread = threading.local()


class DaskPool:
    """``check`` runs on a worker before each job, and raises an `InputError` if the worker cannot serve."""

    def __init__(self, client: Client, job_seconds: float, check: Callable[[], None]) -> None:
        self._client, self._job_seconds, self._check = client, job_seconds, pickle.dumps(check)

    async def capacity(self) -> int:
        return max(1, sum((await self._client.nthreads()).values()))

    async def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        # Pickled here, since Dask would search every argument for tasks of its own.
        job, key = pickle.dumps((function, *arguments)), f"nhc-{uuid.uuid4().hex}"
        future = None
        try:
            future = self._client.submit(_on_worker, self._check, self._job_seconds, job, key=key)
            result: T = await future
        except KilledWorker:
            raise CalculationError("each cluster worker that tried it died; give them more memory or time") from None
        except NhcError, OSError:
            raise
        except CancelledError:
            raise ConnectionError("the scheduler is gone; what was finished is kept, so run again") from None
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ConnectionError(f"{cause}; the scheduler and its workers need this same installation") from error
        finally:
            if future:
                future.release()
        return result


@asynccontextmanager
async def dask_pool(
    address: str | None, cluster: ClusterSettings | None, logs: Path, job_seconds: float, check: Callable[[], None]
) -> AsyncIterator[DaskPool]:
    """The scheduler at ``address``, or else the ``cluster`` that is described."""
    async with AsyncExitStack() as stack:
        target: Any = address
        if not address:
            from nhc_descriptors.execution.queues import queued_workers

            assert cluster
            target = await stack.enter_async_context(queued_workers(cluster, logs))
        try:
            client = await Client(target, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
        stack.push_async_callback(client.close)
        if address and not await client.nthreads():
            _log.info("waiting for a worker to join %s", address)
        try:
            yield DaskPool(client, job_seconds, check)
        except Exception as error:
            if isinstance(cause := first_cause(error), ConnectionError):
                raise InputError(f"the cluster cannot be used: {cause}") from error
            raise


@cache
def _set_up(check: bytes) -> None:
    # Dask's workers are daemons, which may have no children lest these be orphaned. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    try:
        pickle.loads(check)()
    except InputError as error:
        raise ConnectionError(str(error)) from None


def _on_worker(check: bytes, seconds: float, job: bytes) -> Any:
    _set_up(check)
    pools = vars(_this_thread).setdefault("pools", {})
    if seconds not in pools:
        pools[seconds] = Workers(1, seconds)
    return asyncio.run(pools[seconds].call(*pickle.loads(job)))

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
from nhc_descriptors.structures.species import with_species
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.execution.workers import Workers, first_cause
from nhc_descriptors.settings.workflow import DEFINITIONS_VERSION, METHOD_VERSION, Workflow

_CONNECT_SECONDS = 15
_log = logging.getLogger(__name__)
_this_thread = threading.local()


class DaskPool:
    def __init__(self, client: Client, workflow: Workflow, programs: dict[str, str]) -> None:
        self._client, self._expected = client, _with_method(programs)
        self._workflow = workflow.model_dump_json(exclude={"cluster"})

    async def capacity(self) -> int:
        return max(1, sum((await self._client.nthreads()).values()))

    async def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        # Pickled here, since Dask would search every argument for tasks of its own.
        job, key = pickle.dumps((function, *arguments)), f"nhc-{uuid.uuid4().hex}"
        future = None
        try:
            future = self._client.submit(_on_worker, self._workflow, self._expected, job, key=key)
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
    address: str | None, workflow: Workflow, programs: dict[str, str], logs: Path
) -> AsyncIterator[DaskPool]:
    """The scheduler at ``address``, or else the cluster that the workflow describes."""
    async with AsyncExitStack() as stack:
        target: Any = address
        if not address:
            from nhc_descriptors.execution.queues import queued_workers

            assert workflow.cluster
            target = await stack.enter_async_context(queued_workers(workflow.cluster, logs))
        try:
            client = await Client(target, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
        stack.push_async_callback(client.close)
        if address and not await client.nthreads():
            _log.info("waiting for a worker to join %s", address)
        try:
            yield DaskPool(client, workflow, programs)
        except Exception as error:
            if isinstance(cause := first_cause(error), ConnectionError):
                raise InputError(f"the cluster cannot be used: {cause}") from error
            raise


def _with_method(programs: dict[str, str]) -> dict[str, str]:
    return programs | {"method": f"{METHOD_VERSION}.{DEFINITIONS_VERSION}"}


@cache
def _set_up(settings: str) -> tuple[Workflow, dict[str, str]]:
    workflow = Workflow.model_validate_json(settings)
    # Dask's workers are daemons, which may have no children lest these be orphaned. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    try:
        return workflow, _with_method(needed_versions(workflow))
    except InputError as error:
        raise ConnectionError(f"on a worker, {error}") from None


def _on_worker(settings: str, expected: dict[str, str], job: bytes) -> Any:
    workflow, found = _set_up(settings)
    # Results are stored under the driver's versions.
    if others := [f"{name} {found.get(name)}, not {v}" for name, v in expected.items() if found.get(name) != v]:
        raise ConnectionError(f"a worker has {'; '.join(others)}")
    pools = vars(_this_thread).setdefault("pools", {})
    if (seconds := workflow.limits.job_seconds) not in pools:
        pools[seconds] = Workers(1, seconds)
    with with_species(workflow.species):
        return asyncio.run(pools[seconds].call(*pickle.loads(job)))

"""Workers from a batch system, through dask-jobqueue. Only the holders of this run's key can connect."""

import logging
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import dask
from distributed.security import Security

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.execution.queue_settings import ClusterSettings

with mock.patch("signal.signal"):  # on import it would take over Ctrl-C, or fail outside the main thread
    from dask_jobqueue import PBSCluster, SGECluster, SLURMCluster

_SYSTEMS = {"slurm": SLURMCluster, "pbs": PBSCluster, "sge": SGECluster}
_LOOPBACK = "127.0.0.1"
_KEY_VARIABLES = {"ca_file": "CA_FILE", "cert": "WORKER__CERT", "key": "WORKER__KEY"}
_log = logging.getLogger(__name__)


@asynccontextmanager
async def queued_workers(settings: ClusterSettings, logs: Path) -> AsyncIterator[Any]:
    """Leaving it cancels the batch jobs."""
    command = _SYSTEMS[settings.system].job_cls.submit_command
    if not shutil.which(command):
        raise InputError(f"{command} is not on the PATH; run this where jobs are submitted, or change cluster.system")
    try:
        with dask.config.set({"distributed.scheduler.http.routes": []}):
            cluster = await described_cluster(settings, logs)
    except ValueError as error:
        raise InputError(f"bad cluster setting: {error}") from error
    try:
        cluster.scale(jobs=settings.jobs)
        try:
            await cluster
        except RuntimeError as error:
            raise InputError(f"{command} refused the job: {str(error).rpartition('stderr:')[2].strip()}") from error
        cluster.adapt(minimum_jobs=settings.jobs, maximum_jobs=settings.jobs)
        reach = "" if settings.interface else "; other machines cannot connect until cluster.interface is set"
        _log.info("%d batch jobs are submitted, with their logs in %s%s", settings.jobs, logs, reach)
        yield cluster
    finally:
        await cluster.close()


def described_cluster(settings: ClusterSettings, logs: Path) -> Any:
    """Return the cluster that the settings describe, without starting it."""
    system, security = _SYSTEMS[settings.system], Security.temporary()
    # In the job script rather than in files, for which the workers would need a shared disk.
    keys = security.get_tls_config_for_role("worker")
    exports = [f"export DASK_DISTRIBUTED__COMM__TLS__{v}={shlex.quote(keys[k])}" for k, v in _KEY_VARIABLES.items()]
    # The status pages ask for no key, and any user of the machine could read them.
    exports.append("export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'")

    class Job(system.job_cls):  # type: ignore[name-defined]
        @contextmanager
        def job_file(self) -> Iterator[str]:
            with tempfile.NamedTemporaryFile("w", suffix=".sh") as file:  # which no other user can read
                file.write(self.job_script())
                file.flush()
                yield file.name

    class Cluster(system):  # type: ignore[valid-type,misc]
        job_cls = Job

        def _get_worker_security(self, security: Security) -> None:
            return None

    place = {"interface": settings.interface} if settings.interface else {"host": _LOOPBACK}
    ((option, value),) = place.items()
    return Cluster(
        asynchronous=True,
        security=security,
        scheduler_options={**place, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        worker_extra_args=[f"--{option}", value, "--no-dashboard", "--dashboard-address", f"{_LOOPBACK}:0"],
        interface="",  # not one from Dask's own configuration
        python=shlex.quote(sys.executable),
        job_name="nhc",
        cores=settings.cores,
        processes=1,
        nanny=False,
        memory=settings.memory,
        walltime=settings.walltime,
        queue=settings.queue or None,
        job_extra_directives=list(settings.directives),
        job_script_prologue=[*settings.prologue, *exports],
        log_directory=str(logs),
        **{"project" if settings.system == "sge" else "account": settings.account or None},
    )

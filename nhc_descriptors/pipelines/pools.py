"""Where a run's jobs go: to its own workers, or to those of a Dask cluster."""

from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.engines import ase_calculator
from nhc_descriptors.execution.libraries import library_version
from nhc_descriptors.execution.workers import Pool, Workers
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.settings.workflow import DEFINITIONS_VERSION, METHOD_VERSION, Workflow


def check_pool(scheduler: str | None, workflow: Workflow) -> None:
    """Raise an error if the extra that the pool needs is missing."""
    if scheduler or workflow.cluster:
        library_version("distributed" if scheduler else "dask-jobqueue")


def pool_of(
    workers: Workers, scheduler: str | None, workflow: Workflow, programs: dict[str, str], logs: Path
) -> AbstractAsyncContextManager[Pool]:
    if not (scheduler or workflow.cluster):
        return nullcontext(workers)
    from nhc_descriptors.execution.dask_pool import dask_pool

    # A calculator travels with each job, so a worker has no version of its own.
    settings = workflow.model_dump_json(exclude={"cluster", "calculator"})
    expected = _with_method({name: found for name, found in programs.items() if name != ase_calculator.PROGRAM})
    return dask_pool(
        scheduler, workflow.cluster, logs, workflow.limits.job_seconds, partial(_check, settings, expected)
    )


def _with_method(programs: dict[str, str]) -> dict[str, str]:
    return programs | {"method": f"{METHOD_VERSION}.{DEFINITIONS_VERSION}"}


def _check(settings: str, expected: dict[str, str]) -> None:
    """Results are stored under the driver's versions, so a worker must have the same."""
    workflow = Workflow.model_validate_json(settings)
    try:
        found = _with_method(needed_versions(workflow, Method.of(workflow)))
    except InputError as error:
        raise InputError(f"on a worker, {error}") from None
    if others := [f"{name} {found.get(name)}, not {v}" for name, v in expected.items() if found.get(name) != v]:
        raise InputError(f"a worker has {'; '.join(others)}")

"""Finished jobs on disk, each under a key made of its arguments and the versions of what it runs."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from nhc_descriptors.core.errors import NhcError
from nhc_descriptors.core.files import digest, write_atomically
from nhc_descriptors.execution.workers import Pool


@cache
def json_codec(kind: Any) -> TypeAdapter[Any]:
    """Reads and writes a one-item tuple of ``kind``: pydantic takes NaN settings only for a bare container."""
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_inf_nan="constants"))


def needs[Job: Callable[..., Any]](*programs: str, revision: int) -> Callable[[Job], Job]:
    """Declare the programs whose versions a job's result depends on. Raise ``revision`` when our code changes it."""

    def declared(job: Job) -> Job:
        vars(job)["needs"] = programs, revision
        return job

    return declared


class Store:
    """Runs typed functions in workers, and never the same call twice. The workers need not see its folder.

    ``versions`` holds the programs' versions by name. A job depends on those that it `needs`, and on the ``programs``
    of any argument that has some, as an engine does. A job that declares nothing depends on all.
    """

    def __init__(self, folder: Path, workers: Pool, versions: Mapping[str, object]) -> None:
        self._folder, self._workers, self._versions = folder, workers, versions
        self._running: dict[Path, asyncio.Future[list[Any]]] = {}

    async def result[T](self, function: Callable[..., T], *arguments: Any) -> T:
        path = self._path(function, arguments)
        if stored := _stored(function, path):
            return cast(T, stored[0])
        if path not in self._running:
            self._running[path] = asyncio.ensure_future(self._run_and_keep(function, [(arguments, path)]))
            self._running[path].add_done_callback(lambda _: self._running.pop(path))
        return cast(T, (await self._running[path])[0])

    async def each[T](
        self,
        function: Callable[..., T],
        calls: Sequence[tuple[Any, ...]],
        batch: int,
        advance: Callable[[float], None] = lambda share: None,
    ) -> list[T | NhcError]:
        """Many quick calls, handed to the workers ``batch`` at a time. Each gives its result or its error."""
        results: list[Any] = [None] * len(calls)
        cores = await self._workers.capacity()
        turns = asyncio.Semaphore(2 * cores)

        async def work(numbers: range) -> None:
            async with turns:
                missing = {}
                for n in numbers:
                    path = self._path(function, calls[n])
                    if stored := _stored(function, path):
                        results[n] = stored[0]
                    else:
                        missing[n] = (calls[n], path)
                with suppress(NhcError):  # one by one below, which finds the call that failed
                    fresh = await self._run_and_keep(function, [*missing.values()]) if missing else []
                    for n, result in zip(list(missing), fresh, strict=True):
                        results[n] = result
                        del missing[n]
                for n in missing:
                    try:
                        results[n] = await self.result(function, *calls[n])
                    except NhcError as error:
                        results[n] = error
            advance(len(numbers) / len(calls))

        size = max(1, min(batch, len(calls) // cores))
        await asyncio.gather(*(work(range(len(calls))[first : first + size]) for first in range(0, len(calls), size)))
        return results

    async def _run_and_keep[T](self, function: Callable[..., T], calls: list[tuple[tuple[Any, ...], Path]]) -> list[T]:
        texts = await self._workers.call(_as_texts, function, [arguments for arguments, _ in calls])
        for text, (_, path) in zip(texts, calls, strict=True):
            write_atomically(path, text)
        # A fresh result is read from its stored text too, so that a resumed run cannot differ.
        return [_codecs(function)[1].validate_json(text)[0] for text in texts]

    def _path(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Path:
        programs, revision = getattr(function, "needs", (self._versions, 0))
        programs = [*programs, *(program for each in arguments for program in getattr(each, "programs", ()))]
        versions = [revision, *(self._versions.get(program) for program in programs)]
        key = digest(f"{function.__name__} {versions} {_codecs(function)[0].dump_json((arguments,)).decode()}")
        return self._folder / key[:2] / f"{key}.json"


def _stored(function: Callable[..., Any], path: Path) -> tuple[Any, ...]:
    """The result in a tuple, or an empty one."""
    with suppress(FileNotFoundError, ValidationError):  # a power cut can leave a damaged file
        return cast(tuple[Any], _codecs(function)[1].validate_json(path.read_bytes()))
    return ()


@cache
def _codecs(function: Callable[..., Any]) -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    *parameters, returned = get_type_hints(function, include_extras=True).values()
    return json_codec(GenericAlias(tuple, tuple(parameters))), json_codec(returned)


def _as_texts(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[str]:
    return [_codecs(function)[1].dump_json((function(*arguments),)).decode() for arguments in calls]

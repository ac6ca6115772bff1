"""Finished jobs on disk, each under a key made of its input, its settings and the program versions."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from nhc_descriptors.core.files import digest, write_atomically
from nhc_descriptors.study.workers import Workers

T = TypeVar("T")


@cache
def json_codec(kind: Any) -> TypeAdapter[Any]:
    """Reads and writes a one-item tuple of ``kind``: pydantic takes NaN settings only for a bare container."""
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_inf_nan="constants"))


class Store:
    """Runs typed functions in workers, and never the same call twice."""

    def __init__(self, folder: Path, workers: Workers, versions: str) -> None:
        self._folder, self._workers, self._versions = folder, workers, versions
        self._running: dict[Path, asyncio.Future[str]] = {}

    async def result(self, function: Callable[..., T], *arguments: Any) -> T:
        given, returned = _codecs(function)
        key = digest(f"{function.__name__} {self._versions} {given.dump_json((arguments,)).decode()}")
        path = self._folder / key[:2] / f"{key}.json"
        with suppress(FileNotFoundError, ValidationError):  # a power cut can leave a damaged file
            return cast(T, returned.validate_json(path.read_bytes())[0])
        if path not in self._running:
            self._running[path] = asyncio.ensure_future(self._workers.call(_run_and_keep, function, arguments, path))
            self._running[path].add_done_callback(lambda _: self._running.pop(path))
        # A fresh result is read from its stored text too, so that a resumed run cannot differ.
        return cast(T, returned.validate_json(await self._running[path])[0])


@cache
def _codecs(function: Callable[..., Any]) -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    *parameters, returned = get_type_hints(function, include_extras=True).values()
    return json_codec(GenericAlias(tuple, tuple(parameters))), json_codec(returned)


def _run_and_keep(function: Callable[..., Any], arguments: tuple[Any, ...], path: Path) -> str:
    text = _codecs(function)[1].dump_json((function(*arguments),)).decode()
    write_atomically(path, text)
    return text

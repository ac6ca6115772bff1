"""Inside a folder, a command replaces only what it wrote itself and the user has not changed since."""

import os
from collections.abc import Iterable
from pathlib import Path

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import digest, file_digest, write_atomically

_RECORD = ".nhc-written"


class OwnFiles:
    """The files that ``nhc COMMAND`` has written below a folder, which a hidden file there lists by their content.

    ``remedy`` ends the message that refuses to replace any other file.
    """

    def __init__(self, folder: Path, command: str, remedy: str = "move it away, or choose another folder") -> None:
        self._folder, self._command, self._remedy = folder, command, remedy
        record = folder / _RECORD
        self._lines = set(record.read_bytes().splitlines()) if record.exists() else set()

    @property
    def has_record(self) -> bool:
        return any(line.startswith(f"{self._command} ".encode()) for line in self._lines)

    def check(self, paths: Iterable[Path]) -> None:
        """Raise an error if writing one of these files would lose something of the user's."""
        for path in paths:
            if os.path.lexists(path) and self._line(path) not in self._lines:
                raise InputError(
                    f"{path}: not replaced, because it has been changed or `nhc {self._command}` has no record of "
                    f"writing it; {self._remedy}"
                )

    def write(self, path: Path, text: str) -> None:
        if file_digest(path) != digest(text):
            self.check([path])
            write_atomically(path, text)
        self.record(path)

    def record(self, path: Path) -> None:
        """Note that the command has just written this file."""
        if (line := self._line(path)) not in self._lines:
            self._lines.add(line)
            with (self._folder / _RECORD).open("ab") as file:  # appending lets several commands share a folder
                file.write(line + b"\n")

    def _line(self, path: Path) -> bytes:
        return f"{self._command} {file_digest(path)} {path.relative_to(self._folder).as_posix()}".encode()

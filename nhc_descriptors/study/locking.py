"""One run at a time in a folder. The system frees the lock when its holder dies, so none is ever stale."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import filelock

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import write_atomically


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    lock, holder = filelock.FileLock(folder / ".lock", timeout=0), folder / ".holder"
    try:
        lock.acquire()
    except filelock.Timeout:
        who = ""
        with suppress(OSError):
            who = f" ({holder.read_text(encoding='utf-8')})"
        raise InputError(f"{folder}: another run is working on this study{who}; wait for it to end") from None
    try:
        user = os.environ.get("USER") or os.environ.get("USERNAME") or "an unnamed user"
        since = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
        write_atomically(holder, f"process {os.getpid()} of {user} on {socket.gethostname()}, since {since}")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()

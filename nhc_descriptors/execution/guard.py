"""Runs the program in its arguments, and ends it with all its children when whoever started this is gone.

This is a script, started as a process group's leader. Its stdin is a pipe that closes however its parent dies.
"""

import os
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    with suppress(ValueError, OSError):  # xtb overflows the usual stack on large molecules; a queue may forbid more
        most = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (most, most))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL)
    os._exit(status if status >= 0 else 128 - status)

"""The cost of a whole command, with its start-up and its workers. Linux only."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    """Seconds on the clock and of CPU time, and the largest process's peak memory in MB."""

    wall: float
    cpu: float
    memory: float


def timed_command(*arguments, package=None):
    """Run ``nhc``. ``package`` is a folder that holds another version of it."""
    start, environment = time.perf_counter(), os.environ | ({"PYTHONPATH": str(package)} if package else {})
    # -P keeps this checkout off the path, where it would hide that other version.
    command = [sys.executable, "-P", "-m", "nhc_descriptors", *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

"""Setting up a worker process's native libraries."""

import ctypes
import gc
import os

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def worker_environment() -> dict[str, str]:
    """One thread for each worker: faster than threads inside one calculation, and reproducible."""
    import numpy as np

    environment = dict(ONE_THREAD)
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    if {"AVX2", "X86_V3"} & {*simd.get("found", ()), *simd.get("baseline", ())}:
        # gfnff's OpenBLAS predates current processors, and would pick slow or faulty kernels for them.
        environment["OPENBLAS_CORETYPE"] = os.environ.get("OPENBLAS_CORETYPE", "Haswell")
    return environment


def lend_openblas_to_tblite() -> None:
    """Halve tblite's time on Linux, where its wheel has the reference BLAS and gfnff's has OpenBLAS.

    Symbols that are loaded globally win over a library's own dependencies. Call this before importing
    tblite, and only in a worker, so that the user's process is left alone.
    """
    from importlib.metadata import files

    for file in files("gfnff") or ():
        if file.name.startswith("libopenblas") and file.name.endswith(".so"):
            ctypes.CDLL(str(file.locate()), ctypes.RTLD_GLOBAL)


def collect_garbage_rarely() -> None:
    """At Python's own rate, a fifth of the start-up goes into looking through the libraries' objects."""
    gc.set_threshold(100_000)


def compute_like_a_worker() -> None:
    """Give this process a worker's single thread and BLAS. Scripts call it before anything imports numpy."""
    collect_garbage_rarely()
    os.environ.update(ONE_THREAD)
    os.environ.update(worker_environment())
    lend_openblas_to_tblite()

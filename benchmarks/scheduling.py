"""The driver's own cost, with trivial jobs and results of the real size. Usage: scheduling.py local|dask COUNT

Each ligand asks for 150 calculations, about as many as IPr. Time is the driver's and the workers' CPU time.
"""

import asyncio
import resource
import sys
import tempfile
import time
from contextlib import ExitStack

import psutil

import nhc_descriptors as nhc
from nhc_descriptors.pipelines.compute import pipeline

PER_LIGAND = 150


def trivial(name: str, number: int) -> int:
    return number


def cpu_seconds():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def timed(label, call):
    before, start = cpu_seconds(), time.process_time()
    call()
    print(f"{label} {cpu_seconds() - before:.1f} s (driver {time.process_time() - start:.1f})", end="; ", flush=True)


def main(where, count):
    from scheduling import trivial  # by a name that workers can import

    with ExitStack() as stack:
        first, folder = (stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(2))
        sample = nhc.run("IPr", first, settings={"search.program": "library"})
        result = sample.result(sample.manifest().ligands[0])

        class Trivial:
            def __init__(self, ligand, study, manifest, method, store, advance):
                self.calls = [store.result(trivial, ligand.name, n) for n in range(PER_LIGAND)]

            async def run(self):
                await asyncio.gather(*self.calls)
                return result, {}

        pipeline.Pipeline, address = Trivial, None
        if where == "dask":
            from distributed import LocalCluster

            options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            address = stack.enter_context(LocalCluster(n_workers=2, threads_per_worker=1, **options)).scheduler_address
        ligands = [nhc.Ligand(f"L{n}", "CN1[C]N(C)C=C1") for n in range(-(-count // PER_LIGAND))]
        print(f"{where}, {count} calculations:", end=" ")
        timed("run", lambda: nhc.run(ligands, folder, scheduler=address))
        timed("status", nhc.Study.open(folder).status)
        timed("rerun", lambda: nhc.run(ligands, folder))
        for path in nhc.Study.open(folder).path.glob("ligands/*/*.json"):
            path.unlink()
        timed("resume from the stored jobs", lambda: nhc.run(ligands, folder))
        print(f"driver {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

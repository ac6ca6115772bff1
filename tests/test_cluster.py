"""A real Dask cluster, a real one-node Slurm, two runs on one study, and a full disk."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster
from helpers import CHEAP, NHC, command, copy_with, stored, tables, wait_for

import nhc_descriptors as nhc
from nhc_descriptors.execution.queues import described_cluster
from nhc_descriptors.settings.loading import load_workflow

pytestmark = pytest.mark.slow

WITH_SLURM = Path(__file__).parents[1] / "tools" / "with_slurm.sh"
STATUS_PAGES = """
import contextlib, http.client, sys
for address in sys.argv[1:]:
    with contextlib.suppress(OSError, http.client.HTTPException):  # the port that wants TLS
        connection = http.client.HTTPConnection(address, timeout=20)
        connection.request("GET", "/health")
        print(connection.getresponse().status)
"""


@pytest.fixture
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as started:
        yield started


@pytest.fixture
def slurm():
    if os.geteuid() or not shutil.which("sbatch"):
        pytest.skip("tools/with_slurm.sh needs root, and Debian's Slurm")

    def run(script, folder):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        arguments = ["sh", WITH_SLURM, "sh", "-ec", script]
        result = subprocess.run(arguments, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_dask_gives_the_local_table_though_a_worker_is_killed(cluster, cheap, tmp_path):
    process = subprocess.Popen(
        [*NHC, "run", "IMe", "IEt", "-w", CHEAP, "-o", tmp_path, "--scheduler", cluster.scheduler_address]
    )
    wait_for(lambda: len(stored(tmp_path)) > 10)
    busy = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
    os.kill(busy.pid, signal.SIGKILL)
    assert not (tmp_path / "descriptors.csv").exists()
    assert process.wait(200) == 0
    assert tables(tmp_path) == tables(cheap)
    assert busy.pid not in [worker.pid for worker in cluster.scheduler.workers.values()]


def test_a_worker_with_other_versions_stops_the_run(cluster, tmp_path, monkeypatch):
    """The cluster has started, so only the driver sees this newer release of the engine."""
    shutil.copytree(CHEAP.with_name("nhc_cheap-1.dist-info"), info := tmp_path / "site" / "nhc_cheap-2.dist-info")
    (info / "METADATA").write_text("Name: nhc_cheap\nVersion: 2\n")
    monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)
    result = command("run", "IMe", "-w", CHEAP, "-o", tmp_path, "--scheduler", cluster.scheduler_address)
    assert result.returncode == 2 and "a worker has engines cheap nhc_cheap 1, not nhc_cheap 2" in result.stderr
    assert not stored(tmp_path)


def test_a_lost_scheduler_is_an_error_that_loses_nothing(cluster, tmp_path):
    arguments = [*NHC, "run", "IMes", "-o", tmp_path, "--scheduler", cluster.scheduler_address]
    process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: stored(tmp_path))
    before = stored(tmp_path)
    cluster.close()
    errors = process.communicate(timeout=100)[1]
    assert (process.returncode, "the cluster cannot be used" in errors) == (2, True), errors
    assert before.items() <= stored(tmp_path).items()


def test_dask_jobqueue_on_slurm_gives_the_local_table_on_loopback_alone(slurm, cheap, tmp_path):
    shutil.copy(CHEAP, tmp_path)
    (tmp_path / "status_pages.py").write_text(STATUS_PAGES)
    output = slurm(
        """
        ss -Hltn | awk '{print $4}' > slurms_own
        nhc run IMe IEt -w cheap.toml -o study \
            --set cluster.jobs=2 --set cluster.cores=1 --set cluster.memory=2GB > log &
        until ls study/calculations > /dev/null 2>&1; do kill -0 $!; sleep 0.2; done
        ss -Hltn | awk '{print $4}' | grep -vxFf slurms_own
        { ss -Hltnp | awk "/pid=$!,/"'{print $4}'; sed -n 's/.*dashboard at: *//p' study/cluster-logs/*; } > ours
        python status_pages.py $(cat ours) > answers
        wait $!
        sleep 1
        squeue --noheader --states=pending,running
        """,
        tmp_path,
    )
    assert len(output.split()) >= 4 and all(line.startswith("127.0.0.1:") for line in output.split())
    answers = (tmp_path / "answers").read_text().split()
    assert set(answers) == {"404"} and len(answers) >= 2  # the scheduler's and a worker's
    assert tables(tmp_path / "study") == tables(cheap)
    logs = "".join(path.read_text() for path in (tmp_path / "study/cluster-logs").iterdir())
    assert "tls://127.0.0.1" in logs
    assert "PRIVATE KEY" not in logs
    assert "cluster" not in json.loads((tmp_path / "study/study.json").read_text())["workflow"]


@pytest.mark.parametrize(
    ("system", "mark"), [("slurm", "#SBATCH -p long"), ("pbs", "#PBS -q long"), ("sge", "#$ -q long")]
)
def test_each_batch_systems_script(system, mark, tmp_path):
    changes = {"cluster.system": system, "cluster.queue": "long", "cluster.prologue": ["module load xtb"]}

    async def script():
        async with described_cluster(load_workflow(settings=changes).cluster, tmp_path) as described:
            return described.job_script()

    text = asyncio.run(script())
    assert all(part in text for part in (mark, "module load xtb", "--nthreads 8", "--host 127.0.0.1"))
    assert str(tmp_path) not in text.splitlines()[-1]  # the worker itself is told of no shared folder


def test_the_array_script_on_slurm_runs_only_what_is_unfinished(slurm, programs, cheap, tmp_path):
    """The programs are SYNTHETIC stand-ins."""
    source = copy_with(cheap, tmp_path / "a study", "IMe")
    small = {"cosmotherm.solvents": [], "turbomole.functionals": ["tpss-d3"], "turbomole.dielectric": 1}
    jobs = nhc.prepare(source, settings=small, jobs=1).script.parent
    (programs / "mpshift").rename(programs / "later")
    submit = "sbatch --wait --output=/dev/null 'a study/jobs/array.sh'"
    slurm(f"! {submit}", tmp_path)
    finished = {path: path.stat().st_mtime_ns for path in jobs.rglob("ridft.out")}
    assert len(finished) > 7 and not list(jobs.rglob(".nmr.done"))
    (programs / "later").rename(programs / "mpshift")
    slurm(submit, tmp_path)
    assert finished == {path: path.stat().st_mtime_ns for path in jobs.rglob("ridft.out")}
    assert len(list(jobs.rglob(".nmr.done"))) == len(list(jobs.glob("IMe/*"))) == 5


def test_the_array_script_takes_a_template_and_keeps_an_edit(cheap, tmp_path):
    source = shutil.copytree(cheap, tmp_path / "study")
    (tmp_path / "pbs.sh").write_text("#PBS -J 1-{{ tasks }}\n")
    count = len(nhc.prepare(source, jobs=1).conformers)
    script = source / "jobs/array.sh"
    script.write_text(edited := script.read_text() + "# mine\n")
    nhc.prepare(source, jobs=1)
    assert script.read_text() == edited
    nhc.prepare(source, template=tmp_path / "pbs.sh", jobs=1)
    assert script.read_text() == f"#PBS -J 1-{count}\n"


def test_a_conformer_that_is_running_is_not_started_again(cheap, programs, tmp_path):
    prepared = nhc.prepare(shutil.copytree(cheap, tmp_path / "study"), jobs=1)
    (programs / "jobex").write_text("#!/bin/sh\ntouch started; sleep 100\n")
    arguments = ["sh", prepared.script, prepared.conformers[0]]
    first = subprocess.Popen(arguments, start_new_session=True)
    wait_for(lambda: any(prepared.script.parent.rglob("started")))
    assert f"process {first.pid} on" in subprocess.run(arguments, capture_output=True, text=True, check=False).stderr
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    (programs / "jobex").write_text("#!/bin/sh\n")
    wait_for(
        lambda: "not converged" in subprocess.run(arguments, capture_output=True, text=True, check=False).stderr, 10
    )


def test_a_second_run_is_told_who_holds_the_study_and_a_dead_one_blocks_nothing(tmp_path):
    first = subprocess.Popen([*NHC, "run", "IMe", "-o", tmp_path, "-j", "1"], start_new_session=True)
    wait_for((tmp_path / "study.json").exists)
    os.killpg(first.pid, signal.SIGSTOP)
    with pytest.raises(nhc.InputError, match=f"process {first.pid} of .* on .*, since"):
        nhc.run("IMe", tmp_path)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    assert nhc.run([], tmp_path).status()["state"].tolist() == ["done"]


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(cheap, tmp_path):
    private = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("a small file system of its own needs a mount namespace")
    script = """
        mkdir disk; mount -t tmpfs -o size=300k none disk
        "$@" && exit 1
        find disk -name '*.json' -path '*calculations*' | xargs md5sum > before
        mount -o remount,size=100m disk
        "$@"; md5sum --quiet -c before; cp -r disk/study .
    """
    arguments = [*private, "sh", "-ec", script, "sh", *NHC, "run", "IMe", "IEt", "-w", CHEAP, "-o", "disk/study"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert re.search(r"error: .*No space left on device.*make room and run again.*disk/study", result.stderr)
    assert (tmp_path / "before").read_text().count("\n") > 5
    assert tables(tmp_path / "study") == tables(cheap)


def test_a_bad_address_or_batch_system_is_bad_input(tmp_path):
    result = command("run", "IMe", "-o", tmp_path, "--scheduler", "nonsense://x")
    assert (result.returncode, "no Dask scheduler" in result.stderr) == (2, True), result.stderr
    with pytest.raises(nhc.InputError, match=r"cluster\.walltime"):
        nhc.run("IMe", tmp_path, settings={"cluster.walltime": "1:00:00\nreboot"})

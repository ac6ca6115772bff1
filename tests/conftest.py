import os
import shutil
import signal
import sys
from pathlib import Path

from nhc_descriptors.execution.native import compute_like_a_worker

# Tests that call the engines directly get a worker's single thread and BLAS.
compute_like_a_worker()
# The tests already fill the cores, and each further worker takes seconds to start. A test that needs two asks for them.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
# This installs the cheap engine, also for the commands and workers that the tests start.
sys.path.append(str(Path(__file__).with_name("plugins")))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), sys.path[-1]]))

import filelock  # noqa: E402
import pytest  # noqa: E402
import synthetic  # noqa: E402
from helpers import CHEAP  # noqa: E402
from hypothesis import settings  # noqa: E402

import nhc_descriptors as nhc  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")

# A shell ignores Ctrl-C in its background jobs, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parents[1]
#: A test is slow if it uses one of these, which are real studies and outside programs, or if it is marked so.
SLOW_FIXTURES = {"study", "described_again", "reference", "gfn2_study", "xtb_program", "with_crest", "programs", "page"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared():
    """Third-party reference data, which is not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def xtb_program():
    found = shutil.which("xtb", path=os.pathsep.join([str(ROOT / ".programs" / "bin"), os.environ["PATH"]]))
    if found is None:
        pytest.skip("the xtb program is not installed; `make programs` gets it")
    return found


@pytest.fixture
def with_crest(monkeypatch):
    """Puts the CREST of a major version first on the PATH, with its xtb."""

    def choose(version=3):
        folder = ROOT / ".programs" / ("bin" if version == 3 else "crest2/bin")
        if not (folder / "crest").exists():
            pytest.skip(f"CREST {version} is not installed; `make programs` gets it")
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        return folder

    return choose


def computed_once(tmp_path_factory, name, ligands, **options):
    """A real study, for all test processes. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with filelock.FileLock(base / f"{name}.lock"):
        if not (base / name / "descriptors.csv").exists():
            nhc.run(ligands, base / name, **options)
    return nhc.Study.open(base / name)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return computed_once(tmp_path_factory, "study", ["IMe", "IMes", "IiPr", "CAAC-Me2", "ThzMe3"])


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """What one local worker makes of two small ligands."""
    return computed_once(tmp_path_factory, "reference", ["IMe", "IEt"], jobs=1).path


@pytest.fixture(scope="session")
def cheap(tmp_path_factory):
    """The same with the SYNTHETIC engine, for the tests of scheduling and storage."""
    return computed_once(tmp_path_factory, "cheap", ["IMe", "IEt"], workflow=CHEAP, jobs=1).path


@pytest.fixture(scope="session")
def gfn2_study(tmp_path_factory):
    """A study whose geometries and ranking the xtb program can confirm."""
    return computed_once(tmp_path_factory, "gfn2", ["IMe"], workflow="gfn2", jobs=1)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """SYNTHETIC stand-ins for the licensed programs."""
    folder = synthetic.install(tmp_path / "my programs")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def page():
    """A page in chromium, which must raise no error and load nothing from elsewhere."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        opened, requests, problems = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(), [], []
        opened.on("request", lambda request: requests.append(request.url))
        opened.on("pageerror", problems.append)
        opened.on("console", lambda message: problems.append(message.text))
        yield opened
        assert ([url for url in requests if not url.startswith("data:")], problems) == ([opened.url], [])

"""Each public call says what it takes and gives, and its example runs."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import ase
import numpy as np
import pandas as pd
import pytest
from sample_files import SAMPLES

import nhc_descriptors as nhc

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
OBJECTS = {name: getattr(nhc, name) for name in nhc.__all__}
#: Errors are only caught, and a result is only read.
CALLS = [name for name, found in OBJECTS.items() if callable(found) and not name.endswith(("Error", "Result"))]


@pytest.mark.parametrize("name", [name for name in CALLS if inspect.isfunction(OBJECTS[name])])
def test_a_function_explains_each_argument_and_its_result(name):
    text = inspect.getdoc(OBJECTS[name])
    assert re.findall(r"^    \**(\w+): ", text, re.MULTILINE) == list(inspect.signature(OBJECTS[name]).parameters)
    assert "\nReturns:\n" in text


@pytest.mark.parametrize("name", CALLS)
def test_the_example_runs(name, tmp_path, monkeypatch, request):
    text = inspect.getdoc(OBJECTS[name])
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "model_descriptors.csv", "descriptors.csv")
    shutil.copy(EXAMPLES / "model_simulated_yields.csv", "yields.csv")
    for sample in ("my_study", "my_dft_folders"):
        if f'"{sample}"' in text:
            SAMPLES[sample](tmp_path / sample, request)
    example = doctest.DocTestParser().get_doctest(text, {"nhc": nhc, "np": np, "pd": pd, "ase": ase}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.attempted > 0, result.failed) == (True, 0)

PYTHON ?= python3
BIN := .venv/bin
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

.PHONY: demo quick test lint programs benchmarks library

demo: .venv/installed
	$(BIN)/nhc run IMes SIMes IPr examples/ligands.csv -o demo

test: .venv/installed-dev programs
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

quick: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-dev programs
	$(BIN)/python benchmarks/sterics.py
	PATH="$(CURDIR)/.programs/bin:$$PATH" $(BIN)/python benchmarks/optimiser.py
	$(BIN)/python benchmarks/main_job.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/parsing.py
	$(BIN)/python benchmarks/model_speed.py
	$(BIN)/python benchmarks/model_accuracy.py

# About 45 minutes of CPU time. It resumes where it was stopped.
library: .venv/installed
	$(BIN)/python tools/build_library.py build/library

# xtb and CREST 3 for the tests and benchmarks, and CREST 2.12 beside them, since both are supported.
ifeq ($(CONDA),)
programs:
	@echo "No micromamba, mamba or conda: the tests against xtb and CREST are skipped unless they are on the PATH."
else
programs: .programs/installed
.programs/installed: environment.yml
	rm -rf .programs
	$(CONDA) env create --yes --quiet --prefix "$(CURDIR)/.programs" --file environment.yml
	$(CONDA) create --yes --quiet --prefix "$(CURDIR)/.programs/crest2" --override-channels -c conda-forge crest=2.12 xtb
	touch $@
endif

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev,dft,cluster,aarontools]"
	touch $@ .venv/installed

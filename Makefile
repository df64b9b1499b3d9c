PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

# The test tools are installed uncompiled, which is far quicker, so Python must keep what it compiles later.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: $(VENV)/.core
	$(BIN)/python examples/make_sounds.py demo/sounds
	$(BIN)/augkit balance demo/sounds -o demo/set --target 200 --val-fraction 0.2 --overwrite
	$(BIN)/augkit verify demo/set
	$(BIN)/augkit report demo/set -o demo/report.html

# One thread for each of pytest's workers, or the libraries' own threads fight them for the cores.
test: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n logical --maxprocesses 8 --dist loadfile -q $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.core: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

# audiomentations would hold librosa and soxr back, so the dev extra names its other needs.
$(VENV)/.dev: $(VENV)/.core
	$(BIN)/pip install -q --no-compile -e '.[dev,dask,excel,parquet,train]'
	$(BIN)/pip install -q --no-deps audiomentations
	touch $@

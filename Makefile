PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
PYTEST_FLAGS ?= -n auto
SOURCES := pyproject.toml setup.py $(shell find src/fasteval -name '*.py' -o -name '*.p[xy][dxi]')

.PHONY: demo test upstream lint bench clean

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py

test: $(VENV)/with-test
	$(BIN)/python -m pytest -q $(PYTEST_FLAGS)

# scikit-learn's own tests, run against the installed wheel.
upstream: $(VENV)/with-test
	$(BIN)/python -m tests.upstream metrics
	$(BIN)/python -m tests.upstream model_selection

lint: $(VENV)/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint src
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml fasteval._kernels

# BENCH picks the cases: `make bench BENCH=` runs all of them, for an hour or so.
BENCH ?= --core
bench: $(VENV)/with-bench
	$(BIN)/python -m pip install --quiet --no-deps fastmetrics  # it pins a NumPy of 2022
	$(BIN)/python -m benchmarks $(BENCH)

clean:
	rm -rf build dist src/*.egg-info $(VENV)

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	touch $@

$(VENV)/installed: $(VENV)/created $(SOURCES)
	rm -rf build/lib.*
	$(PIP) .
	touch $@

.PRECIOUS: $(VENV)/with-%
$(VENV)/with-%: $(VENV)/installed
	$(PIP) '.[all]' --group $*
	touch $@

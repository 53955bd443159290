PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
TORCH := torch==2.13.0
OSC_TESTS := tests/ric tests/store tests/detect/test_engine.py tests/service/test_run.py tests/spectrum/test_sidecar.py

.PHONY: demo test test-osc lint bench models lock

demo: .venv/.serve
	$(BIN)/jamwatch demo

test: .venv/.develop
	scripts/install-test-tools.sh
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The core under the old protobuf and redis that ricxappframe pins. Needs Python 3.11.
test-osc: .venv-osc/.ready
	scripts/install-test-tools.sh
	.venv-osc/bin/pytest -n 2 --dist loadfile $(OSC_TESTS)

bench: .venv/.develop
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.headline

models: .venv/.develop
	$(BIN)/python -m xapp.training.shipped models

.venv-osc/.ready: pyproject.toml
	test -d .venv-osc || $(PYTHON) -m venv .venv-osc
	.venv-osc/bin/pip install --quiet --disable-pip-version-check --editable '.[osc,test]'
	touch $@

.venv/.serve: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.develop: .venv/.serve
	$(PIP) $(TORCH) --editable '.[train,test,lint]'
	touch $@

# The image's dependencies. Needs uv.
lock:
	uv pip compile --quiet --python-version 3.11 --no-annotate --no-header pyproject.toml -o deploy/requirements.txt
	uv pip compile --quiet --python-version 3.11 --no-annotate --no-header --extra osc pyproject.toml -o deploy/requirements-osc.txt

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
TORCH := torch==2.13.0

.PHONY: demo test test-osc lint bench models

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

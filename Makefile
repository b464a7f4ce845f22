PYTHON ?= python3
BIN := .venv/bin
SOURCE := skillgauge skillgauge_cli daemon scheduler store hermes_hook deploy
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
HERMES_VERSION := 0.19.0

BENCH ?= ../shared/bench
HISTORIES ?= ../shared/histories/homes.tar.xz

.PHONY: run test test-all check bench

run: .venv/installed  ## Score the history on this machine and show the table of skills.
	@$(BIN)/skillgauge scan

test: .venv/dev  ## The quick tier, which needs nothing but Python.
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: .venv/dev .cache/hermes/installed  ## Adds real agents, faults, PostgreSQL, a browser, models and accuracy.
	$(PYTEST) $(ARGS)

check: .venv/dev  ## Style, types and layering.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev .cache/ccusage/installed  ## The figures of docs/speed.md (Linux). BENCH holds the home generator.
	@$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/python -m benchmarks.speed $(BENCH)
	$(BIN)/python -m benchmarks.histories $(HISTORIES) .cache/ccusage/node_modules/@ccusage/*/bin/ccusage
	$(BIN)/python -m benchmarks.cores $(HISTORIES)
	$(BIN)/python benchmarks/pages.py .cache/bench/2000

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "skillgauge needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dashboard]'
	@$(BIN)/python -m compileall -q $(SOURCE)
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@$(BIN)/python -m compileall -q $(SOURCE)
	@touch $@ .venv/installed

.cache/ccusage/installed:
	npm install --silent --prefix .cache/ccusage ccusage@20.0.24
	chmod +x .cache/ccusage/node_modules/@ccusage/*/bin/ccusage
	@touch $@

# Hermes pins its dependencies, so the end-to-end tests get it in an environment of its own.
.cache/hermes/installed:
	$(PYTHON) -m venv .cache/hermes
	.cache/hermes/bin/python -m pip install --quiet hermes-agent==$(HERMES_VERSION)
	@touch $@

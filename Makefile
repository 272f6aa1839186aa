PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# As a wheel's installation does; it takes a quarter off the command's start-up.
COMPILE := @$(BIN)/python -m compileall -q knowledgebase troubleshoot

.PHONY: run test lint golden bench lab

run: .venv/.runtime
	@exec $(BIN)/firstfault serve $(ARGS)

test: lint
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: .venv/.dev
	$(BIN)/python -m tests.troubleshoot.engine.test_golden

bench: .venv/.dev
	$(COMPILE)
	$(BIN)/python -m tests.benchmarks $(ARGS)

lab: .venv/.dev
	@$(BIN)/python -m tests.lab $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Firstfault needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	$(COMPILE)
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	$(COMPILE)
	@touch $@ .venv/.runtime

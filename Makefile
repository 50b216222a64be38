PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0 # the version that nshot is tested with

.PHONY: run test test-slow lint

run: .venv/installed
	$(BIN)/nshot dashboard

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not slow" --numprocesses 2 --dist worksteal

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install $(TORCH) -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install $(TORCH) -e ".[dev]"
	touch $@ .venv/installed

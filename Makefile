PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
BIN := .venv/bin

.PHONY: demo test test-gpu lint

demo: .venv/installed
	$(BIN)/mmpose-semi demo

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

test-gpu: .venv/installed
	$(BIN)/python -m pytest -q -n 4 --gpu tests/test_gpu.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml setup.py tools/install.sh
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	PYTHON=$(BIN)/python tools/install.sh --editable ".[dev]"
	$(BIN)/python -m pip install --no-deps movement
	$(BIN)/python -m pip install --no-deps --upgrade --target .venv/pandas2 "pandas==2.*" pytz tzdata
	touch $@

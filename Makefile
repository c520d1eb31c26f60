# Each target sets up the virtual environment that it needs, so Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint conformance bench

demo: .venv/.installed
	@$(BIN)/podplan demo

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal -m "not real"
	$(BIN)/pytest -q -m real

# No linters, control plane or browser. `make quick TESTS=tests/simulation` narrows it.
quick: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal -m "not real and not browser" --exitfirst --failed-first $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

conformance: .venv/.installed-dev
	$(BIN)/python -m testbed.conformance
	$(BIN)/python -m testbed.conformance operations

bench: .venv/.installed-dev
	$(BIN)/python -m bench

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

# Every target installs what it needs into .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
BIN := .venv/bin
INSTALL = $(BIN)/python -m pip install --no-compile
# The pinned versions are those for Python 3.11. A later Python takes the newest that fit it.
PINS = $(if $(findstring 3.11.,$(shell $(BIN)/python --version)),--constraint constraints.txt)

.PHONY: reproduce test lint benchmarks docs

reproduce: .venv/with-base
	$(BIN)/armtwist reproduce --out results

test: .venv/with-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmarks: .venv/with-benchmarks
	for name in engines choice stride batches worlds learners policies logs diagnosis sweeps brackets; do $(BIN)/python benchmarks/$$name.py || exit; done

docs: .venv/with-base
	$(BIN)/python docs/catalogue.py > docs/catalogue.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --quiet $(PINS) --editable ".$(if $(filter base,$*),,[$*])"
	touch $@

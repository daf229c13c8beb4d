PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# A worker takes a whole file, so that the file's fixtures are made once.
# The tests start Python hundreds of times, so it may keep what it compiles.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

.PHONY: book test quick lint pdf serve lab bench mutants pins

book: $(READY)
	$(BIN)/lossbook build

# The tests build the whole book, so papermill runs every notebook.
test: $(READY)
	$(PYTEST)

quick: $(READY)
	$(PYTEST) -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m tools.lint_chapters
	$(BIN)/mypy

pdf serve lab: $(READY)
	$(BIN)/lossbook $@

bench: book
	$(BIN)/python -m benchmarks.verbs
	$(BIN)/python -m benchmarks.command
	$(BIN)/python -m benchmarks.forms

mutants: $(READY)
	$(BIN)/python -m tools.mutate_formulas
	$(BIN)/python -m tools.mutate_lib

# Needs uv.
pins:
	uv pip compile --quiet --upgrade --universal --python-version 3.11 --extra dev \
		--no-annotate --no-header pyproject.toml --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The book needs Python 3.11 or later. Name one, as in: make book PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

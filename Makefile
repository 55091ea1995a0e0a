PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready

.PHONY: book test setup lab bench verdicts matrix site-test lock

book: $(READY)
	$(BIN)/jupyter-book build --warningiserror --keep-going .

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python tests/small_notebooks.py _build/small
	$(BIN)/pytest -n 2 --dist loadscope -m "not matrix and not site" --nbval --nbval-current-env \
		_build/small chapters/*/audit.ipynb tests lsmlib

setup: $(READY)

lab: $(READY)
	$(BIN)/jupyter-lab chapters

bench: $(READY)
	$(BIN)/python -m benchmarks $(CASES)

verdicts: $(READY)
	$(BIN)/python -m lsmlib.claims
	$(BIN)/python -m lsmlib.book.readme

# Every notebook on every real data set. ONLY=covering runs each of either at least once.
matrix: $(READY)
	$(BIN)/pytest -n 2 -m matrix -k "$(ONLY)" tests

site-test: $(READY)
	$(BIN)/pytest -m site tests

lock:
	uv pip compile --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--quiet pyproject.toml -o requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

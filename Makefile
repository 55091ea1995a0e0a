PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# A command installs only the extra that it needs, at the locked versions.
WITH := $(VENV)/.with
TO_TRANSLATE := \# The words of the report and the sheet. Leave each {gap} as it is spelt.

.PHONY: book test test-slice setup lab bench verdicts matrix site-test live-test catalogues lock

book: $(WITH)-book
	$(BIN)/jupyter-book build --warningiserror --keep-going .

# Two test processes fill two cores, where the threads of BLAS and OpenMP would only spin.
test: export OMP_NUM_THREADS = 1
# Nor should glibc return each array to the system, to fault it in again.
test: export GLIBC_TUNABLES = glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728
test: export NUMPY_MADVISE_HUGEPAGE = 0
test: $(WITH)-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m compileall -q lsmlib
	$(BIN)/python tests/small_notebooks.py _build/small
	$(BIN)/pytest -n 2 --dist loadscope -m "not matrix and not site and not live" --nbval --nbval-current-env \
		_build/small chapters/*/audit.ipynb tests lsmlib

# What most often differs between Pythons and between their locked packages.
test-slice: $(WITH)-test
	$(BIN)/mypy
	$(BIN)/pytest -n 2 tests/use/test_stored.py tests/claims/test_stored.py \
		tests/models/test_models.py tests/runs/test_parameters.py

setup: $(WITH)-library

lab: $(WITH)-lab
	$(BIN)/jupyter-lab chapters

# CASES picks cases, and BASE the git revision that the commands are timed against.
bench: $(WITH)-bench
	$(BIN)/python -m benchmarks $(CASES)

# With SEEDS="3 4 5", those seeds' verdicts are set beside the book's, which stay as they are.
verdicts: $(WITH)-library
	$(BIN)/python -m lsmlib.replication.claims $(SEEDS)
	$(BIN)/python -m lsmlib.replication.book.passages

# Every notebook on every real data set. ONLY=covering runs each of either at least once.
matrix: $(WITH)-test
	$(BIN)/pytest -n 2 -m matrix -k "$(ONLY)" tests

site-test: $(WITH)-test $(WITH)-site
	$(BIN)/pytest -n 2 -m site tests/book tests/planning

# One small window of each open source, from its real service.
live-test: $(WITH)-test
	LSMLIB_LIVE=1 $(BIN)/pytest -m live tests/gather

# After a change to the planner's words: the template, and each catalogue's empty entries.
catalogues: $(WITH)-library
	$(BIN)/pybabel -q extract -F pyproject.toml -k Text --no-default-keywords --no-location \
		--project lsmlib --version "" --copyright-holder lsmlib --header-comment "$(TO_TRANSLATE)" \
		-o lsmlib/locale/lsmlib.pot lsmlib
	for each in lsmlib/locale/*.po; do $(BIN)/pybabel -q update -N --ignore-obsolete \
		--ignore-pot-creation-date -i lsmlib/locale/lsmlib.pot -o $$each -l $$(basename $$each .po); done

lock:
	uv pip compile --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--quiet pyproject.toml -o requirements.lock

$(WITH)-%: requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock \
		--editable ".$(if $(filter library,$*),,[$*])"
	touch $@

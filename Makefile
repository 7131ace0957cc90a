PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# The demo and the tests keep away from the database and broker that this shell may be set up for.
LOCAL := WORDMOVER_HOME=.venv/home WORDMOVER_DATABASE_URL= WORDMOVER_BROKER_URL=

.PHONY: demo gensim test lint bench constraints

demo: .venv/ready
	@$(LOCAL) $(BIN)/wordmover dedup examples/titles.txt --print table

gensim: .venv/with-gensim

test: lint .venv/ready
	@bash .ci/install-programs
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench .venv/ready
	@test -d "$(DATA)" || { echo "Give the data folder: make bench DATA=FOLDER (see docs/performance.md)"; exit 2; }
	@bash .ci/install-programs
	for name in kernels speed interfaces formats scale growth questions leaks vectors review load; do $(BIN)/python -m benchmarks.$$name "$(DATA)" || exit; done

constraints: .venv/with-dev
	$(BIN)/pip freeze --exclude-editable --exclude gensim > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "wordmover needs Python 3.14")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/with-gensim: scripts/install-gensim | .venv/installed
	bash scripts/install-gensim $(BIN)/python
	@touch $@

.venv/with-dev: .venv/installed .venv/with-gensim
	$(INSTALL) '.[dev]'
	@touch $@

.venv/with-bench: .venv/with-dev
	$(INSTALL) '.[bench]'
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --group peers
	@touch $@

.venv/ready: .venv/installed
	$(LOCAL) $(BIN)/wordmover models prepare
	@touch $@

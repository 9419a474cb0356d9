PYTHON ?= python3
VENV ?= .venv
# A folder of real transcripts, or a tar of one, for the benchmarks.
CORPUS ?= ../shared/corpus/real.tar.xz
BIN := $(VENV)/bin
# Two environments that have Datasette and not this package: the stable release, and 1.0.
STOCK := $(abspath $(VENV))/datasette-stable
STOCK_1 := $(abspath $(VENV))/datasette-1

.PHONY: run test test-datasette-1 lint fix docs bench bench-search bench-blame bench-damage check-install

run: $(VENV)/.has-run
	$(BIN)/journal serve --watch --or-demo $(ARGS)

test: $(VENV)/.has-test $(STOCK)/.has-datasette
	JOURNAL_TEST_STOCK_PYTHON=$(STOCK)/bin/python $(BIN)/pytest -n auto $(ARGS)

# Its packages go first on the path, in front of the stable Datasette.
test-datasette-1: $(VENV)/.has-test $(STOCK_1)/.has-datasette
	export PYTHONPATH=$$(echo $(STOCK_1)/lib/python*/site-packages) && \
	$(BIN)/datasette --version | grep 'version 1\.' && \
	JOURNAL_TEST_STOCK_PYTHON=$(STOCK_1)/bin/python $(BIN)/pytest -n auto tests/web $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

fix: $(VENV)/.has-dev
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

docs: $(VENV)/.has-run
	$(BIN)/python -m scripts.command_docs

bench: $(VENV)/.has-dev
	$(BIN)/python -m benchmarks.speed $(CORPUS) $(ARGS)

bench-search: $(VENV)/.has-dev
	$(BIN)/python -m benchmarks.search_quality $(CORPUS) $(ARGS)

bench-blame: $(VENV)/.has-dev
	@test -n "$(REPO)" || { echo "Name a clone of the labelled repository: make bench-blame REPO=DIR" >&2; exit 2; }
	$(BIN)/python -m benchmarks.blame $(CORPUS) "$(REPO)" $(ARGS)

bench-damage: $(VENV)/.has-dev
	$(BIN)/python -m benchmarks.damage $(CORPUS) $(ARGS)

check-install: $(VENV)/.has-dev
	$(BIN)/python -m scripts.check_install $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "journal needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-dev: $(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@

$(STOCK)/.has-datasette: WANTED = datasette<1
$(STOCK_1)/.has-datasette: WANTED = datasette==1.0a41
$(STOCK)/.has-datasette $(STOCK_1)/.has-datasette: | $(BIN)/pip
	$(BIN)/python -m venv $(@D)
	$(@D)/bin/pip install --quiet '$(WANTED)'
	@touch $@

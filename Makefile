ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN = .venv/Scripts
LIB = .venv/Lib
else
PYTHON ?= python3
BIN = .venv/bin
LIB = .venv/lib
endif
PORT ?= 8000
# The examples get a data folder of their own, so that they never mix with real documents.
CITEWELL_HOME ?= .citewell
QUESTION = How many days of annual leave do employees get?

PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
UV = $(BIN)/uv pip install --quiet --python .venv
PACKAGES = --constraint constraints.txt --editable . --group dev
TORCH = $(shell grep '^torch==' constraints.txt)
BUILD = $(if $(GPU),gpu,cpu)
INSTALLED = .venv/installed-$(BUILD)
# A GPU build that was asked for once stays, until `make install GPU=` says otherwise.
GPU ?= $(wildcard .venv/installed-gpu)

.PHONY: run test test-fast models lint lint-web install constraints

run: $(INSTALLED)
	CITEWELL_HOME="$(CITEWELL_HOME)" $(BIN)/citewell serve examples/handbook --port $(PORT) --link --ask "$(QUESTION)"

test: models
	$(BIN)/pytest -q -n 2

# tests/fast.py says which tests these are.
test-fast: $(INSTALLED)
	$(BIN)/pytest -q -n 2 -p tests.fast

# Tests start many processes, and where Python may not write bytecode each would compile the package again.
models: $(INSTALLED)
	@$(BIN)/python -m compileall -q citewell
	$(BIN)/citewell models pull

lint: $(INSTALLED) lint-web
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Only this needs Node. The web app is served as it is written.
lint-web: $(INSTALLED) node_modules/.package-lock.json
	CITEWELL_PYTHON=$(BIN)/python npm run --silent check

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --ignore-scripts --no-audit --no-fund

install: $(INSTALLED)

# On Linux the default torch wheel brings gigabytes of CUDA. Where pip is not offered the CPU build, uv knows where it is.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Citewell needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv. The first time takes a few minutes."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(PIP) uv
ifeq ($(BUILD),gpu)
	@$(UV) --reinstall-package torch --torch-backend auto '$(TORCH)'
else
	@$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || $(UV) --torch-backend cpu '$(TORCH)'
endif
	@# uv is several times as fast, but does not read pip's settings, such as a company's own index.
	@$(UV) $(PACKAGES) || { $(PIP) 'pip>=25.1' && $(PIP) $(PACKAGES); }
	@# The installers would also compile the packages' tests and the hundreds of models that are never loaded.
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests?/|/testing/_internal/|/transformers/models/' $(LIB) || true
	@rm -f .venv/installed-*
	@touch $@

# Pins what is installed now.
constraints:
	{ echo '# The versions that Citewell is tested with. `make constraints` writes this file.'; \
		$(BIN)/python -m pip freeze --exclude-editable --exclude uv | sed 's/+cpu$$//'; } > constraints.txt

PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest
INSTALL := $(BIN)/pip install
TEST = -m pytest --numprocesses 2 --dist loadgroup $(PYTEST_FLAGS)

.PHONY: run test test-oldest lint

run: .venv/installed
	$(BIN)/streamlit run app.py

test: .venv/installed-test
	$(BIN)/python $(TEST)

# The same tests, with each dependency at the lower bound that pyproject.toml gives it.
test-oldest: $(OLDEST)/installed
	$(OLDEST)/bin/python $(TEST)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) --quiet -r requirements.txt -e .
	touch $@

.venv/installed-test: requirements.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) --quiet -r requirements.txt -e ".[test]"
	touch .venv/installed $@

$(OLDEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	sed -n '/^dependencies/,/^test = /p' $< | grep -o '[a-z][a-z0-9-]*>=[0-9.]*' | sed 's/>=/==/' \
		> $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pip install --quiet -c $(OLDEST)/bounds.txt -e ".[test]"
	touch $@

# Every target creates .venv and installs what it needs, at the versions of constraints.txt.
PYTHON ?= python3
DATA ?= demo
VENV ?= .venv
PEERS ?= .venv-peers
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run lab test lint test-browser publish site models bench compare

run: $(VENV)/.washa
	$(BIN)/washa run --data $(DATA)

lab: $(VENV)/.washa
	$(BIN)/washa lab

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-browser: $(VENV)/.test
	$(BIN)/pytest -m browser

publish: $(VENV)/.washa
	$(BIN)/python docs/publish.py

site: $(VENV)/.book
	$(BIN)/python docs/build_site.py

models: $(VENV)/.models
	$(BIN)/python -m washa.models.recipes $(NAMES)

bench: $(VENV)/.bench $(PEERS)/campplus.onnx
	$(BIN)/python benchmarks/speed.py --peers $(PEERS) $(PARTS)

compare: $(VENV)/.bench $(PEERS)/campplus.onnx
	$(BIN)/python benchmarks/accuracy.py --peers $(PEERS) $(PARTS)

$(VENV)/.washa: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test $(VENV)/.book $(VENV)/.models $(VENV)/.bench: $(VENV)/.%: $(VENV)/.washa
	$(INSTALL) --editable ".[neural,dask]" --group $*
	touch $@

# senko's wheel needs AVX-512, so it is built here for this processor.
$(PEERS)/campplus.onnx:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --upgrade "pip>=25.1"
	$(PEERS)/bin/python -m pip install --quiet --group models
	$(PEERS)/bin/python -m pip install --quiet --no-binary senko --group peers
	$(PEERS)/bin/python benchmarks/export_campplus.py $@

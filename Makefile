PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
FLOORS ?= .venv-floors

.PHONY: install demo test test-floors lint gpu-check

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/accelerate launch --num_processes 1 recipes/gsm8k_grpo.py --config recipes/configs/demo.yaml

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

# Scoring and the rewards, on the oldest versions that pyproject.toml allows.
test-floors: $(FLOORS)/.installed
	OMP_NUM_THREADS=1 $(FLOORS)/bin/pytest tests/tagging tests/rewards

$(FLOORS)/.installed: pyproject.toml constraints-floors.txt
	$(PYTHON) -m venv $(FLOORS)
	$(FLOORS)/bin/pip install --quiet --no-compile -c constraints-floors.txt -e ".[train,serve]" hypothesis pytest
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Installs and downloads nothing, so that it runs on an isolated machine, with the packages of $(PYTHON).
gpu-check:
	$(PYTHON) -c "import torch; assert torch.cuda.is_available(), 'This check needs a CUDA device.'"
	$(PYTHON) -m pytest tests/tagging/test_forward.py tests/tagging/test_batching.py tests/tagging/test_tokenizing.py
	PYTHONPATH=. $(PYTHON) recipes/benchmark.py --offline --device cuda --characters 500000

# PYTHON=... chooses the interpreter, if the one that is found will not do.
VENV ?= .venv
PEERS := .venv-peers
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install demo test test-slow test-cluster test-gpu test-versions lint docs bench bench-cohorts

install: $(INSTALLED)

# torch goes first and alone, so that no other requirement chooses its build.
$(INSTALLED): pyproject.toml constraints.txt
	@sh scripts/make_venv.sh $(VENV) $(PYTHON)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt torch
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/omicsbench run demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: install
	$(BIN)/pytest -m slow

# As root, with iproute2, openssh-server, rsync and tmux. Nothing inside reaches a network.
test-cluster: install
	unshare --net --pid --mount --fork --kill-child --mount-proc \
		bash -c '$(BIN)/pytest tests/cluster -m cluster $(OPTIONS); exit'

test-gpu: install
	$(BIN)/pytest tests/models --device cuda
	$(BIN)/python benchmarks/gpu_trials.py
	$(BIN)/python benchmarks/training_step.py --device cuda
	$(BIN)/omicsbench run demo --device cuda -o results/demo-cuda

# The oldest and the newest releases that pyproject.toml allows. Each takes several gigabytes.
# The newest need the newest Python. uv fetches each one, unless these give its path.
# Old libraries call what their own dependencies have since deprecated.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.14
test-versions: install
	$(BIN)/python -m pip install --quiet uv
	$(call test_with,$(NEWEST_PYTHON),highest)
	$(call test_with,$(OLDEST_PYTHON),lowest-direct)

define test_with
$(BIN)/uv venv --quiet --clear --python $(1) .venv-$(2)
$(BIN)/uv pip install --quiet --python .venv-$(2) --resolution $(2) --editable '.[dev]'
.venv-$(2)/bin/pytest --numprocesses 2 --dist worksteal -W ignore::DeprecationWarning
endef

docs: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[docs]'
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site
	@echo "The manual starts at site/index.html"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# PyWGCNA needs an older pandas than the tests use.
$(PEERS)/.installed:
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet PyWGCNA==2.2.1
	touch $@

# Every benchmark runs, and any missed target fails the whole.
bench: install $(PEERS)/.installed
	@status=0; \
	for script in training_step.py whole_trial.py dcor_matrix.py "wgcna_scan.py $(PEERS)/bin/python" \
		"modules_speed.py $(PEERS)/bin/python" \
		genome_scale.py reading.py many_trials.py large_report.py calibration.py planted_graphs.py; do \
		printf '\n== %s\n' "$$script"; $(BIN)/python benchmarks/$$script || status=1; \
	done; exit $$status

# These need public cohorts that the repository does not hold, and R with glmnet.
DATA ?= benchmarks/data
bench-cohorts: install
	@status=0; \
	for script in elastic_net_path.py "default_models.py $(DATA)/suite" \
		"other_outcomes.py $(DATA)/suite $(DATA)/cohorts/brca_er" \
		"calibrated_predictions.py $(DATA)/suite" "clinical_answers.py $(DATA)" \
		"planted_cohorts.py $(DATA)" "planted_cohorts.py $(DATA) --real" \
		"default_study.py $(DATA)/cohorts/brca_er $(DATA)/suite/tcga_blca"; do \
		printf '\n== %s\n' "$$script"; $(BIN)/python benchmarks/$$script || status=1; \
	done; exit $$status

# Every target sets up what it needs. Pass further flags in ARGS, as in: make table1 ARGS="--jobs 8".
PYTHON ?= python3
OUT ?= results/latest
LEADERBOARD ?= results/leaderboard
BIN := .venv/bin
READY := .venv/.installed
ENCODERS := .venv/.encoders
CATBOOST := .venv/.catboost
DOCS := .venv/.docs
TDGBENCH := $(BIN)/tdgbench
EVERY_METHOD := yardsticks,baselines,rivals,ctot,ours
ROLLING_METHODS := yardsticks,baselines,ctot-sde,ours,gi,drain
ROLLING_DATA := moons-fresh,moons-irregular,shuttle-drift,drifting-slope,periodic,weather,bikes,elec2,house,appliance
DRIFT_TEST := --datasets drift --protocol rolling --folds 4 --horizon 1,2,3
PANEL_TEST := --methods forecasters,$(EVERY_METHOD) --datasets panel --folds 6 --horizon 1,3 --seeds 1
WILD_TEST := --methods $(EVERY_METHOD),linear-vectors --datasets wild --folds 4 --seeds 1
CONTROL_METHODS := linear,baselines,ctot-sde
WILD_CONTROL := --methods $(CONTROL_METHODS) --datasets wild-control --folds 4 --seeds 1
FIXED_TEST := --protocol fixed --seeds 3 --out $(OUT)/wild/fixed
GATE_TEST := --protocol validation --seeds 5 --out results/gate-reference/gate
VALIDATION_DATA := moons,rot-mnist,onp,shuttle,$(ROLLING_DATA)

.PHONY: install test test-quick test-lowest lint table1 table2 figures paper leaderboard rolling drift drift-validation drift-tune panel panel-validation wild wild-fixed wild-validation tune check bench reference gate-reference report site
.NOTPARALLEL:

table1: $(READY)
	$(TDGBENCH) run --methods baselines,ctot --seeds 5 --out $(OUT) $(ARGS)

table2: $(READY)
	$(TDGBENCH) study ablations --out $(OUT) $(ARGS)

figures: table1
	$(TDGBENCH) study boundary sensitivity sample-share --out $(OUT) $(ARGS)

paper: table1 table2 figures
	$(TDGBENCH) study stages schedule --out $(OUT) $(ARGS)

leaderboard: $(READY)
	$(TDGBENCH) run --methods $(EVERY_METHOD) --seeds 5 --out $(LEADERBOARD) $(ARGS)

rolling: $(READY)
	$(TDGBENCH) run --protocol rolling --oracle --methods $(ROLLING_METHODS) --datasets $(ROLLING_DATA) --skip-missing \
		--seeds 3 --out $(OUT)/rolling $(ARGS)

drift: $(READY)
	$(TDGBENCH) run --methods $(EVERY_METHOD) $(DRIFT_TEST) --seeds 1 --oracle --out $(OUT)/drift $(ARGS)

drift-validation: $(READY)
	$(TDGBENCH) run --methods $(EVERY_METHOD) --datasets drift --protocol validation --folds 4 --seeds 1 --oracle \
		--out $(OUT)/drift/validation $(ARGS)

drift-tune: $(READY)
	$(TDGBENCH) tune --methods $(EVERY_METHOD) $(DRIFT_TEST) --shared --trials 6 --out results/tuning $(ARGS)

panel: $(READY)
	$(TDGBENCH) run $(PANEL_TEST) --protocol rolling --out $(OUT)/panel $(ARGS)

panel-validation: $(READY)
	$(TDGBENCH) run $(PANEL_TEST) --protocol validation --out $(OUT)/panel/validation $(ARGS)

wild: $(ENCODERS)
	$(TDGBENCH) run $(WILD_CONTROL) --protocol rolling --out $(OUT)/wild/control $(ARGS)
	$(TDGBENCH) run $(WILD_TEST) --protocol rolling --out $(OUT)/wild $(ARGS)

wild-fixed: $(ENCODERS)
	$(TDGBENCH) run --methods $(CONTROL_METHODS) --datasets huffpost-yearly-words $(FIXED_TEST)/control $(ARGS)
	$(TDGBENCH) run --methods $(EVERY_METHOD),linear-vectors --datasets huffpost-yearly $(FIXED_TEST) $(ARGS)

wild-validation: $(ENCODERS)
	$(TDGBENCH) run $(WILD_CONTROL) --protocol validation --out $(OUT)/wild/validation/control $(ARGS)
	$(TDGBENCH) run $(WILD_TEST) --protocol validation --out $(OUT)/wild/validation $(ARGS)

tune: $(READY)
	$(TDGBENCH) tune --methods $(EVERY_METHOD) --out results/tuning $(ARGS)

check: $(READY)
	$(TDGBENCH) check $(ARGS)

# ROWS names further folders of results for the leaderboard.
site: $(DOCS)
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site --doctree-dir build/doctrees --fresh-env . site
	$(TDGBENCH) leaderboard $(wildcard results/submissions/*) $(ROWS) --out site/leaderboard.html --manual index.html

test: $(ENCODERS) $(DOCS)
	$(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

test-quick: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow" $(ARGS)

# The tests, with the lowest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[catboost,cluster,dev,encoders]'
	.venv-lowest/bin/pytest -q -n auto --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy tdgbench methods datasets
	$(BIN)/lint-imports --no-cache

# The allocator is set as in a worker process, for the baseline too.
bench: $(ENCODERS)
	MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432 \
	$(BIN)/pytest -q tests/benchmarks --benchmark-columns=median,iqr,rounds --benchmark-sort=name $(ARGS)

# This target and the next two are the only ones that write to results/reference.
reference: paper leaderboard rolling gate-reference
	$(TDGBENCH) run --methods $(EVERY_METHOD) --datasets drifting-slope --out $(OUT)/gate $(ARGS)
	$(TDGBENCH) run --protocol validation --seeds 3 --methods baselines,ctot-plus,plus-ablations --datasets $(VALIDATION_DATA) \
		--out $(OUT)/validation $(ARGS)
	$(BIN)/python scripts/ship.py $(LEADERBOARD) $(OUT)
	$(MAKE) report ARGS=

# The gate's cells on validation periods, which tdgbench/lineup.py lists too.
gate-reference: $(READY)
	$(TDGBENCH) run --methods recent-trees,trend-trees,blend --datasets computers,congress $(GATE_TEST) $(ARGS)
	$(TDGBENCH) run --methods lag-trees,blend --datasets txhousing,wages $(GATE_TEST) $(ARGS)
	$(BIN)/python scripts/ship.py results/gate-reference

report: $(READY)
	$(TDGBENCH) report results/reference/drift/ablations --baseline blend $(ARGS)
	$(TDGBENCH) report results/reference/drift/validation $(ARGS)
	$(TDGBENCH) report results/reference/drift $(ARGS)
	$(TDGBENCH) report results/reference/panel/validation $(ARGS)
	$(TDGBENCH) report results/reference/panel $(ARGS)
	$(TDGBENCH) report results/reference/wild/validation $(ARGS)
	$(TDGBENCH) report results/reference/wild/fixed $(ARGS)
	$(TDGBENCH) report results/reference/wild $(ARGS)
	$(TDGBENCH) report results/reference/validation $(ARGS)
	$(TDGBENCH) report results/reference/rolling $(ARGS)
	$(TDGBENCH) report results/reference $(ARGS)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[cluster,dev]'
	touch $@

$(ENCODERS): $(READY)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[encoders]'
	touch $@

leaderboard rolling drift drift-validation drift-tune panel panel-validation wild wild-fixed wild-validation tune test: $(CATBOOST)

$(DOCS): $(READY)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[docs]'
	touch $@

$(CATBOOST): $(READY)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[catboost]'
	touch $@

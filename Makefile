PYTHON ?= python3
VENV ?= .venv
PINS ?= constraints.txt
ARGS ?=

# With VENV=none, the commands use the active environment (conda, say) as it is.
ifeq ($(VENV),none)
BIN :=
READY :=
DEVELOP :=
else
BIN := $(VENV)/bin/
READY := $(VENV)/compiled
DEVELOP := $(VENV)/developing
endif
export JUPYTER_PREFER_ENV_PATH := 1
unexport JUPYTER_PATH

.PHONY: setup reproduce test test-pins test-oldest lint lab refresh figures benchmark site

setup: $(READY)

# An environment keeps the Python that made it, so it is made only once, and the version is checked first.
$(VENV)/bin/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('$(PYTHON) is older than 3.11. Name a newer one, as in: make setup PYTHON=python3.13')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml $(PINS) | $(VENV)/bin/pip
	$(BIN)python -m pip install --quiet -c $(PINS) -e .
	touch $@

$(VENV)/developing: $(VENV)/installed
	$(BIN)python -m pip install --quiet -c $(PINS) -e ".[test]"
	touch $@

# Compile the inner loops once, instead of in every process that first needs them.
$(VENV)/compiled: $(VENV)/installed $(wildcard survey_lib/*.py survey_lib/*/*.py)
	$(BIN)python -m compileall -q survey_lib
	$(BIN)python -c "import survey_lib as s; d = s.simulate(50, 5).responses; [m.fit(d).interview(answers={'sim1': 1}).next_question() for m in (s.DRAL(), s.SVMBaseline())]" & \
	$(BIN)python -c "import survey_lib as s; d = s.simulate(50, 5).responses; f = s.Form(s.CalibratedDRAL().fit(d), 4, budget=4); f.estimate(f.simulate(d)); f.model.predict(d)" && wait $$!
	touch $@

reproduce: setup
	$(BIN)survey-lib reproduce $(ARGS)

test: setup $(DEVELOP)
	OMP_NUM_THREADS=1 $(BIN)python -m pytest --nbval --nbval-current-env -n 2 --dist loadscope --no-loadscope-reorder --doctest-modules notebooks tests survey_lib $(ARGS)

test-pins: $(DEVELOP)
	$(BIN)python tests/pins.py

# The same tests at pyproject.toml's lower bounds. Cached curves would hide a difference, so they go first.
test-oldest: $(DEVELOP)
	$(BIN)python tests/pins.py oldest .venv/oldest/pins.txt
	rm -rf notebooks/results/cache
	$(MAKE) test VENV=.venv/oldest PINS=.venv/oldest/pins.txt ARGS="--nbval-sanitize-with tests/oldest.cfg $(ARGS)"

lint: $(DEVELOP)
	$(BIN)ruff check .
	$(BIN)ruff format --check .
	$(BIN)mypy
	$(BIN)lint-imports --no-cache

lab: setup
	$(BIN)jupyter lab --allow-root --ServerApp.root_dir=. notebooks/00_index.ipynb

refresh: setup
	$(BIN)python tests/refresh.py $(ARGS)

# About an hour and a half on two cores. Some notebooks show these results, so run `make refresh` afterwards.
figures: setup
	$(BIN)python benchmarks/leaderboard.py
	$(BIN)python benchmarks/savings.py
	$(BIN)python benchmarks/guesses.py
	$(BIN)python benchmarks/matches.py
	$(BIN)python tests/refresh.py figures

site: $(DEVELOP)
	$(BIN)python docs/site/build.py site

benchmark: setup
	$(BIN)python benchmarks/run.py $(ARGS)

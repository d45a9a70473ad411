PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: bench test lint docs timings report scores real-fits atlas

bench: $(READY)  ## studies, gates and reports/latest/
	$(BIN)/pytest -n auto benchmark_suite $(ARGS)

test: $(READY)  ## all tests and gates
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)  ## the manual as a site, in site/
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site
	mkdir -p site/report && cp -r reports/*.html reports/figures reports/tables $(wildcard reports/atlas) site/report

timings: $(READY)  ## the figures of docs/performance.md; needs a quiet machine
	$(BIN)/pip install --quiet --constraint constraints.txt nereids
	$(BIN)/python -m benchmarks $(ARGS)

# The published report. Scores that reports/scores holds are not fitted again, so on a whole
# checkout this only draws. To redo a fitter, delete its files there first.
SAVE := --tier paper --save reports/scores --resume
THRESHOLDS := 1,3,5,7,9,11,13,16,21,26,31,38,50,75

report: scores
	$(BIN)/fitgate report reports

scores: $(READY)
	$(BIN)/fitgate run 'fusion/*' --fitter three-point --fitter gp --fitter barrier-bayes $(SAVE)
	$(BIN)/fitgate run 'resonance/[12p]*' --fitter start-from-true --fitter feature-bank --fitter ladder-bayes $(SAVE)
	$(BIN)/fitgate tune 'resonance/[12p]*' --fitter aris --sweep delta_chi2=$(THRESHOLDS) --no-references $(SAVE)
	$(BIN)/fitgate run 'fusion/wong-*' --fitter autobnn --cases 5 $(SAVE)
	$(BIN)/fitgate run 'fusion/[cr]*' --fitter autobnn --cases 10 $(SAVE)

# The report's fits of real measurements, which are not distributed with the project.
DATA = $(or $(FITGATE_REFERENCE_DATA),$(error FITGATE_REFERENCE_DATA must name the folder of reference data))
SYSTEMS := 16O_208Pb_Morton1999 40Ca_40Ca_Montagnoli2012 40Ca_48Ca_Jiang2010 48Ca_48Ca_Stefanini2009
TANTALUM = examples/ta181.toml --data-dir $(DATA)/ta181 --compare $(DATA)/ta181/73-Ta-181g.jeff33

real-fits: $(READY)
	$(BIN)/fitgate fit $(SYSTEMS:%=$(DATA)/fusion/%.csv) --fitter barrier-bayes --fitter autobnn --out reports/real
	$(BIN)/fitgate fit $(TANTALUM) --window 202 227 --fitter ladder-bayes --fitter aris --out reports/real/narrow
	$(BIN)/fitgate fit $(TANTALUM) --window 150 650 --out reports/real/wide

atlas: $(READY)  ## reports/atlas/, from EXFOR's entries
	$(BIN)/fitgate atlas $(DATA)/fusion-atlas --out reports/atlas

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

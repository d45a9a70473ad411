PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: bench test lint docs timings report publish scores real-fits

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

report: $(READY)  ## reports/, drawn from the scores that it holds
	$(BIN)/fitgate report reports

# All that is published comes from one commit. It is gathered outside the tracked files, so that the
# commit stays clean and an interrupted run goes on, and replaces the old only once it is whole.
WORK := .fitgate/publish-$(shell git describe --always --dirty --exclude='*')
DATA = $(or $(FITGATE_REFERENCE_DATA),$(error FITGATE_REFERENCE_DATA must name the folder of reference data))

publish: scores real-fits  ## every published score and fit, again; about five hours on two cores
	$(BIN)/fitgate atlas $(DATA)/fusion-atlas --out reports/atlas
	rm -r reports/scores reports/real
	cp -r $(WORK)/scores reports/scores
	cd $(WORK) && cp --parents $(PUBLISHED_OF_FITS) $(CURDIR)/reports
	$(MAKE) report

SAVE := --tier paper --save $(WORK)/scores --store $(WORK) --resume
# A case that fails is a result too.
RUN := run() { $(BIN)/fitgate run $(SAVE) "$$@" || [ $$? = 1 ]; }; run
fitters = $(addprefix --fitter=,$(1))
THRESHOLDS := 1,3,5,7,9,11,13,16,21,26,31,38,50,75
# It fits no fission, and refuses a window as wide as that of Fe-56.
CHARTED_FOR_ARIS := 'resonance/chart-ta181-*' 'resonance/chart-u238-*' resonance/chart-au197 resonance/chart-hafnium
PREDICTORS := $(call fitters,no-data feature-bank aris-reweighted ladder-bayes)

scores: $(WORK)/rescored $(WORK)/exfor-odd
	$(RUN) 'fusion/*' $(call fitters,no-data three-point gp barrier-bayes)
	$(RUN) withheld:$(WORK)/exfor-odd $(call fitters,no-data three-point gp autobnn barrier-bayes)
	$(RUN) 'resonance/[12p]*' $(call fitters,no-data feature-bank aris-reweighted ladder-bayes best-case start-from-true)
	$(BIN)/fitgate tune $(SAVE) 'resonance/[12p]*' --fitter aris --sweep delta_chi2=$(THRESHOLDS) --no-references
	$(RUN) 'resonance/chart-*' 'resonance/flawed-*' $(call fitters,no-data ladder-bayes best-case)
	$(RUN) $(CHARTED_FOR_ARIS) 'resonance/flawed-*' --fitter aris-reweighted
	$(RUN) resonance/range --fitter ladder-bayes
	$(RUN) withheld:examples/ta181.toml withheld:examples/ta181-uncorrected.toml --data-dir $(DATA)/ta181 $(PREDICTORS)
	$(RUN) withheld:examples/hafnium.toml --data-dir $(DATA) $(PREDICTORS)

# The fits that took a GPU are scored again from their kept estimates.
$(WORK)/rescored: | $(READY)
	mkdir -p $(WORK)
	cd reports && for kept in scores/*/*/*.estimates; do cp --parents $$kept $${kept%.*}.csv $(CURDIR)/$(WORK); done
	$(BIN)/fitgate rescore $(WORK)/scores
	touch $@

# The even entries tuned barrier-bayes.
$(WORK)/exfor-odd:
	mkdir -p $@ && cp $(DATA)/fusion-atlas/*[13579].x4 $@

SYSTEMS := 16O_208Pb_Morton1999 40Ca_40Ca_Montagnoli2012 40Ca_48Ca_Jiang2010 48Ca_48Ca_Stefanini2009
FIT := $(BIN)/fitgate fit --resume
TANTALUM = examples/ta181.toml --data-dir $(DATA)/ta181 --compare $(DATA)/ladders/Ta181-endfb8.1.csv
GOLD = examples/au197.toml --data-dir $(DATA) --compare $(DATA)/ladders/Au197-endfb8.1.csv
# The other files of a fit repeat the measurements, which are not ours to distribute, or are large.
PUBLISHED_OF_FITS := real/*/*/*.png real/*/*/ladder*.csv real/*/*/barrier*.csv real/*/*/peaks*.csv real/*/*/parameters.csv

real-fits: $(addprefix $(WORK)/real/,fusion/$(lastword $(SYSTEMS)) window/ta181 range/ta181 range/au197)

$(WORK)/real/fusion/%: | $(READY)
	$(FIT) $(SYSTEMS:%=$(DATA)/fusion/%.csv) $(call fitters,barrier-bayes autobnn) --out $(@D)

$(WORK)/real/window/ta181: | $(READY)
	$(FIT) $(TANTALUM) --window 202 227 $(call fitters,ladder-bayes aris) --out $(@D)

$(WORK)/real/range/ta181: | $(READY)
	$(FIT) $(TANTALUM) --window 150 2550 --out $(@D)

$(WORK)/real/range/au197: | $(READY)
	$(FIT) $(GOLD) --out $(@D)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

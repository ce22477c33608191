PYTHON ?= python3
BUDGET ?= cpu
COMMA := ,
BIN := .venv/bin
READY := .venv/installed
RUN := $(BIN)/python -m experiments
COMPACT := model=compact head=hazard
TRANSFORMER := model=$(if $(filter paper,$(BUDGET)),tabicl,tabicl_small)
TRAINED := outputs/weights/$(BUDGET)
COHORTS := veteran,lung,pbc,whas500,gbsg2,aids,metabric,gbsg,nwtco,framingham,flchain,support
BASELINES := km,ridge_cox,coxph,xgb,deepsurv,deephit,rsf,consurv,stacking
SCORE := $(RUN).benchmark -m budget=$(BUDGET) dataset=$(if $(filter smoke,$(BUDGET)),veteran$(COMMA)lung,$(COHORTS))
ABLATE := $(RUN).ablate -m budget=$(BUDGET)

.PHONY: help install demo test lint lock tables weights reproduce speed truth

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

install: $(READY) ## Create .venv with every extra, at the locked versions

# pip fetches torch, so that its own settings choose the CPU or CUDA build; uv is faster for the rest.
$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock torch uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: $(READY) ## Score both shipped models and a tuned Cox model on METABRIC
	$(RUN).benchmark dataset=metabric

test: $(READY) ## Run the tests
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist loadfile

lint: $(READY) ## Run ruff on all code and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lock: $(READY) ## Pin the versions now in .venv
	$(BIN)/uv pip freeze --quiet --python $(BIN)/python --exclude-editable | sed 's/+cpu$$//' > requirements.lock

tables: $(READY) ## Rebuild every table and figure from results/
	$(RUN).tables

weights: $(READY) ## Pretrain the compact model as shipped, in two stages
	$(RUN).pretrain -m stage=1,2 $(COMPACT) prior=blend budget=$(BUDGET) export=$(TRAINED)/compact.pt

reproduce: weights ## Run the whole study, from pretraining to tables; resumes. BUDGET=smoke|cpu|paper
	$(RUN).pretrain -m stage=1,2 $(TRANSFORMER) budget=$(BUDGET) export=$(TRAINED)/transformer.pt
	$(SCORE) baseline=$(BASELINES)
	$(SCORE) baseline=none 'models=[]' checkpoint=$(TRAINED)/compact.pt,$(TRAINED)/transformer.pt
	$(ABLATE) $(TRANSFORMER) prior=continuous,discrete,mixed
	$(ABLATE) $(TRANSFORMER) prior=mixed seed=1
	$(ABLATE) $(TRANSFORMER) head.bins=10,50,100
	$(ABLATE) $(TRANSFORMER) head=deephit,deepsurv,deepeh
	$(ABLATE) model=tabicl_small,compact calibration=none,cipot
	$(ABLATE) $(COMPACT) prior=continuous,discrete,mixed,clinical
	$(ABLATE) $(COMPACT) prior=clinical stage.recipe.steps=0
	$(RUN).tables

speed: $(READY) ## Time SIC beside its peers
	$(RUN).speed

truth: $(READY) ## Check bands, competing risks and delayed entry against a known truth
	$(RUN).truth

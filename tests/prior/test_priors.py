"""The contract of every prior in `conf/prior/`."""

import random
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

import conf
from experiments.pretraining import build_prior
from sic import make_outcome
from sic.metrics import harrell_concordance

PRIORS = sorted(path.stem for path in (Path(conf.__file__).parent / "prior").glob("*.yaml"))


@pytest.fixture(params=PRIORS)
def prior(request, pretrain_config):
    return build_prior(pretrain_config(f"prior={request.param}"))


def test_tables_have_the_asked_shape_and_varied_censoring(prior):
    tables = list(islice(prior.tables(np.random.default_rng(0), 120, 5), 64))
    assert {table.x.shape for table in tables} == {(120, 5)}
    rates = [table.event.mean() for table in tables]
    assert min(rates) < 0.25
    assert max(rates) > 0.7


def test_columns_carry_signal_and_none_fixes_the_outcome(prior):
    best = []
    for table in islice(prior.tables(np.random.default_rng(1), 400, 3), 32):
        y = make_outcome(table.time, table.event)
        best.append(max(abs(harrell_concordance(np.nan_to_num(column), y) - 0.5) for column in table.x.T))
    assert np.median(best) > 0.06
    assert max(best) < 0.499


def test_a_seed_fixes_the_table_and_global_generators_are_left_alone(prior):
    python_state, torch_state = random.getstate(), torch.get_rng_state()
    first, again, other = (prior.sample(np.random.default_rng(seed), 50, 4) for seed in (2, 2, 3))
    np.testing.assert_array_equal(first.x, again.x)
    np.testing.assert_array_equal(first.time, again.time)
    assert not np.array_equal(first.time, other.time)
    assert random.getstate() == python_state
    assert torch.equal(torch.get_rng_state(), torch_state)


def test_causal_models_give_dependent_features_and_no_leaked_target(pretrain_config):
    source = build_prior(pretrain_config("budget=paper", "budget.scm.largest_mean_width=20")).covariates
    source.causal_share, source.tree_share, source.category_share = 1, 0, 0
    dependence = []
    for draw in islice(source.draws(np.random.default_rng(0), 200, 6), 40):
        np.testing.assert_allclose([draw.targets.mean(0), draw.targets.std(0) - 1], 0, atol=0.01)
        assert np.abs(draw.x.T @ draw.targets / 200).max() < 0.999
        dependence.append(np.abs(np.triu(draw.x.T @ draw.x / 200, 1)).max())
    assert np.median(dependence) > 0.4


def test_the_clinical_prior_has_the_flaws_of_real_tables(pretrain_config):
    tables = list(
        islice(build_prior(pretrain_config("prior=clinical")).tables(np.random.default_rng(0), 300, 12), 150)
    )
    assert any(np.isnan(table.x).any() for table in tables)
    assert any((table.x == 9999).any() for table in tables)
    assert any(np.nanmax(table.x[:, table.categorical], initial=0) > 30 for table in tables)
    assert any(len(np.unique(table.time)) < 20 for table in tables)

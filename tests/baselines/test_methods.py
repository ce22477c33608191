"""What is particular to each baseline."""

import math

import numpy as np
import pandas as pd
import pytest
import torch
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from baselines import Unavailable, consurv, stacking
from baselines.coxph import CoxPH
from baselines.deephit import DeepHit
from baselines.deepsurv import DeepSurv
from baselines.rsf import SurvivalForest
from baselines.xgb import BoostedCox
from sic import make_outcome
from sic.data import check_outcome


def cohort(n_rows, censoring_limit=4):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, 3))
    latent, censored = rng.exponential(np.exp(-x[:, 0])), rng.uniform(0, censoring_limit, n_rows)
    return x, make_outcome(np.minimum(latent, censored), latent < censored)


def error_at_1(model, x):
    return np.abs(model.predict_curves(x).at(1) - np.exp(-np.exp(x[:, :1]))).mean()


def test_gathering_times_barely_moves_lifelines_coefficients():
    x, y = cohort(400)
    table = pd.DataFrame(x).assign(time=y["time"], event=y["event"])
    exact = CoxPHFitter(penalizer=0.02, l1_ratio=0.5).fit(table, "time", "event").params_
    assert_allclose(CoxPH(0.02, 0.5).fit(x, y).coef_, exact, atol=0.01)


def test_deepsurv_learns_through_batches_without_events():
    x, y = cohort(1000, censoring_limit=0.1)
    model = DeepSurv(batch_size=8, max_steps=400, random_state=0).fit(x, y)
    assert np.corrcoef(np.log(model.predict_curves(x).rates[:, 0]), x[:, 0])[0, 1] > 0.5


def test_a_diverging_network_fails_its_trial():
    with pytest.raises(FloatingPointError, match="diverged"):
        DeepSurv(optimizer="sgd", lr=1e30, random_state=0).fit(*cohort(100))


def test_xgboost_tells_an_event_at_zero_from_a_censoring():
    x, y = cohort(300)
    x[:60, 0], x[:, 1], y["time"][:60] = 0, np.arange(300) < 60, 0
    risks = []
    for event in (True, False):
        y["event"][:60] = event
        risks.append(1 - BoostedCox().fit(x, y).predict_curves(x[:60]).at(0.5).mean())
    assert risks[0] > risks[1] + 0.3


def test_running_out_of_trees_does_not_flatten_xgboost():
    x, y = cohort(2000)
    assert error_at_1(BoostedCox(eta=0.01, max_trees=20).fit(x, y), x) < 0.07


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value", "ignore:divide by zero")
def test_diverged_boosting_gives_an_error_and_no_curves():
    x, y = cohort(300)
    with pytest.raises(FloatingPointError):
        BoostedCox(eta=1e4, max_depth=20, subsample=0.1).fit(x, y).predict_curves(x)


def test_the_forest_is_accurate_and_its_size_is_bounded():
    x, y = cohort(6000)
    model = SurvivalForest(20, max_depth=20, random_state=0).fit(x, y)
    assert model.forest_.estimators_[0].tree_.value.nbytes < 1e6
    assert error_at_1(SurvivalForest(20, random_state=0).fit(x, y), x) < 0.05


@pytest.mark.parametrize("percentile", [0, 10, 50])
def test_consurv_losses_equal_their_definitions(percentile):
    rng = np.random.default_rng(0)
    bins, event, views = rng.integers(0, 9, 12), rng.random(12) < 0.5, rng.normal(size=(24, 3))
    gaps = [later - earlier for earlier in bins[event] for later in bins[~event] if later >= earlier]
    threshold = np.percentile(gaps, percentile, method="inverted_cdf")
    assert consurv.gap_threshold(bins, event, percentile) == threshold

    def weight(i, j):
        first, second = sorted((i % 12, j % 12), key=lambda row: bins[row])
        gap = bins[second] - bins[first]
        return (1 - math.exp(-gap / 2)) * (event[first] and (event[second] or gap > threshold))

    unit, losses = views / np.linalg.norm(views, axis=1, keepdims=True), []
    for i, similarity in enumerate(np.exp(unit @ unit.T / 0.01)):
        own, others = similarity[(i + 12) % 24], [j for j in range(24) if j % 12 != i % 12]
        weights = np.array([weight(i, j) for j in others])
        losses.append(np.log1p(weights / (weights.mean() or 1) @ similarity[others] / own))
    outcomes = torch.tensor(bins), torch.tensor(event)
    weights = consurv.pair_weights(*outcomes, 2, int(threshold))
    assert consurv.contrastive_loss(torch.tensor(views).float(), weights, 0.01).item() == pytest.approx(
        np.mean(losses), rel=1e-5
    )
    likelihood = 0.8**bins * np.where(event, 0.2, 0.8)
    logits = torch.full((12, 9), 0.2).logit()
    assert consurv.likelihood_loss(logits, *outcomes).item() == pytest.approx(-np.log(likelihood).mean())


def test_the_full_stack_has_a_row_per_patient_and_event_time_at_risk():
    outcome = check_outcome(make_outcome([0.5, 1, 2, 2, 3], [0, 1, 1, 0, 1]))
    *table, odds_factor = stacking.stack(outcome, np.array([1, 2, 3]), 100, np.random.default_rng(0))
    expected = [(1, 0, 1), (2, 0, 0), (2, 1, 1), (3, 0, 0), (3, 1, 0), (4, 0, 0), (4, 1, 0), (4, 2, 1)]
    assert sorted(zip(*table)) == expected
    assert odds_factor == 1


def test_a_sampled_stack_gives_true_curves_with_a_good_classifier(monkeypatch):
    monkeypatch.setattr(
        stacking, "TabICLClassifier", lambda **_: LogisticRegression(solver="newton-cholesky")
    )
    x, y = cohort(2000, censoring_limit=1.5)
    assert error_at_1(stacking.SurvivalStacking("unused", max_rows=1500, random_state=0).fit(x, y), x) < 0.05


@pytest.mark.parametrize(("download", "reason"), [(False, "is not cached"), (True, "could not be fetched")])
def test_stacking_without_weights_is_unavailable(monkeypatch, download, reason):
    def no_weights(repository, name):
        assert download
        raise FileNotFoundError

    monkeypatch.setattr(stacking, "try_to_load_from_cache", lambda *names: None)
    monkeypatch.setattr(stacking, "hf_hub_download", no_weights)
    with pytest.raises(Unavailable, match=reason):
        stacking.SurvivalStacking(download=download).fit(*cohort(20))


def test_a_lasso_that_removes_every_column_leaves_no_ranking():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = make_outcome(rng.exponential(np.exp(-0.5 * X[:, 0])), np.ones(300))
    assert not CoxPH(penalizer=1.0, l1_ratio=1.0).fit(X, y).coef_.any()
    assert CoxPH(penalizer=0.1, l1_ratio=1.0).fit(X, y).coef_[0] > 0.2


def test_deephit_stays_level_where_the_events_end_and_the_censoring_goes_on():
    rng = np.random.default_rng(0)
    relapse = np.where(rng.random(2000) < 0.15, rng.exponential(1, 2000), np.inf)
    end, X = rng.uniform(0, 15, 2000), rng.normal(size=(2000, 2))
    y = make_outcome(np.minimum(relapse, end), relapse < end)
    curves = DeepHit(num_durations=10, random_state=0).fit(X, y).predict_curves(X)
    assert curves.at([12]).mean() == pytest.approx(0.85, abs=0.08)

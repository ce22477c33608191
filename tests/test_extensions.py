"""Competing risks, delayed entry, bands and explanations, against a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sic
from experiments import simulations, truth
from experiments.truth import TIMES
from sic import CompetingRisksInContext, SurvivalInContext, make_outcome


@pytest.mark.parametrize(("effects", "ratio"), [("linear", 1.01), ("nonlinear", 0.98)])
def test_incidence_is_accurate_and_holds_its_own_against_cox(effects, ratio, monkeypatch):
    monkeypatch.setattr(truth, "find_spec", lambda name: None)
    ours, cox = truth.competing_scores(4000, effects, seed=0)
    assert ours["error"] < 0.03
    assert ours["brier_1"] + ours["brier_2"] < ratio * (cox["brier_1"] + cox["brier_2"])


def test_incidences_rise_and_sum_with_survival_to_one_even_with_a_rare_cause(tmp_path):
    cohort = simulations.competing(np.random.default_rng(1), 1000, "linear")
    cause = cohort.y["event"].copy()
    cause[np.flatnonzero(cause == 1)[:3]] = 7
    CompetingRisksInContext().fit(cohort.X, make_outcome(cohort.y["time"], cause)).save(tmp_path / "model")
    model, times = sic.load(tmp_path / "model"), np.linspace(0, 5, 40)
    incidence = model.predict_incidence(cohort.X).at(times)
    assert incidence.shape == (1000, 3, 40)
    assert model.causes_.tolist() == [1, 2, 7]
    assert np.diff(incidence).min() > -1e-12
    assert_allclose(incidence.sum(1) + model.predict_curves(cohort.X).at(times), 1)
    rare = model.predict_incidence(cohort.X).at([2.9])[:, 2]
    assert 0.001 < rare.mean() < 0.012
    assert rare.max() < 0.08
    with pytest.raises(ValueError, match="1, 2, 7"):
        model.predict(cohort.X, cause=3)


def test_one_cause_and_entry_at_zero_reproduce_the_plain_estimator():
    cohort = simulations.trial(np.random.default_rng(2), 400, "crossing")
    X, y = cohort.X, cohort.y
    plain, single = SurvivalInContext().fit(X, y), CompetingRisksInContext().fit(X, y)
    survival = plain.predict_curves(X).at(TIMES)
    assert_array_equal(
        SurvivalInContext().fit(X, y, entry=np.zeros(400)).predict_curves(X).at(TIMES), survival
    )
    assert_allclose(single.predict_incidence(X).at(TIMES)[:, 0], 1 - survival)
    assert_allclose(single.predict_interval(X, TIMES, cause=1)[0], 1 - plain.predict_interval(X, TIMES)[1])
    before_any_exit = np.full(400, y["time"].min() / 2)
    assert_allclose(
        SurvivalInContext().fit(X, y, before_any_exit).predict_curves(X).at(TIMES), survival, atol=1e-4
    )


def test_ignoring_delayed_entry_is_far_worse():
    errors = truth.entry_errors(4000, seed=0)
    assert errors["with_entry"] < 0.04
    assert errors["ignoring_entry"] > 3 * errors["with_entry"]


def test_a_death_in_a_thin_early_risk_set_does_not_collapse_the_curves():
    cohort = simulations.delayed_entry(np.random.default_rng(3), 2000)
    y, entry = make_outcome(cohort.y["time"] + 1, cohort.y["event"]), cohort.entry + 1
    y[0], entry[0] = (True, 0.5), 0.1  # the only patient observed so early
    survival = SurvivalInContext().fit(cohort.X, y, entry).predict_curves(cohort.X).at(TIMES + 1)
    assert np.abs(survival - cohort.truth(TIMES)).mean() < 0.05


@pytest.mark.parametrize("estimator", [SurvivalInContext, CompetingRisksInContext])
def test_entry_at_or_after_exit_is_refused(estimator):
    with pytest.raises(ValueError, match="not before the exit time in rows 1, 2 "):
        estimator().fit(np.eye(4), make_outcome([0, 2, 3, 4], [1, 1, 0, 1]), entry=[0, 2, 5, 1])


@pytest.mark.parametrize("hazards", ["proportional", "crossing"])
def test_bands_cover_the_truth_and_narrow_as_the_cohort_grows(hazards):
    small, large = truth.coverage(100, hazards, 50, seed=0), truth.coverage(1000, hazards, 25, seed=0)
    assert 0.85 < small["coverage"] < 0.96
    assert 0.85 < large["coverage"] < 0.96
    assert large["width"] < small["width"] / 2


def test_bands_hold_the_estimate_and_widen_for_unusual_patients():
    cohort = simulations.trial(np.random.default_rng(4), 500, "proportional")
    model, times = SurvivalInContext().fit(cohort.X, cohort.y), [0, 1e-6, 1, 50]
    patients = pd.concat([cohort.X.mean(), cohort.X.mean() + np.array([0, 0, 0, 0, 4, -4, 4, -4])], axis=1).T
    (low, high), survival = model.predict_interval(patients, times), model.predict_curves(patients).at(times)
    assert ((low <= survival) & (survival <= high)).all()
    assert_allclose(low[:, 0], 1)
    assert (low[:, 1] < 0.9999).all()  # no event yet is no proof of no risk
    assert (high - low)[1, 2] > 1.3 * (high - low)[0, 2]
    assert (model.predict_interval(patients, times, 0.5)[0][:, 2] > low[:, 2]).all()


def test_without_covariates_the_band_is_greenwoods():
    from lifelines import KaplanMeierFitter

    y = simulations.trial(np.random.default_rng(5), 500, "proportional").y
    band = SurvivalInContext().fit(np.ones((500, 1)), y).predict_interval(np.ones((1, 1)), TIMES)
    theirs = KaplanMeierFitter(alpha=0.1).fit(y["time"], y["event"]).confidence_interval_.asof(TIMES)
    assert_allclose(np.vstack(band).T, theirs, atol=0.015)


def test_incidence_bands_cover_the_truth():
    covered = []
    for seed in range(20):
        cohort = simulations.competing(np.random.default_rng(seed), 700, "linear")
        model = CompetingRisksInContext().fit(cohort.X[100:], cohort.y[100:])
        for position, cause in enumerate((1, 2)):
            low, high = model.predict_interval(cohort.X[:100], TIMES, cause=cause)
            true = cohort.truth(TIMES)[:100, position]
            covered.append(((low <= true) & (true <= high)).mean())
    assert 0.85 < np.mean(covered) < 0.97


def test_explanations_sum_to_the_prediction_and_recover_the_true_parts():
    rng = np.random.default_rng(6)
    X = pd.DataFrame(
        rng.normal(size=(6000, 4)), columns=["line", "left", "right", "noise"], index=range(5, 6005)
    )
    X["site"] = rng.choice(["a", "b", "c", None], 6000)
    product = 0.6 * X.left * X.right
    parts = {
        "line": 0.7 * X.line,
        "left": product / 2,
        "right": product / 2,
        "site": 0.8 * (X.site == "b") - 0.2,
    }
    time = rng.exponential(np.exp(-sum(parts.values())))
    model = SurvivalInContext().fit(X, make_outcome(time, time > 0))
    explained = model.explain(X)
    assert explained.index.equals(X.index)
    assert (explained - pd.DataFrame(parts).assign(noise=0)).abs().mean().max() < 0.09
    extreme = X.assign(left=X.left * 30, right=np.where(X.noise > 1, np.nan, X.right))
    for table in (X, extreme):
        assert_allclose(model.explain(table).sum(axis=1), model.predict(table), atol=1e-4)


def test_short_follow_up_on_an_age_scale_keeps_the_hazard():
    """Risk sets stay thin throughout, so steadying must not touch them."""
    rng, n = np.random.default_rng(7), 4000
    entry, wait = rng.uniform(40, 90, n), rng.exponential(4, n)
    X, y = rng.normal(size=(n, 2)), make_outcome(entry + wait.clip(max=0.5), wait <= 0.5)
    hazard = SurvivalInContext().fit(X, y, entry).predict_curves(X).cumulative_hazard([45, 85])
    assert np.diff(hazard).mean() / 40 == pytest.approx(0.25, rel=0.12)


@pytest.mark.parametrize("kind", [float, str])
def test_a_blank_that_the_model_never_saw_widens_the_band_to_the_columns_range(kind):
    rng = np.random.default_rng(8)
    high = rng.integers(2, size=2000)
    X, time = pd.DataFrame({"marker": high.astype(kind)}), rng.exponential(np.exp(-1.5 * high))
    model = SurvivalInContext().fit(X, make_outcome(time, time > 0))
    low, top = model.predict_interval(pd.DataFrame({"marker": [None]}), [0.3])
    assert low.item() < np.exp(-0.3 * np.exp(1.5)) < np.exp(-0.3) < top.item()

"""The report's own statistics, against peers and against simulations with known truth."""

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter, KaplanMeierFitter
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from sic import make_outcome
from sic.report.agreement import Agreement, AtHorizon, HorizonCheck, quantile_groups
from sic.report.intervals import Estimate, across_folds, deal_blocks, jackknife, wilson
from sic.report.sample import Sample
from sic.report.validation import Comparison, make_design
from sic.report.verdict import judge, judge_calibration


def test_fold_intervals_cover_a_paired_difference_where_naive_ones_do_not():
    # Least squares with and without a weak column: the expected difference in error is known exactly.
    rng, n, slope, covered, naive = np.random.default_rng(0), 100, 0.3, [], []
    truth = (1 + 1 / (0.8 * n - 2)) - (1 + slope**2)
    for _ in range(300):
        x = rng.normal(size=n)
        y = slope * x + rng.normal(size=n)
        tests = np.concatenate([rng.permutation(n).reshape(5, -1) for _ in range(5)])
        xs, ys = x[tests], y[tests]
        fitted = (x @ y - (xs * ys).sum(1)) / (x @ x - (xs**2).sum(1))
        gains = ((ys - fitted[:, None] * xs) ** 2 - ys**2).mean(1)
        estimate = across_folds(gains, 5, n, "")
        covered.append(estimate.low <= truth <= estimate.high)
        naive.append(abs(gains.mean() - truth) <= 2.06 * stats.sem(gains))
    assert 0.89 <= np.mean(covered) <= 0.99
    assert np.mean(naive) < 0.7


def test_folds_without_a_score_are_skipped_until_most_lack_one():
    assert across_folds(np.array([0.6, 0.8, 0.7, np.nan]), 4, 50, "why").value == pytest.approx(0.7)
    estimate = across_folds(np.array([0.6, 0.8, np.nan, np.nan, np.nan]), 5, 50, "why")
    assert not estimate.known and estimate.reason == "why"


def test_jackknife_of_a_mean_is_the_t_interval():
    x = np.random.default_rng(0).normal(size=20)
    estimate = jackknife(lambda rows: x[rows].mean(), np.arange(20), "")
    assert_allclose([estimate.low, estimate.high], stats.ttest_1samp(x, 0).confidence_interval())


def test_jackknife_blocks_keep_a_patients_rows_together():
    patients = np.repeat(np.arange(50), 3)
    blocks = deal_blocks(np.random.default_rng(0), 150, patients)
    assert pd.Series(blocks).groupby(patients).nunique().max() == 1
    assert len(set(blocks)) == 20


@pytest.mark.parametrize("events", [0, 7, 40])
def test_wilson_interval_matches_scipy(events):
    share = np.float64(events / 40)
    expected = stats.binomtest(events, 40).proportion_ci(method="wilson")
    assert_allclose(wilson(share, share * (1 - share) / 40, 40), expected, atol=1e-12)


def test_curve_and_band_match_kaplan_meier_with_greenwoods_variance(simulate):
    cohort, times = simulate(1500), np.array([1.0, 4.0, 8.0])
    peer = KaplanMeierFitter().fit(cohort.y["time"], cohort.y["event"])
    risk, low, high = Sample.of(cohort).incidence(1, times)
    limits = 1 - peer.confidence_interval_.asof(times).to_numpy()
    assert_allclose(risk, 1 - peer.predict(times))
    assert_allclose(np.c_[high, low], limits, atol=0.0015)


def test_incidence_and_band_match_aalen_johansen(simulate):
    cohort, times = simulate(300, competing=True), np.array([2.0, 6.0])
    peer = AalenJohansenFitter().fit(cohort.y["time"], cohort.y["event"], event_of_interest=2)
    risk, *band = Sample.of(cohort).incidence(2, times)
    assert_allclose(risk, peer.cumulative_density_.asof(times).to_numpy()[:, 0])
    assert_allclose(band, wilson(risk, peer.variance_.asof(times).to_numpy(), 0), atol=1e-6)


def test_curve_respects_delayed_entry():
    rng = np.random.default_rng(0)
    time, entry = rng.exponential(5, 20_000), rng.uniform(-1, 6, 20_000).clip(0)
    sample = Sample(make_outcome(time, np.ones(20_000)), entry)[time > entry]
    truth = 1 - np.exp(-4 / 5)
    assert sample.incidence(1, np.array([4.0]))[0] == pytest.approx(truth, abs=0.02)
    assert Sample(sample.y).incidence(1, np.array([4.0]))[0] < truth - 0.15


@pytest.mark.parametrize("competing", [False, True])
def test_observed_risk_is_the_product_limit_estimate_even_with_ties(simulate, competing):
    y = simulate(400, competing=competing).y
    sample = Sample(make_outcome(np.ceil(y["time"]), y["event"]))
    observed = AtHorizon(sample, 1, 5).agreement(np.zeros(400)).observed
    assert observed.value == pytest.approx(sample.incidence(1, np.array([5.0]))[0, 0])


@pytest.mark.parametrize("delayed", [False, True])
def test_true_risks_are_found_calibrated_and_stretched_ones_are_not(simulate, delayed):
    cohort = simulate(12_000, delayed=delayed)
    risk = 1 - np.exp(-cohort.extras.rate.to_numpy() * (6 - (cohort.entry if delayed else 0)))
    state, blocks = AtHorizon(Sample.of(cohort), 1, 6), np.arange(12_000) % 20
    assert state.agreement(risk).ratio.value == pytest.approx(1, abs=0.03)
    assert state.slope(risk, blocks).value == pytest.approx(1, abs=0.08)
    assert state.slope(expit(2 * logit(risk)), blocks).value == pytest.approx(0.5, abs=0.05)
    points = state.calibration_points(risk)
    assert len(points) == 10
    assert max(abs(point.predicted - point.observed.value) for point in points) < 0.05


def test_slope_and_observed_risk_intervals_cover_the_truth():
    rng, slopes, risks = np.random.default_rng(0), [], []
    for _ in range(120):
        rate = 0.1 * np.exp(rng.normal(size=300))
        time, end, risk = rng.exponential(1 / rate), rng.uniform(0, 12, 300), 1 - np.exp(-5 * rate)
        state = AtHorizon(Sample(make_outcome(np.minimum(time, end), time <= end)), 1, 5)
        slope, observed = state.slope(risk, np.arange(300) % 20), state.agreement(risk).observed
        slopes.append(slope.low <= 1 <= slope.high)
        risks.append(observed.low <= risk.mean() <= observed.high)
    assert min(np.mean(slopes), np.mean(risks)) >= 0.9


def test_slope_matches_weighted_logistic_regression(simulate):
    cohort = simulate(500)
    risk, state = expit(np.log(cohort.extras.rate.to_numpy())), AtHorizon(Sample.of(cohort), 1, 4)
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(logit(risk)[:, None], state.cases, state.weights)
    assert state.slope(risk, np.arange(500) % 20).value == pytest.approx(peer.coef_[0, 0], rel=1e-4)
    assert "hardly vary" in state.slope(np.full(500, 0.3), np.arange(500) % 20).reason


def test_a_group_whose_follow_up_ends_early_has_no_observed_risk():
    state = AtHorizon(Sample(make_outcome(np.arange(30), np.arange(30) < 15)), 1, 40)
    assert not state.agreement(np.full(30, 0.5)).observed.known


def test_net_benefit_by_hand():
    state = AtHorizon(Sample(make_outcome([1, 2, 9, 9, 9], [1, 1, 0, 0, 0])), 1, 5)
    benefit = state.net_benefit(np.array([0.9, 0.3, 0.5, 0.2, 0.1]), np.array([0, 0.2, 0.5]))
    assert_allclose(benefit, [2 / 5, (2 - 2 * 0.25) / 5, (1 - 1) / 5], atol=1e-12)


def test_quantile_groups_hold_every_row_and_keep_ties_together():
    assert [group.tolist() for group in quantile_groups(np.array([0, 0.5, 1, 1]), 10)] == [[0], [1], [2, 3]]


@pytest.mark.parametrize(("n_groups", "folds", "repeats"), [(3, 3, 1), (40, 5, 5)])
def test_groups_are_never_split_between_training_and_test(simulate, n_groups, folds, repeats):
    cohort, groups = simulate(200), np.arange(200) % n_groups
    design = make_design(cohort.X, Sample.of(cohort), groups, np.random.default_rng(0))
    assert (design.folds, design.repeats, design.units) == (folds, repeats, n_groups)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in design.splits)
    assert sorted(np.concatenate([test for _, test in design.splits[:folds]])) == list(range(200))


def around(value, margin):
    return Estimate(value, value - margin, value + margin)


@pytest.mark.parametrize(
    ("order", "error", "signal", "headline"),
    [
        (around(0.03, 0.01), around(0, 0.01), 0.2, "SIC predicts better than Cox here"),
        (around(0, 0.01), around(0.01, 0.005), 0.2, "Cox predicts better than SIC here"),
        (around(0.03, 0.04), around(-0.01, 0.02), 0.2, "Cox does as well here"),
        (around(0.002, 0.001), around(-0.0004, 0.0001), 0.2, "Cox does as well here"),
        (around(0.03, 0.01), around(0.01, 0.005), 0.2, "Neither SIC nor Cox is better on both counts"),
        (around(0, 0.01), around(0, 0.01), 0.01, "These columns are not shown to predict the outcome"),
        (Estimate(reason="why"), around(0, 0.01), 0.2, "The models cannot be compared here"),
    ],
)
def test_verdict_follows_the_paired_intervals(order, error, signal, headline):
    concordance, brier = around(0.5 + signal, 0.05), around(0.2, 0.02)
    verdict = judge(
        Comparison(concordance, concordance, around(0.5, 0), order, around(signal, 0.05)),
        Comparison(brier, brier, brier, error, around(-signal / 10, 0.005)),
    )
    assert verdict.headline == headline


@pytest.mark.parametrize(
    ("observed", "slope", "finding"),
    [
        (0.31, 0.9, "Any miscalibration is within chance."),
        (0.2, 0.6, "The risks were too high on average and too extreme at both ends."),
        (0.4, 1.5, "The risks were too low on average and too close to the average at both ends."),
    ],
)
def test_calibration_is_put_in_words(observed, slope, finding):
    check = HorizonCheck(5, [Agreement(0.3, around(observed, 0.05))], [around(slope, 0.2)], *[None] * 4)
    assert judge_calibration(check).endswith(finding)

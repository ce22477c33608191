"""The shipped model on simulations with a known answer. Averages over real tables hide these faults."""

import numpy as np
import pandas as pd
import pytest

from experiments import simulations
from sic import SurvivalInContext, make_outcome
from sic.metrics import harrell_concordance


def fitted(X, time, end=np.inf, **options):
    return SurvivalInContext(**options).fit(X, make_outcome(np.minimum(time, end), time <= end))


def survival(model, X, time):
    return model.predict_curves(X).at([time])[:, 0]


def with_noise(rng, n, **columns):
    return pd.DataFrame({**columns, "noise1": rng.normal(size=n), "noise2": rng.random(n)})


@pytest.mark.parametrize(("visits", "chances"), [((12, 60), (0.3, 0.45)), ((1, 2, 30), (0.1, 0.2, 0.6))])
def test_events_only_at_visits_with_continuous_censoring(visits, chances):
    rng, n = np.random.default_rng(0), 3000
    fails = rng.random((n, len(visits))) < chances
    time = np.where(fails.any(1), np.array(visits)[fails.argmax(1)], np.inf)
    X = with_noise(rng, n)
    model = fitted(X, time, rng.uniform(0, 1.6 * visits[-1], n))
    for visit, truth in zip(visits, np.cumprod(1 - np.array(chances))):
        assert survival(model, X, visit).mean() == pytest.approx(truth, abs=0.04)
    between = (visits[-2] + visits[-1]) / 2
    np.testing.assert_array_equal(survival(model, X, between), survival(model, X, visits[-2]))


def test_rows_rank_before_the_first_event():
    cohort = simulations.trial(np.random.default_rng(0), 500, "proportional")
    model = SurvivalInContext().fit(cohort.X, cohort.y)
    early = survival(model, cohort.X, cohort.y["time"].min() / 2)
    assert early.min() > 0.9999
    assert np.corrcoef(-early, np.exp(model.predict(cohort.X)))[0, 1] > 0.8


@pytest.mark.parametrize(("ratio", "rate", "n_times"), [(4, 0.6, 3), (8, 0.25, 2), (2.5, 0.3, 5)])
def test_heavy_ties_keep_high_risk_high(ratio, rate, n_times):
    rng, n = np.random.default_rng(1), 3000
    high = rng.random(n) < 0.4
    rates = rate * np.where(high, ratio, 1)
    X = with_noise(rng, n, high=high)
    model = fitted(X, np.ceil(rng.exponential(1 / rates)), n_times)
    for rows in (high, ~high):
        for time in (1, n_times):
            assert survival(model, X[rows], time).mean() == pytest.approx(
                np.exp(-rates[rows][0] * time), abs=0.04
            )


@pytest.mark.parametrize(("blank", "ratio"), [(0.2, 3), (0.08, 0.3)])
def test_a_blank_in_a_two_level_category_has_its_own_risk(blank, ratio):
    rng, n = np.random.default_rng(2), 4000
    state = rng.choice(3, n, p=[(1 - blank) / 2, (1 - blank) / 2, blank])
    rates = np.array([0.5, 0.7, 0.5 * ratio])
    X = with_noise(rng, n, smoker=np.array(["no", "yes", None])[state])
    model = fitted(X, rng.exponential(1 / rates[state]), 3)
    for each in range(3):
        assert survival(model, X[state == each], 1).mean() == pytest.approx(np.exp(-rates[each]), abs=0.04)


def aged_cohort(rng, slope, low, high):
    X = with_noise(rng, 4000, age=rng.uniform(low, high, 4000))

    def rate(age):
        return 0.25 * np.exp(slope * (age - (low + high) / 2))

    return X, rng.exponential(1 / rate(X.age)), lambda age: np.exp(-rate(age))


@pytest.mark.parametrize(
    ("slope", "low", "high", "age"), [(0.067, 40, 70, 80), (0.04, 20, 60, 75), (-0.08, 50, 80, 42)]
)
def test_risk_continues_outside_the_training_range(slope, low, high, age):
    X, time, truth = aged_cohort(np.random.default_rng(3), slope, low, high)
    model, outside = fitted(X, time, 4), X.assign(age=age)
    assert survival(model, outside, 1).mean() == pytest.approx(truth(age), abs=0.08)
    assert model.outside_range(outside).age.all()
    assert not model.outside_range(X).age.any()


@pytest.mark.parametrize(("typo", "count"), [(9999, 1), (700, 5), (-999, 20)])
def test_entry_errors_do_not_distort_a_column(typo, count):
    X, time, truth = aged_cohort(np.random.default_rng(4), 0.067, 40, 70)
    X.loc[: count - 1, "age"] = typo
    model = fitted(X, time, 4)
    for age, tolerance in ((42, 0.04), (55, 0.04), (69, 0.04), (80, 0.08), (95, 0.08)):
        assert survival(model, X.assign(age=age), 1).mean() == pytest.approx(truth(age), abs=tolerance)


def test_rescaled_copies_of_a_column_do_not_amplify_rounding():
    rng = np.random.default_rng(5)
    x = rng.normal(size=300)
    X, time = pd.DataFrame(np.outer(x, 3.0 ** np.arange(8))), rng.exponential(np.exp(-x))
    forward, backward = (survival(fitted(table, time), X, 1) for table in (X, X.iloc[:, ::-1]))
    np.testing.assert_allclose(forward, backward, atol=1e-3)
    assert np.abs(forward - np.exp(-np.exp(x))).mean() < 0.05


def test_constant_columns_leave_kaplan_meier():
    X = np.ones((15, 16))
    assert survival(fitted(X, np.arange(1.0, 16)), X, 7.5) == pytest.approx(8 / 15, abs=0.05)


@pytest.mark.parametrize(("strength", "least_concordance"), [(10, 0.94), (5, 0.9)])
def test_very_strong_effects_stay_calibrated(strength, least_concordance):
    rng, n = np.random.default_rng(6), 2000
    X = with_noise(rng, n, a=rng.normal(size=n), b=rng.normal(size=n))
    rates = np.exp(strength * (0.8 * X.a + 0.6 * X.b)).to_numpy()
    time = rng.exponential(1 / rates)
    model, times = fitted(X, time), np.quantile(time, np.linspace(0.1, 0.9, 9))
    errors = model.predict_curves(X).at(times) - np.exp(-np.outer(rates, times))
    assert harrell_concordance(model.predict(X), make_outcome(time, time > 0)) > least_concordance
    assert np.sqrt((errors**2).mean()) < 0.02
    assert np.abs(errors).max() < 0.25


def test_a_column_that_fixes_the_order_of_events_gives_finite_ordered_curves():
    time = np.random.default_rng(7).exponential(size=2000)
    model = fitted(time[:, None], time)
    at_median = survival(model, np.quantile(time, [[0.2], [0.8]]), np.median(time))
    assert at_median == pytest.approx([0, 1], abs=0.01)


def test_an_unshrunk_treatment_keeps_its_hazard_ratio():
    rng, ratios = np.random.default_rng(8), []
    for _ in range(60):
        X = pd.DataFrame(rng.normal(size=(200, 20))).assign(treated=np.arange(200) % 2)
        time = rng.exponential(1 / 0.7**X.treated)
        models = (fitted(X, time, 3, unshrunk=names) for names in ([], ["treated"]))
        ratios.append(
            [(m.predict(X.assign(treated=1)) - m.predict(X.assign(treated=0))).mean() for m in models]
        )
    shrunk, unshrunk = np.exp(np.mean(ratios, 0))
    assert unshrunk == pytest.approx(0.7, abs=0.04)
    assert shrunk > 0.77


@pytest.mark.parametrize("log_ratio", [0, 2])
def test_a_small_far_off_group_gets_its_own_risk_and_spares_the_rest(log_ratio):
    """A placeholder code with an average risk, or a real subgroup."""
    rng, n = np.random.default_rng(9), 4000
    far, level = np.arange(n) < 70, rng.uniform(3, 9, n)
    rates = 0.2 * np.exp(np.where(far, log_ratio, 0.3 * (level - 6)))
    X = with_noise(rng, n, level=np.where(far, rng.normal(99, 3, n), level))
    predicted = survival(fitted(X, rng.exponential(1 / rates), 5), X, 1)
    assert predicted[far].mean() == pytest.approx(np.exp(-rates[0]), abs=0.08)
    top = ~far & (level > 8.7)
    assert predicted[top].mean() == pytest.approx(np.exp(-rates[top]).mean(), abs=0.04)

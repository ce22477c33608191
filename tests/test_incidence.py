import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv.nonparametric import cumulative_incidence_competing_risks

from sic import IncidenceCurves, make_outcome
from sic.curves import GridCurves, HazardCurves
from sic.data import check_outcome
from sic.incidence import aalen_johansen
from sic.nonparametric import kaplan_meier

TIMES = np.linspace(0, 12, 241)  # follow-up ends at 4


def random_cause(rng, kind, n_times):
    times = np.r_[0, np.sort(rng.uniform(0, 4, n_times)), 4]
    if kind == "linear":
        return GridCurves(times, (rng.random((20, len(times))) ** (1 / n_times)).cumprod(1), "linear")
    baseline = rng.exponential(1 / n_times, len(times)).cumsum()
    return HazardCurves(times, baseline, rng.lognormal(0, 3, (20, 2)), [0, 0.3, np.inf])


@pytest.mark.parametrize("kind", ["step", "linear"])
@pytest.mark.parametrize("n_times", [5, 2000])
def test_incidences_never_fall_and_sum_with_survival_to_one(kind, n_times):
    rng = np.random.default_rng(0)
    curves = IncidenceCurves([random_cause(rng, kind, n_times) for _ in range(3)], [1, 2, 5])
    for each in (curves, curves.conditional(rng.uniform(0, 1, 20))):
        incidence = each.at(TIMES)
        assert incidence.shape == (20, 3, len(TIMES))
        assert incidence.min() >= 0
        assert np.diff(incidence).min() > -1e-15
        assert_allclose(incidence.sum(axis=1) + each.survival.at(TIMES), 1, rtol=1e-12)
        assert_allclose(each[[7, 2]].at(TIMES[[50, 3]]), incidence[[7, 2]][..., [50, 3]], atol=1e-14)


def test_a_single_cause_is_one_minus_its_curve():
    curves = random_cause(np.random.default_rng(0), "step", 2000)
    assert np.array_equal(IncidenceCurves([curves], [1]).at(TIMES)[:, 0], 1 - curves.at(TIMES))


def test_constant_hazards_give_the_closed_form_past_follow_up_and_from_entry():
    grid = np.linspace(0, 4, 4001)
    curves = IncidenceCurves([HazardCurves(grid, grid, [rate]) for rate in (0.1, 0.3)], [1, 2])
    for entry, each in ((0, curves), (2, curves.conditional(2))):
        expected = np.outer([0.25, 0.75], -np.expm1(-0.4 * (TIMES - entry).clip(0)))
        assert_allclose(each.at(TIMES)[0], expected, atol=1e-3)


@pytest.mark.parametrize("decimals", [1, 8])
def test_aalen_johansen_equals_scikit_survival(decimals):
    rng = np.random.default_rng(0)
    time, cause = rng.exponential(1, 3000).round(decimals), rng.integers(0, 3, 3000)
    times, expected = cumulative_incidence_competing_risks(cause, time)
    curves = aalen_johansen(check_outcome(make_outcome(time, cause), competing=True))
    assert_allclose(curves.at(times)[0], expected[1:], atol=1e-12)
    assert_allclose(IncidenceCurves(curves.cause_curves, [1, 2]).at(times)[0], expected[1:], atol=0.003)


def test_aalen_johansen_respects_entry():
    rng = np.random.default_rng(0)
    time, entry = rng.exponential(1, 20_000), rng.uniform(-0.2, 2, 20_000).clip(0)
    y = make_outcome(time, 1 + (rng.random(20_000) < 0.7))
    outcome = check_outcome(y[time > entry], entry[time > entry], competing=True)
    curves = aalen_johansen(outcome)
    assert_allclose(curves.at(1)[0, :, 0], np.array([0.3, 0.7]) * (1 - np.exp(-1)), atol=0.015)
    assert_allclose(curves.survival.at([0.5, 2]), kaplan_meier(outcome).at([0.5, 2]))


def test_mismatched_causes_are_refused():
    with pytest.raises(ValueError, match="for each cause"):
        IncidenceCurves([HazardCurves([1], [1], [1]), HazardCurves([1], [1], [1, 2])], [1, 2])

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose

from sic.curves import GridCurves, HazardCurves
from sic.data import Outcome
from sic.nonparametric import kaplan_meier

GRID, RATES = np.linspace(0.001, 10, 10_000), np.array([0.05, 0.5, 2.0])


@pytest.fixture(params=["factored", "step", "linear"])
def exponential(request):
    if request.param == "factored":
        return HazardCurves(GRID, GRID, RATES.repeat(2), [0, 3, 10])
    return GridCurves(GRID, np.exp(-np.outer(RATES, GRID)), request.param)


def test_summaries_equal_the_exponentials(exponential):
    assert_allclose(exponential.median(), [np.inf, *np.log(2) / RATES[1:]], atol=2e-3)
    for horizon in (4, 30):
        assert_allclose(exponential.restricted_mean(horizon), -np.expm1(-horizon * RATES) / RATES, atol=2e-3)
    survived = np.array([1, 2, 3])
    expected = np.exp(-RATES[:, None] * ([0.5, 5] - survived[:, None]).clip(0))
    assert_allclose(exponential.conditional(survived).at([0.5, 5]), expected, atol=2e-3)


def test_past_follow_up_the_average_hazard_continues(exponential):
    assert_allclose(exponential.cumulative_hazard([100])[:, 0], 100 * RATES, rtol=1e-6)


def test_frame_and_plot_show_the_curves(exponential):
    assert_allclose(exponential.to_frame([1, 2])[2.0], np.exp(-2 * RATES), atol=2e-3)
    line = exponential[1].plot().lines[-1]
    assert_allclose(line.get_ydata(), np.exp(-0.5 * line.get_xdata()), atol=2e-3)


def test_kaplan_meier_equals_lifelines():
    rng = np.random.default_rng(0)
    time, event = rng.integers(1, 30, 400) * 1.0, rng.integers(2, size=400)
    entry, times = (time - rng.integers(1, 40, 400) + 0.5).clip(0), np.arange(29.0)
    for start in (None, entry):
        theirs = KaplanMeierFitter().fit(time, event, entry=start).survival_function_at_times(times)
        assert_allclose(kaplan_meier(Outcome(time, event, start)).at(times)[0], theirs)

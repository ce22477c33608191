"""Sampled times follow their stated survival functions, with SciPy as the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sic.prior.continuous import REGIMES, event_times
from sic.prior.discrete import MonotoneNetwork, invert, positive_weights
from sic.prior.hazards import FAMILIES

ANCHOR_TIME, ANCHOR_SURVIVAL = 37.0, 0.3


def oracle(family, shape):
    """SciPy's member of the family that passes through the anchor."""
    if family == "gompertz":
        return stats.gompertz(-np.log(ANCHOR_SURVIVAL) / np.expm1(shape), scale=ANCHOR_TIME / shape)
    name = {"weibull": "weibull_min", "lognormal": "lognorm", "loglogistic": "fisk"}.get(
        family, "fatiguelife"
    )
    distribution = getattr(stats, name)
    return distribution(shape, scale=ANCHOR_TIME / distribution(shape).isf(ANCHOR_SURVIVAL))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", [0.6, 2.5])
@pytest.mark.parametrize("regime", REGIMES)
def test_times_follow_the_extended_hazard_model(family, shape, regime):
    rng, truth = np.random.default_rng(0), oracle(family, shape)
    assert truth.sf(ANCHOR_TIME) == pytest.approx(ANCHOR_SURVIVAL)
    eta, draws = 0.5 * rng.normal(size=(2000, 2)) @ REGIMES[regime], rng.exponential(size=2000)
    times = event_times(FAMILIES[family](shape, ANCHOR_TIME, ANCHOR_SURVIVAL), eta, draws)
    log_survival = np.exp(eta[:, 1] - eta[:, 0]) * truth.logsf(times * np.exp(eta[:, 0]))
    assert_allclose(-log_survival, draws, rtol=1e-5)
    assert stats.kstest(np.exp(log_survival), "uniform").pvalue > 0.01


def test_regimes_are_the_special_cases():
    targets = np.array([[2.0, 3.0]])
    eta = {name: (targets @ matrix)[0].tolist() for name, matrix in REGIMES.items()}
    assert eta["proportional_hazards"] == [0, 3]
    assert eta["accelerated_failure_time"] == [2, 2]
    assert eta["accelerated_hazards"] == [2, 0]


@pytest.mark.parametrize("family", FAMILIES)
def test_extreme_targets_give_finite_positive_times(family):
    eta = np.array([[9.0, -9], [-9, 9]]).repeat(2, 0)
    times = event_times(FAMILIES[family](0.4, 1e4, 0.9), eta, np.array([1e-12, 40] * 2))
    assert (np.isfinite(times) & (times > 0)).all()


def test_weights_have_the_papers_second_moment():
    weights = positive_weights(np.random.default_rng(0), 50, 4000, gain=3, concentration=0.7)
    assert weights.min() >= 0
    assert (weights**2).mean() == pytest.approx(9 / 50, rel=0.03)


@pytest.mark.parametrize("eta", [-1.5, 0, 2])
def test_discrete_times_follow_their_curve(eta):
    rng, grid = np.random.default_rng(1), np.linspace(0, 1, 9)
    weights = [positive_weights(rng, *fans, 2, 1) for fans in ((2, 8), (8, 1))]
    (curve,) = MonotoneNetwork(weights, 0.5, 0.2).survival(np.array([eta], float), grid)
    assert (curve[0], curve[-1]) == (1, 0)
    assert (np.diff(curve) < 0).all()

    def cdf(times):
        constant_hazard = np.exp(np.interp(times, grid[:-1], np.log(curve[:-1])))
        return 1 - np.where(times <= grid[-2], constant_hazard, np.interp(times, grid, curve))

    times = invert(np.tile(curve, (20000, 1)), grid, 1 - rng.random(20000))
    assert stats.kstest(times, cdf).pvalue > 0.01


def test_a_saturated_network_is_reported():
    weights = [np.full((2, 2), 1e3), np.full((2, 1), 1e3)]
    assert MonotoneNetwork(weights, 0.5, 1).survival(np.array([5.0]), np.linspace(0, 1, 5)) is None

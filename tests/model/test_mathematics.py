"""Losses, baselines and derivatives against independent formulas."""

import numpy as np
import pytest
import torch
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from sksurv.linear_model.coxph import BreslowEstimator

from experiments import simulations
from sic import SurvivalInContext, make_outcome
from sic.data import Outcome, check_outcome
from sic.model.backbones.compact.likelihood import Design, Likelihood, Point
from sic.model.backbones.compact.posterior import Posterior
from sic.model.backbones.compact.terms import Kind, Note, Terms
from sic.model.clock import Clock
from sic.model.heads.deepeh import DeepEHHead, smoothed_hazard
from sic.model.heads.deephit import likelihood_loss, ranking_loss
from sic.model.heads.deepsurv import partial_likelihood_loss
from sic.model.risk_sets import RiskSets
from sic.model.task import Context
from sic.model.tensors import tensor


def test_deephit_losses_equal_the_papers_sums():
    rng = np.random.default_rng(0)
    mass, index, event = rng.dirichlet(np.ones(6), 30), rng.integers(5, size=30), rng.random(30) < 0.6
    cdf, rows = mass.cumsum(1), range(30)
    likelihood = -np.mean([np.log(mass[i, index[i]] if event[i] else 1 - cdf[i, index[i]]) for i in rows])
    pairs = [(i, j) for i in rows for j in rows if event[i] and index[j] + (not event[j]) > index[i]]
    ranking = np.mean([np.exp(-(cdf[i, index[i]] - cdf[j, index[i]]) / 0.3) for i, j in pairs])
    arguments = tensor(mass).log(), torch.as_tensor(index), torch.as_tensor(event)
    assert likelihood_loss(*arguments).item() == pytest.approx(likelihood, rel=1e-5)
    assert ranking_loss(*arguments, 0.3).item() == pytest.approx(ranking, rel=1e-5)


def test_partial_likelihood_follows_breslows_rule_for_ties():
    rng = np.random.default_rng(1)
    score, time, event = rng.normal(size=40), rng.integers(6, size=40), rng.integers(2, size=40)
    terms = [np.log(np.exp(score[time >= time[i]]).sum()) - score[i] for i in np.flatnonzero(event)]
    assert partial_likelihood_loss(tensor(score), Outcome(time, event)).item() == pytest.approx(
        np.mean(terms)
    )


def test_the_kernel_hazard_of_exponential_times_is_the_time_itself():
    log_time, at = tensor(np.log(np.random.default_rng(2).exponential(size=20000))), tensor([-2, -1, 0, 0.5])
    assert_allclose(smoothed_hazard(at, log_time, 0 * log_time, torch.ones(20000)), at.exp(), rtol=0.08)


def test_deepeh_prefers_the_true_scores_and_gives_their_curves():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.7, (2000, 2))  # the log speed and the log risk

    def cumulative_hazard(time):
        return np.exp(scores[:, 1] - scores[:, 0]) * np.log1p((time * np.exp(scores[:, 0])) ** 2)

    spent = rng.exponential(size=2000) * np.exp(scores[:, 0] - scores[:, 1])
    time = np.sqrt(np.expm1(spent)) / np.exp(scores[:, 0])
    outcome, head = Outcome(time.clip(max=4), (time < 4) * 1), DeepEHHead(2)
    head.scores = torch.nn.Identity()
    truth = tensor(scores * [1 / np.log(outcome.time).std(), 1])  # the head's clock is standardised
    truth[:, 1] += truth[:, 0] - tensor(scores[:, 0])
    summary = head.summarise(Context(scores, np.zeros(2, bool), outcome), truth)
    for wrong in (0 * truth, 2 * truth, truth.flip(1), truth * tensor([1, 0]), truth * tensor([1, 2])):
        assert head.loss(truth, outcome, summary) < head.loss(wrong, outcome, summary)
    shifted = head.loss(truth + tensor([0.5, -1]), outcome, summary)  # the baseline absorbs constants
    assert shifted.item() == pytest.approx(head.loss(truth, outcome, summary).item(), abs=1e-4)
    error = head.curves(truth, summary).at([1])[:, 0] - np.exp(-cumulative_hazard(1))
    assert np.abs(error).mean() < 0.03


def test_the_baseline_equals_breslows_without_ties():
    cohort = simulations.trial(np.random.default_rng(3), 300, "proportional")
    outcome, score = check_outcome(cohort.y), cohort.X.age.to_numpy()
    clock = Clock(outcome)
    risk_sets = RiskSets(clock, outcome)
    jumps, _ = risk_sets.baseline(risk_sets.rates(tensor([score, 0 * score, 0 * score])))
    theirs = BreslowEstimator().fit(score, outcome.event, outcome.time).cum_baseline_hazard_(clock.times)
    assert_allclose(jumps.cumsum(0), theirs, rtol=1e-5)


def linear_likelihood(cohort, trends=()):
    x, outcome = tensor(cohort.X - cohort.X.mean()), check_outcome(cohort.y, cohort.entry)
    terms = Terms.constant([Kind.MAIN] * 8, np.zeros((8, 2), int), np.zeros((8, len(Note)))).with_trends(
        *trends
    )
    return Likelihood(Design(len(x), lambda rows: x[rows], None), terms, RiskSets(Clock(outcome), outcome))


@pytest.mark.parametrize("delayed", [False, True])
def test_under_a_flat_prior_the_posterior_is_coxs_estimate(delayed):
    rng = np.random.default_rng(4)
    cohort = simulations.delayed_entry(rng, 500) if delayed else simulations.trial(rng, 500, "proportional")
    posterior = Posterior(linear_likelihood(cohort), torch.zeros(8).double(), torch.full((8,), 5.0).double())
    posterior.settle(posterior.log_sd, 40)
    posterior = Posterior(posterior.likelihood, posterior.mean, posterior.log_sd)
    table = cohort.X.assign(
        time=cohort.y["time"], event=cohort.y["event"], entry=cohort.entry if delayed else 0
    )
    cox = CoxPHFitter().fit(table, "time", "event", entry_col="entry")
    assert_allclose(posterior.mean, cox.params_, atol=1e-3)
    assert_allclose(posterior.covariance.diagonal().sqrt(), cox.standard_errors_, rtol=0.03)


def test_the_information_is_the_slope_of_the_gradient():
    cohort = simulations.trial(np.random.default_rng(5), 3000, "crossing")
    likelihood = linear_likelihood(cohort, [(Kind.DRIFT, np.array([0, 2])), (Kind.EARLY, np.array([2]))])

    def point(beta):
        return Point.at(likelihood.scores(beta), likelihood.risk_sets)

    beta, nudges = torch.linspace(0.3, -0.1, 11).double(), 0.01 * torch.eye(11)
    slopes = [
        likelihood.gradient(point(beta - nudge)) - likelihood.gradient(point(beta + nudge))
        for nudge in nudges
    ]
    information = likelihood.information(point(beta))[0]
    assert_allclose(torch.stack(slopes) / 0.02, information, atol=0.02 * information.max())


def test_every_row_of_a_large_cohort_counts():
    """Thirty rows in 60,000 are all that can tell of a rare level."""
    rng = np.random.default_rng(6)
    X = simulations.trial(rng, 60_000, "proportional").X[["age"]].assign(site="common")
    X.loc[::2000, "site"] = "rare"
    time = rng.exponential(np.where(X.site == "rare", 0.1, 1))
    model = SurvivalInContext().fit(X, make_outcome(time, time > 0))
    assert_allclose(model.predict_curves(X[:2]).at([0.15])[:, 0], np.exp([-1.5, -0.15]), atol=0.1)
    assert model.predict(X[1:2]) == pytest.approx(0, abs=0.05)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxPHSurvivalAnalysis

from sic import make_outcome
from sic.one_hot import OneHot
from sic.reference import CauseSpecific, KaplanMeier, RidgeCox


def cohort(n_rows, n_columns=3):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_columns))
    latent, censored = rng.exponential(np.exp(-x[:, 0])), rng.uniform(0, 4, n_rows)
    return x, make_outcome(np.minimum(latent, censored), latent < censored)


def test_the_encoding_is_frozen_at_fit():
    train = pd.DataFrame(
        {"age": [1, 2, 9, None], "site": list("ABCA"), "sex": list("FMMM"), "k": 0, "empty": np.nan}
    )
    encoder = OneHot()
    x = encoder.fit_transform(train)
    assert x.shape == (4, 6)  # age, three sites, sex, and age's gaps
    assert_allclose([x.mean(0), x.std(0) - 1], 0, atol=1e-12)
    assert x[3, 0] == x[1, 0]  # the median
    assert_allclose(encoder.transform(train.iloc[[1], ::-1]), x[[1]])
    with pytest.warns(UserWarning, match="'Z'"):
        assert_allclose(encoder.transform(train.assign(site="Z", sex="Z"))[:, 1:5], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "tolerance"), [(80, 3, 0.002), (40, 60, 0.002), (2000, 3, 0.01)]
)
def test_ridge_cox_equals_scikit_survival(n_rows, n_columns, tolerance):
    x, y = cohort(n_rows, n_columns)
    x = OneHot().fit_transform(x)
    peer, model = CoxPHSurvivalAnalysis(alpha=10).fit(x, y), RidgeCox().fit(x, y)
    assert_allclose(model.coef_, peer.coef_, atol=tolerance)
    expected = peer.predict_survival_function(x[:9], return_array=True)
    assert_allclose(model.predict_curves(x[:9]).at(peer.unique_times_), expected, atol=tolerance)


def test_ridge_cox_recovers_the_truth_under_delayed_entry():
    x, y = cohort(8000)
    entry = np.random.default_rng(1).uniform(-0.1, 1.5, 8000).clip(0)
    seen, truth = y["time"] > entry, np.exp(-np.exp(x[:, :1]))
    right, naive = RidgeCox().fit(x[seen], y[seen], entry[seen]), RidgeCox().fit(x[seen], y[seen])
    assert np.abs(right.predict_curves(x).at(1) - truth).mean() < 0.025
    assert np.abs(naive.predict_curves(x).at(1) - truth).mean() > 0.1


@pytest.mark.parametrize("model", [KaplanMeier(), RidgeCox(), CauseSpecific(RidgeCox())])
def test_awkward_cohorts(model):
    X, y = pd.DataFrame({"x": [4, 3, 2, 1], "k": 0}), make_outcome([0, 1, 2, 3], [1, 1, 0, 1])
    for table in (X, X[["k"]]):
        survival = model.fit(table, y).predict_curves(table * 1e9).at([0, 1, 100])
        assert ((survival >= 0) & (survival < 1)).all()
    with pytest.raises(ValueError, match="no events"):
        model.fit(X, make_outcome([0, 1, 2, 3], [0] * 4))
    with pytest.raises(ValueError, match="4 rows, but y has 3"):
        model.fit(X, y[:3])


def test_kaplan_meier_by_hand():
    X, y = np.zeros((4, 1)), make_outcome([1, 2, 3, 4], [0, 1, 0, 1])
    assert_allclose(KaplanMeier().fit(X, y).predict_curves(X).at(3), np.full((4, 1), 2 / 3))


def test_cause_specific_cox_recovers_incidence():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    rates = np.exp(x * [0.8, -0.5]) * [0.5, 0.2]
    latent = np.c_[rng.uniform(0, 4, 3000), rng.exponential(1 / rates)]
    model = CauseSpecific(RidgeCox()).fit(x, make_outcome(latent.min(1), latent.argmin(1)))
    total = rates.sum(axis=1, keepdims=True)
    assert np.abs(model.predict_incidence(x).at(1)[..., 0] + rates / total * np.expm1(-total)).mean() < 0.015


@pytest.mark.parametrize("place", [0, 3, 6])
def test_a_rare_level_that_fails_early_does_not_derail_ridge_cox(place):
    x, y = cohort(2000)
    early = np.flatnonzero(y["event"])[np.argsort(y["time"][y["event"]])[place]]
    model = RidgeCox().fit(np.c_[x, np.arange(2000) == early], y)
    assert_allclose(model.coef_[:3], RidgeCox().fit(x, y).coef_, atol=0.01)
    assert model.coef_[3] > 0

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from sic import CiPOT, make_outcome
from sic.curves import HazardCurves
from sic.metrics import concordance, d_calibration
from sic.reference import RidgeCox

GRID = np.linspace(0.002, 30, 15_000)


class Exaggerating(BaseEstimator):
    """Doubles the true hazard of new rows, but is right about the rows it has seen."""

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict_curves(self, X):
        return HazardCurves(GRID, GRID, X[:, 0] * np.where(np.isin(X[:, 0], self.seen_), 1, 2))


def cohort(seed, censoring_scale):
    rng = np.random.default_rng(seed)
    rates = rng.lognormal(0, 0.5, 2000)
    latent, censored = rng.exponential(1 / rates), rng.exponential(censoring_scale, 2000)
    return rates[:, None], make_outcome(np.minimum(latent, censored), latent < censored)


@pytest.mark.parametrize(("censoring_scale", "remaining"), [(1e9, 0.03), (2, 0.09)])
def test_it_repairs_the_error_on_unseen_rows_and_keeps_the_order(censoring_scale, remaining):
    model, (X, y) = CiPOT(Exaggerating()).fit(*cohort(0, censoring_scale)), cohort(1, censoring_scale)
    before, after = model.estimator_.predict_curves(X), model.predict_curves(X)
    assert np.abs(before.at(1) - np.exp(-X)).max() > 0.24
    assert np.abs(after.at(1) - np.exp(-X)).max() < remaining
    assert d_calibration(after, y).statistic < d_calibration(before, y).statistic / 5
    assert concordance(after, y) == pytest.approx(concordance(before, y), abs=1e-6)


def test_a_tiny_cohort_with_time_zero_gives_valid_curves():
    X = pd.DataFrame({"x": [4, 3, 2, 1, 0, 2]}, index=list("abcdef"))
    y = make_outcome([0, 1, 2, 3, 0, 9], [1, 1, 0, 1, 0, 0])
    model = CiPOT(RidgeCox()).fit(X, y)
    survival = model.predict_curves(X).at([0, 1, 3, 100])
    assert (np.diff(model.knots_) > 0).all()
    assert (np.diff(survival) < 0).all()
    assert ((survival >= 0) & (survival <= 1)).all()
    with pytest.raises(ValueError, match="at least 2 events"):
        model.fit(X[1:3], y[1:3])

"""Untuned classical models, to set beside SIC."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from sic.cox import cox_coefficients
from sic.curves import LARGEST_HAZARD, HazardCurves, SurvivalCurves, SurvivalModel
from sic.data import make_outcome
from sic.incidence import IncidenceCurves
from sic.nonparametric import Breslow, kaplan_meier
from sic.one_hot import OneHot
from sic.preprocessing import as_frame, training_outcome


class KaplanMeier(BaseEstimator):
    """The same Kaplan-Meier curve for every row: what can be said without covariates."""

    def fit(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> Self:
        """Estimate the curve from `y` and optional `entry` times. `X` only gives the number of rows."""
        self.curve_ = kaplan_meier(training_outcome(X, y, entry))
        return self

    def predict_curves(self, X: Any) -> HazardCurves:
        """The curve, once for each row of `X`."""
        check_is_fitted(self)
        times = self.curve_.times
        return HazardCurves(times, self.curve_.cumulative_hazard(times)[0], np.ones(len(as_frame(X))))


class RidgeCox(BaseEstimator):
    """Cox's model with a fixed ridge penalty and Breslow's baseline, on `OneHot`'s columns.

    Parameters
    ----------
    penalty : float, default=10
        `penalty / 2` times the squared standardised coefficients is taken from the summed log-likelihood.
    """

    def __init__(self, penalty: float = 10.0) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> Self:
        """Fit to a raw table `X`, a structured `y` and optional `entry` times."""
        outcome = training_outcome(X, y, entry)
        self.encoder_ = OneHot()
        x = self.encoder_.fit_transform(X)
        penalty = self.penalty * (1 - 1 / len(x))  # lifelines standardises by n - 1
        if x.shape[1] <= len(x):
            self.coef_ = cox_coefficients(x, outcome, penalty / len(x))
        else:  # the same model in the span of the rows, whose Hessian is far smaller
            spread, axes = np.linalg.svd(x, full_matrices=False)[1:]
            axes, spread = axes[spread > 1e-8 * spread[0]], spread[spread > 1e-8 * spread[0]]
            self.coef_ = cox_coefficients(x @ axes.T, outcome, penalty / spread**2) @ axes
        self.baseline_ = Breslow(outcome, x @ self.coef_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The log hazard ratio against the average training row. Higher means an earlier event."""
        check_is_fitted(self)
        return self.encoder_.transform(X) @ self.coef_

    def predict_curves(self, X: Any) -> HazardCurves:
        """A survival curve for each row of `X`."""
        log_risk = self.predict(X).clip(max=LARGEST_HAZARD / 2)  # a wild value must not overflow
        return self.baseline_.curves(log_risk)


class CauseSpecific(BaseEstimator):
    """Competing risks from one copy of any survival model per cause, the other causes being censoring.

    Parameters
    ----------
    estimator : SurvivalModel
    """

    def __init__(self, estimator: SurvivalModel) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> Self:
        """Fit to `y` whose events are 0 for censored and 1, 2, ... for causes."""
        outcome = training_outcome(X, y, entry, competing=True)
        self.causes_ = np.unique(outcome.cause[outcome.event])
        delayed = {} if outcome.entry is None else {"entry": outcome.entry}
        self.models_ = [
            clone(self.estimator).fit(X, make_outcome(outcome.time, outcome.cause == cause), **delayed)
            for cause in self.causes_
        ]
        return self

    def predict_incidence(self, X: Any) -> IncidenceCurves:
        """Each cause's cumulative incidence for each row of `X`."""
        check_is_fitted(self)
        return IncidenceCurves([model.predict_curves(X) for model in self.models_], self.causes_)

    def predict_curves(self, X: Any) -> SurvivalCurves:
        """Survival free of every cause."""
        return self.predict_incidence(X).survival

"""Cox's proportional hazards model with an elastic-net penalty."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from sic.cox import cox_coefficients
from sic.curves import HazardCurves
from sic.nonparametric import Breslow
from sic.preprocessing import training_outcome

SMOOTHED_ZERO = 1e-5


class CoxPH(BaseEstimator):
    """lifelines' `CoxPHFitter` with Breslow's baseline. The penalty is on the mean log-likelihood."""

    def __init__(self, penalizer: float = 0.01, l1_ratio: float = 0.0) -> None:
        self.penalizer = penalizer
        self.l1_ratio = l1_ratio

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        self.coef_ = cox_coefficients(X, outcome, self.penalizer, self.l1_ratio)
        # lifelines smooths the lasso. Its remnants still rank rows, so a flat model could win a search.
        self.coef_[np.abs(self.coef_ * X.std(axis=0)) < SMOOTHED_ZERO] = 0
        self.baseline_ = Breslow(outcome, X @ self.coef_)
        return self

    def predict_curves(self, X: np.ndarray) -> HazardCurves:
        return self.baseline_.curves(X @ self.coef_)

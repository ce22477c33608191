"""CiPOT (Qi et al., 2024): conformal recalibration of any model's survival curves."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from sic.curves import LARGEST_HAZARD, Rows, SurvivalCurves, SurvivalModel
from sic.metrics.d_calibration import mass_below
from sic.preprocessing import training_outcome

LEVELS = np.linspace(0, 1, 21)  # the edges of D-calibration's bins


class CiPOT(BaseEstimator):
    """Remap a model's survival probabilities so that they are uniform at the times of unseen events.

    Every training row is scored by a copy of the model that did not see it, and the model is then fitted to
    all rows. The map is increasing and shared by all rows and times, so concordance does not change.
    Censored rows are spread by the uncorrected model, so under heavy censoring the repair is partial.

    Parameters
    ----------
    estimator : SurvivalModel
    folds : int, default=5
        The number of copies, or the number of events if that is less.
    random_state : int, default=0
        Seeds the folds.

    Attributes
    ----------
    estimator_ : SurvivalModel
        The model fitted to all rows.
    knots_ : ndarray of shape (21,)
        The model's probabilities that become 0, 0.05, ..., 1. The map is linear between them.
    """

    def __init__(self, estimator: SurvivalModel, folds: int = 5, random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray) -> Self:
        """Fit the model and its map to a table `X` and a structured `y`."""
        outcome = training_outcome(X, y)
        if outcome.event.sum() < 2:
            raise ValueError("CiPOT needs at least 2 events, so that each copy of the model sees one.")
        folds = StratifiedKFold(
            min(self.folds, outcome.event.sum()), shuffle=True, random_state=self.random_state
        )
        scores = np.empty(len(outcome))
        for seen, unseen in folds.split(scores, outcome.event):
            model = clone(self.estimator).fit(_safe_indexing(X, seen), y[seen])
            scores[unseen] = model.predict_curves(_safe_indexing(X, unseen)).at_own(outcome.time[unseen])
        inner = np.unique(scores[(scores > 0) & (scores < 1)])
        shares = mass_below(scores, outcome.event, inner) / len(scores)
        self.knots_ = np.r_[0, np.interp(LEVELS[1:-1], np.r_[0, shares, 1], np.r_[0, inner, 1]), 1]
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict_curves(self, X: Any) -> SurvivalCurves:
        """A recalibrated curve for each row of `X`."""
        check_is_fitted(self)
        return _RemappedCurves(self.estimator_.predict_curves(X), self.knots_)


class _RemappedCurves(SurvivalCurves):
    def __init__(self, curves: SurvivalCurves, knots: np.ndarray) -> None:
        self.curves, self.knots = curves, knots
        self.times, self.interpolation = curves.times, curves.interpolation

    def __len__(self) -> int:
        return len(self.curves)

    def _select(self, rows: Rows) -> "_RemappedCurves":
        return _RemappedCurves(self.curves[rows], self.knots)

    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        survival = np.interp(self.curves.at(times), self.knots, LEVELS)
        return -np.log(survival.clip(np.exp(-LARGEST_HAZARD), 1))

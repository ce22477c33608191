"""Untuned classical models, to set beside SIC."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from sic.curves import LARGEST_HAZARD, HazardCurves, SurvivalCurves, SurvivalModel
from sic.data import Outcome, make_outcome
from sic.incidence import IncidenceCurves
from sic.nonparametric import Breslow, kaplan_meier
from sic.preprocessing import Schema, as_frame, training_outcome

MOST_LEVELS = 20
COX_TIMES = 64
# lifelines has no line search: from its usual first step, a rare level with an early event diverges.
QUICK, CAREFUL = {"max_steps": 10}, {"step_size": 0.03}


def event_grid(outcome: Outcome, most_times: int) -> np.ndarray:
    """The distinct event times or, if there are more than `most_times`, that many of their quantiles."""
    times = outcome.time[outcome.event]
    if len(np.unique(times)) > most_times:
        times = np.quantile(times, np.arange(1, most_times + 1) / most_times, method="inverted_cdf")
    return np.unique(times)


def grid_steps(outcome: Outcome, grid: np.ndarray) -> np.ndarray:
    """Each row's last step at risk, counted from 1: events move up to the grid, and censorings down."""
    return np.searchsorted(grid, outcome.time, "right") + (outcome.event & ~np.isin(outcome.time, grid))


class _OneHot(TransformerMixin, BaseEstimator):
    def fit(self, X: Any, y: np.ndarray | None = None) -> Self:
        self.schema_ = Schema.infer(X)
        x = self.schema_.encode(X)
        self.incomplete_ = np.isnan(x).any(axis=0)
        self.levels_ = {}
        for position in self.schema_.levels:
            codes, counts = np.unique(x[~np.isnan(x[:, position]), position], return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")]
            self.levels_[position] = common[: 1 if len(common) == 2 else MOST_LEVELS]
        wide = self._expanded(x)
        n_numeric = x.shape[1] - len(self.levels_)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be empty
            self.fill_ = np.nanmean(wide, axis=0)
            gaps = np.flatnonzero(np.isnan(wide[:, :n_numeric]).any(axis=0))
            self.fill_[gaps] = np.nanmedian(wide[:, gaps], axis=0)
        wide = np.where(np.isnan(wide), self.fill_, wide)
        self.varying_ = np.ptp(wide, axis=0) > 0
        self.mean_, self.scale_ = wide.mean(axis=0), wide.std(axis=0)
        return self

    def _expanded(self, x: np.ndarray) -> np.ndarray:
        dummies = (
            np.where(np.isnan(x[:, [position]]), np.nan, x[:, [position]] == levels)
            for position, levels in self.levels_.items()
        )
        return np.hstack([x[:, ~self.schema_.categorical], *dummies, np.isnan(x[:, self.incomplete_])])

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        wide = self._expanded(self.schema_.encode(X))
        centred = np.where(np.isnan(wide), self.fill_, wide) - self.mean_
        return centred[:, self.varying_] / self.scale_[self.varying_]


def one_hot_encoder() -> _OneHot:
    """A scikit-learn transformer from a raw table to standardised numbers, frozen at `fit`.

    A missing number becomes the training median. A category becomes a column for each of its 20 commonest
    levels (one column if it has two), and a missing or unseen level takes their training means. A column
    with gaps in training also gets an indicator. Columns that are constant in training are dropped.
    """
    return _OneHot()


def cox_coefficients(
    x: np.ndarray, outcome: Outcome, penalizer: float | np.ndarray, l1_ratio: float = 0.0
) -> np.ndarray:
    """Fit lifelines' Cox model, with its elastic-net penalty on standardised coefficients.

    lifelines loops over the distinct times in Python, so the events are gathered into 64 quantile steps,
    which Efron's rule treats as ties.
    """
    from lifelines import CoxPHFitter  # slow to import, and SIC itself does not need it
    from lifelines.exceptions import ConvergenceError, ConvergenceWarning

    grid = event_grid(outcome, COX_TIMES)
    stop = grid_steps(outcome, grid)
    start = np.zeros(len(stop), int)
    if outcome.entry is not None:
        start = np.searchsorted(grid, outcome.entry, "right") * (outcome.entry > 0)
    seen = (start < stop) | ~start.any()  # lifelines refuses an entrant who reaches no step
    varying = np.ptp(x[seen], axis=0) > 0
    coefficients = np.zeros(x.shape[1])
    if varying.any():
        table = pd.DataFrame(x[seen][:, varying]).add_prefix("x")
        table = table.assign(time=stop[seen], event=outcome.event[seen], entry=start[seen])
        model = CoxPHFitter(penalizer=np.broadcast_to(penalizer, len(varying))[varying], l1_ratio=l1_ratio)
        layout = {"entry_col": "entry"} if start.any() else {"batch_mode": True}
        table = table if start.any() else table.drop(columns="entry")
        with warnings.catch_warnings(action="ignore"):  # its advice is about unpenalised models
            warnings.filterwarnings("error", "Newton-Raphson failed")  # it would return wrong coefficients
            try:
                model.fit(table, "time", "event", fit_options=CAREFUL if l1_ratio else QUICK, **layout)
            except (ConvergenceError, ConvergenceWarning):
                if l1_ratio:
                    raise
                model.fit(table, "time", "event", fit_options=CAREFUL, **layout)
        coefficients[varying] = model.params_
    return coefficients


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
    """Cox's model with a fixed ridge penalty and Breslow's baseline, on `one_hot_encoder`'s columns.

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
        self.encoder_ = one_hot_encoder()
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

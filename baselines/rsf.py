"""Random survival forest (Ishwaran et al., 2008)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sksurv.ensemble import RandomSurvivalForest

from baselines.trees import features_per_split
from sic.cox import event_grid, grid_steps
from sic.curves import GridCurves
from sic.data import make_outcome
from sic.preprocessing import training_outcome


class SurvivalForest(BaseEstimator):
    """scikit-survival's forest, on coarsened times and columns.

    Its memory grows as nodes times distinct times, and its time as candidate splits times distinct times.
    So events move up to `n_times` quantiles, columns are cut at `n_cuts` quantiles, and each tree draws
    at most `max_samples` rows.
    """

    def __init__(
        self,
        n_estimators: int = 300,
        max_depth: int = 6,
        max_features_sqrt_factor: float = 2.0,
        n_times: int = 32,
        n_cuts: int = 32,
        max_samples: int = 2000,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features_sqrt_factor = max_features_sqrt_factor
        self.n_times = n_times
        self.n_cuts = n_cuts
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        self.grid_, self.follow_up_ = event_grid(outcome, self.n_times), outcome.time.max()
        self.cuts_ = [self._cuts(column) for column in X.T]
        self.forest_ = RandomSurvivalForest(
            self.n_estimators,
            max_depth=self.max_depth,
            max_features=features_per_split(self.max_features_sqrt_factor, X.shape[1]),
            max_samples=min(self.max_samples, len(X)),
            random_state=self.random_state,
        ).fit(self._coarse(X), make_outcome(grid_steps(outcome, self.grid_), outcome.event))
        return self

    def _cuts(self, column: np.ndarray) -> np.ndarray:
        values = np.unique(column)
        if len(values) <= self.n_cuts:
            return (values[1:] + values[:-1]) / 2
        return np.unique(np.quantile(column, np.arange(1, self.n_cuts) / self.n_cuts))

    def _coarse(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [np.searchsorted(cuts, column) for cuts, column in zip(self.cuts_, X.T, strict=True)]
        )

    def predict_curves(self, X: np.ndarray) -> GridCurves:
        survival = self.forest_.predict_survival_function(self._coarse(X), return_array=True)
        times = np.union1d(self.grid_, self.follow_up_)
        steps = np.searchsorted(self.grid_, times, "right")
        return GridCurves(times, survival[:, np.searchsorted(self.forest_.unique_times_, steps)], "linear")

"""Gradient-boosted trees on Cox's partial likelihood."""

from typing import Self

import numpy as np
import xgboost
from sklearn.base import BaseEstimator

from baselines.splitting import stopping_split
from baselines.trees import features_per_split
from sic.cox import cox_coefficients
from sic.curves import HazardCurves
from sic.data import Outcome
from sic.nonparametric import Breslow
from sic.preprocessing import training_outcome

WATCHED_SHARE = 0.2
PATIENCE_IN_TREES = 30


class BoostedCox(BaseEstimator):
    """XGBoost's `survival:cox` with Breslow's baseline.

    Early stopping on a fifth of the rows chooses the number of rounds, and the model is then refitted on
    all. If `max_trees` runs out first the scores are still too small, so those rows set their scale.
    """

    def __init__(
        self,
        eta: float = 0.05,
        max_depth: int = 3,
        subsample: float = 0.7,
        num_parallel_tree: int = 1,
        max_features_sqrt_factor: float = 1.5,
        max_trees: int = 500,
        random_state: int = 0,
    ) -> None:
        self.eta = eta
        self.max_depth = max_depth
        self.subsample = subsample
        self.num_parallel_tree = num_parallel_tree
        self.max_features_sqrt_factor = max_features_sqrt_factor
        self.max_trees = max_trees
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        # The sign marks censoring, so a time of 0 would be ambiguous. Only the order matters: use ranks.
        ranks = 1 + np.unique(outcome.time, return_inverse=True)[1]
        table = xgboost.DMatrix(X, label=np.where(outcome.event, ranks, -ranks))
        settings = {
            "objective": "survival:cox",
            "eta": self.eta,
            "max_depth": self.max_depth,
            "subsample": self.subsample,
            "num_parallel_tree": self.num_parallel_tree,
            "colsample_bynode": features_per_split(self.max_features_sqrt_factor, X.shape[1]) / X.shape[1],
            "max_bin": 64,
            "base_score": 1.0,
            "seed": self.random_state,
        }
        fitted, watched = stopping_split(outcome, WATCHED_SHARE, self.random_state)
        most_rounds = max(1, self.max_trees // self.num_parallel_tree)
        pilot = xgboost.train(
            settings,
            table.slice(fitted),
            most_rounds,
            evals=[(table.slice(watched), "watched")],
            early_stopping_rounds=max(3, PATIENCE_IN_TREES // self.num_parallel_tree),
            verbose_eval=False,
        )
        rounds, self.scale_ = pilot.best_iteration + 1, 1.0
        if pilot.num_boosted_rounds() == most_rounds:
            scores = pilot[:rounds].inplace_predict(X[watched], predict_type="margin").astype(float)
            (slope,) = cox_coefficients(
                scores[:, None], Outcome(outcome.time[watched], outcome.cause[watched]), 0.01
            )
            self.scale_ = max(slope, 1.0)
        self.booster_ = xgboost.train(settings, table, rounds)
        self.baseline_ = Breslow(outcome, self._log_risk(X))
        return self

    def _log_risk(self, X: np.ndarray) -> np.ndarray:
        return self.scale_ * self.booster_.inplace_predict(X, predict_type="margin").astype(float)

    def predict_curves(self, X: np.ndarray) -> HazardCurves:
        """Raises `FloatingPointError` if boosting has diverged."""
        return self.baseline_.curves(self._log_risk(X))

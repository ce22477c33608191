"""The encoding that the classical models and the baselines share."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sic.preprocessing import Schema

MOST_LEVELS = 20


class OneHot(TransformerMixin, BaseEstimator):
    """From a raw table to standardised numbers, frozen at `fit`.

    A missing number becomes the training median. A category becomes a column for each of its 20 commonest
    levels (one column if it has two), and a missing or unseen level takes their training means. A column
    with gaps in training also gets an indicator. Columns that are constant in training are dropped.
    """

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

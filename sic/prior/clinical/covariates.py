"""The clinical prior's covariates: patients, two risk scores, and the flaws of real records."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sic.prior.base import Covariates, Rng, log_uniform, standardised
from sic.prior.clinical.columns import draw_patients
from sic.prior.clinical.risk import effect_sizes, risk_score


@dataclass
class ClinicalCovariates:
    """The two targets are scores that tend to use the same columns.

    Parameters
    ----------
    blank_share, error_share : shares of tables with missing values, and with entry errors.
    """

    blank_share: float
    error_share: float
    widest: float = np.inf

    def draws(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[Covariates]:
        while True:
            patients, sizes = draw_patients(rng, n_rows, n_features), effect_sizes(rng, n_features)
            similar_sizes = sizes * np.exp(0.6 * rng.normal(size=n_features))
            targets = np.stack([risk_score(rng, patients, each) for each in (sizes, similar_sizes)], 1)
            x = patients.recorded
            if rng.random() < self.error_share:
                _mistype(rng, x, np.flatnonzero(~patients.categorical))
            if rng.random() < self.blank_share:
                targets = standardised(targets + _blank_out(rng, x, patients.acting)[:, None])
            yield Covariates(x, patients.categorical, targets)


def _mistype(rng: Rng, x: np.ndarray, numeric: np.ndarray) -> None:
    """A few slipped decimal points and placeholder codes."""
    for column in rng.permutation(numeric)[: rng.integers(1, 4)]:
        rows = rng.integers(len(x), size=1 + rng.binomial(len(x), log_uniform(rng, 0.001, 0.02)))
        x[rows, column] = 9999 if rng.random() < 0.4 else x[rows, column] * rng.choice([0.1, 10, 100])


def _blank_out(rng: Rng, x: np.ndarray, acting: np.ndarray) -> np.ndarray:
    """Blank panels of columns, by chance or by some column's value. Returns what that adds to the risk."""
    n_rows, n_features = x.shape
    added = np.zeros(n_rows)
    for _ in range(rng.integers(1, 2 + min(n_features // 3, 6))):
        reason = rng.normal(size=n_rows) + rng.choice([0, rng.normal()]) * acting[:, rng.integers(n_features)]
        blank = reason > np.quantile(reason, 1 - log_uniform(rng, 0.005, 0.5))
        x[np.ix_(blank, rng.integers(n_features, size=rng.integers(1, 4)))] = np.nan
        if rng.random() < 0.35:
            added += blank * rng.normal() * log_uniform(rng, 0.2, 2)
    return added

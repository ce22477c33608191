"""Estimates with 95% intervals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

Z = float(ndtri(0.975))
BLOCKS = 20


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. `reason` says why the value, or else only its interval, is missing."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    reason: str = ""

    @property
    def known(self) -> bool:
        """Whether there is a value."""
        return bool(np.isfinite(self.value))

    def as_share(self) -> "Estimate":
        """This estimate, with its interval kept between 0 and 1."""
        low, high = np.clip([self.low, self.high], 0, 1)
        return Estimate(self.value, low, high, self.reason)

    def scaled(self, factor: float) -> "Estimate":
        """This estimate times a constant of either sign."""
        low, high = np.sort([self.low * factor, self.high * factor])
        return Estimate(self.value * factor, low, high, self.reason)


def _t_interval(value: float, variance: float, degrees: int) -> Estimate:
    margin = stdtrit(degrees, 0.975) * np.sqrt(variance)
    return Estimate(float(value), float(value - margin), float(value + margin))


def across_folds(scores: np.ndarray, folds: int, units: int, reason: str) -> Estimate:
    """The mean score of repeated `folds`-fold cross-validation over `units` patients or groups.

    Folds share training rows and repeats share all rows, so the variance is not `s² / J`, which repeating
    would shrink to nothing, but `s² (1 / J + test rows / training rows)` (Nadeau and Bengio, 2003).
    """
    known = scores[np.isfinite(scores)]
    if len(known) < max(2, len(scores) / 2):
        return Estimate(reason=reason)
    variance = known.var(ddof=1) * (1 / len(known) + 1 / (folds - 1))
    return _t_interval(known.mean(), variance, min(len(known), units) - 1)


def deal_blocks(rng: np.random.Generator, n_rows: int, groups: np.ndarray | None = None) -> np.ndarray:
    """A jackknife block for each row. Groups stay whole if there are enough of them to fill the blocks."""
    if groups is not None:
        distinct, codes = np.unique(groups, return_inverse=True)
        if len(distinct) >= BLOCKS:
            return rng.permutation(len(distinct))[codes] % BLOCKS
    return rng.permutation(n_rows) % BLOCKS


def from_jackknife(value: float, replicates: np.ndarray, reason: str) -> Estimate:
    """An interval from the statistic's values with each block left out in turn."""
    if not np.isfinite(value):
        return Estimate(reason=reason)
    if not np.isfinite(replicates).all():
        return Estimate(float(value), reason="too few patients for an interval")
    return _t_interval(value, replicates.var() * (len(replicates) - 1), len(replicates) - 1)


def jackknife(statistic: Callable[[np.ndarray], float], blocks: np.ndarray, reason: str) -> Estimate:
    """The delete-a-block jackknife of a statistic that takes a mask of rows."""
    replicates = np.array([statistic(blocks != block) for block in np.unique(blocks)])
    return from_jackknife(statistic(np.ones(len(blocks), bool)), replicates, reason)


def wilson(share: np.ndarray, variance: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval at the sample size that `variance` implies, or at `size` for a share of 0 or 1."""
    spread = share * (1 - share)
    inside = (spread > 1e-12) & (variance > 0)
    width = Z**2 / np.where(inside, spread / np.where(inside, variance, 1), np.maximum(size, 1))
    centre, margin = share + width / 2, np.sqrt(width * spread.clip(0) + width**2 / 4)
    return ((centre - margin) / (1 + width)).clip(0, 1), ((centre + margin) / (1 + width)).clip(0, 1)

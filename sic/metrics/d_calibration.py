"""Distribution calibration (Haider et al., 2020)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from sic.curves import SurvivalCurves
from sic.data import Outcome
from sic.metrics.base import not_estimable, scored_outcome


class DCalibration(NamedTuple):
    """Pearson's test of a flat histogram. `counts` runs from the lowest survival bin and sums to the rows."""

    p_value: float
    statistic: float
    counts: np.ndarray


def d_calibration(
    curves: SurvivalCurves, y: np.ndarray, *, entry: ArrayLike | None = None, bins: int = 20
) -> DCalibration:
    """Test whether predicted survival at each row's own event time is uniform, as it is for true curves.

    An event adds 1 to the bin that holds `S(time)`; a value on an edge goes to the bin above, and 1 to the
    top bin. A censored row is spread evenly over `[0, S(time)]`. Under delayed entry the value is
    `S(time) / S(entry)`.

    Parameters
    ----------
    curves : SurvivalCurves
    y : structured array of shape (n_rows,)
    entry : array-like of shape (n_rows,), optional
    bins : int, default=20

    Returns
    -------
    DCalibration
        A `p_value` below 0.05 means miscalibrated. It is NaN, with a warning, if there are no events.
    """
    if bins < 2:
        raise ValueError(f"D-calibration needs at least 2 bins, not {bins}.")
    outcome = scored_outcome(curves, y, entry)
    inner_edges = np.arange(1, bins) / bins
    below = mass_below(survival_at_exit(curves, outcome), outcome.event, inner_edges - 1e-12)
    counts = np.diff(np.r_[0, below, len(outcome)])
    if not outcome.event.any():
        missing = not_estimable("D-calibration", "there are no events")
        return DCalibration(missing, missing, counts)
    statistic = float(counts.var() * bins / counts.mean())
    return DCalibration(float(chdtrc(bins - 1, statistic)), statistic, counts)


def survival_at_exit(curves: SurvivalCurves, outcome: Outcome) -> np.ndarray:
    """Each row's predicted chance of lasting from its entry to its own time."""
    return (curves if outcome.entry is None else curves.conditional(outcome.entry)).at_own(outcome.time)


def mass_below(survival: np.ndarray, event: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many rows fail at a predicted survival below each level. Censored rows count in part."""
    censored = np.sort(survival[~event]).clip(1e-12)
    wholly = np.searchsorted(censored, levels)
    density = np.r_[np.cumsum(1 / censored[::-1])[::-1], 0]
    return np.searchsorted(np.sort(survival[event]), levels) + wholly + levels * density[wholly]

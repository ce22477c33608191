"""Inverse-probability-of-censoring weights."""

import numpy as np
from numpy.typing import ArrayLike

from sic.curves import check_times
from sic.data import Outcome, check_outcome
from sic.metrics.base import not_estimable, observed_span

# Under delayed entry, a row is scored at a time only if this share of rows could be followed that long.
# Early entrants would otherwise bring enormous weights to every late time.
LEAST_FOLLOWED = 0.05


class Censoring:
    """Weights for the rows of `outcome`, from the Kaplan-Meier curve of censoring in the training rows.

    Censoring runs on time since entry. At a tie, events come before censoring.
    """

    def __init__(self, outcome: Outcome, y_train: np.ndarray, entry_train: ArrayLike | None) -> None:
        if outcome.entry is not None and entry_train is None:
            raise ValueError("With entry, pass entry_train too: the entry times of the rows in y_train.")
        self.outcome, self.train = outcome, check_outcome(y_train, entry_train, competing=True)
        if not len(self.train):
            raise ValueError("y_train has no rows to estimate censoring from.")
        self.start, self.stop = observed_span(outcome)
        followed = self.train.time - (0 if self.train.entry is None else self.train.entry)
        self.knots, censored = np.unique(followed[~self.train.event], return_counts=True)
        longer = len(followed) - np.searchsorted(np.sort(followed), self.knots, "right")
        uncensored = np.r_[1, np.cumprod(longer / (longer + censored))]
        usable = uncensored > (0 if outcome.entry is None else LEAST_FOLLOWED)
        self.inverse = np.divide(1, uncensored, out=np.zeros(len(usable)), where=usable)
        self.event_weights = outcome.event * self.weight(outcome.time - self.start.clip(0))

    def weight(self, followed: np.ndarray) -> np.ndarray:
        """One over the chance of not being censored before `followed`; 0 where that is out of reach."""
        return self.inverse[np.searchsorted(self.knots, followed)]

    def weights(self, times: np.ndarray, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Weights (n_rows, n_times), and how many rows are scored at each time, censored ones included."""
        start, stop = self.start[rows, None], self.stop[rows, None]
        if self.outcome.entry is None:
            survivor = self.weight(times)
            scored = len(stop) * (survivor > 0)
            return np.where(times < stop, survivor, self.event_weights[rows, None]), scored
        survivor = self.weight(times - start.clip(0)) * (start < times)
        weights = np.where(times < stop, survivor, self.event_weights[rows, None] * (survivor > 0))
        return weights, np.count_nonzero(survivor, axis=0)

    def why_unscored(self, time: float) -> str:
        """Why no row is scored at `time`."""
        if not len(self.outcome):
            return "there are no rows to score"
        if self.outcome.entry is None:
            return f"the last training rows are censored at {self.knots[-1]:g}, before {time:g}"
        return f"no row entered before {time:g} and recently enough to be followed until then"


def horizon_weights(
    y: np.ndarray,
    y_train: np.ndarray,
    horizon: float,
    *,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> np.ndarray:
    """Weights that let the rows whose state at `horizon` is known stand for those censored before it.

    An event at `t <= horizon` weighs `1 / G(t-)` and a row that reaches the horizon `1 / G(horizon-)`,
    where `G` is the Kaplan-Meier curve of censoring in `y_train`. A row censored exactly at the horizon has
    reached it. Under delayed entry `G` runs on time since entry, and a row weighs 0 unless it entered before
    the horizon and `G` is above 0.05 for the time between.

    Parameters
    ----------
    y, y_train : structured arrays
        The rows to weigh, and those that estimate censoring. Every cause counts as an event.
    horizon : float
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    ndarray of shape (n_rows,)
        0 for rows censored before the horizon. All NaN, with a warning, if no row could be followed to it.
    """
    censoring = Censoring(check_outcome(y, entry, competing=True), y_train, entry_train)
    (horizon,) = times = check_times(horizon)
    weights, (scored,) = censoring.weights(times)
    if not scored:
        return np.full(len(weights), not_estimable("A censoring weight", censoring.why_unscored(horizon)))
    return weights[:, 0]

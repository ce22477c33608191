"""Brier scores weighted for censoring (paper Eq. 16 and 17)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sic.curves import SurvivalCurves, blocks, check_times
from sic.metrics.base import not_estimable, scored_outcome
from sic.metrics.censoring import Censoring

if TYPE_CHECKING:
    from sic.incidence import IncidenceCurves

INTEGRATION_TIMES = 100


def brier_scores(
    curves: SurvivalCurves,
    y: np.ndarray,
    y_train: np.ndarray,
    times: ArrayLike,
    *,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> np.ndarray:
    """The mean squared error of predicted survival at each time, with the weights of `horizon_weights`.

    The sum is divided by the number of rows, censored ones included. Under delayed entry a row is scored on
    `S(t) / S(entry)`, and only at the times to which it could have been followed.

    Parameters
    ----------
    curves : SurvivalCurves
    y, y_train : structured arrays
        The rows scored, and those that estimate censoring.
    times : array-like of shape (n_times,)
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    ndarray of shape (n_times,)
        NaN, with a warning, at times to which no row could be followed.
    """
    return _survival_scores(curves, Censoring(scored_outcome(curves, y, entry), y_train, entry_train), times)


def integrated_brier_score(
    curves: SurvivalCurves,
    y: np.ndarray,
    y_train: np.ndarray,
    times: ArrayLike | None = None,
    *,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> float:
    """The average of `brier_scores` over a range of time, by the trapezoidal rule. Lower is better.

    Parameters
    ----------
    curves : SurvivalCurves
    y, y_train : structured arrays
        The rows scored, and those that estimate censoring.
    times : array-like of shape (n_times,), optional
        By default 100 even times from 0 to the 90th percentile of the training times, past which the
        weights grow unstable. Under delayed entry they start at the 10th percentile of `entry`.
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    float
        NaN, with a warning, if the range is empty or some time in it cannot be scored.
    """
    censoring = Censoring(scored_outcome(curves, y, entry), y_train, entry_train)
    if times is None:
        entries = censoring.outcome.entry
        first = 0 if entries is None else np.nextafter(np.quantile(entries, 0.1), np.inf)
        times = np.linspace(first, max(first, np.quantile(censoring.train.time, 0.9)), INTEGRATION_TIMES)
    times = np.unique(check_times(times))
    if len(times) < 2:
        return not_estimable("The integrated Brier score", "its range of time is empty")
    return float(np.trapezoid(_survival_scores(curves, censoring, times), times) / np.ptp(times))


def cause_brier_scores(
    incidence: "IncidenceCurves",
    y: np.ndarray,
    y_train: np.ndarray,
    times: ArrayLike,
    *,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> np.ndarray:
    """The mean squared error of each cause's predicted incidence, by the rules of `brier_scores`.

    Parameters
    ----------
    incidence : IncidenceCurves
    y, y_train : structured arrays
        The rows scored, and those that estimate censoring. Events are 0 for censored or a cause.
    times : array-like of shape (n_times,)
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    ndarray of shape (n_causes, n_times)
        In the order of `incidence.causes`.
    """
    outcome, times = scored_outcome(incidence, y, entry, competing=True), check_times(times)
    if outcome.entry is not None:
        incidence = incidence.conditional(outcome.entry)
    causes = np.asarray(incidence.causes)[:, None]

    def errors(rows: slice) -> np.ndarray:
        seen = (outcome.cause[rows, None, None] == causes) & (outcome.time[rows, None, None] <= times)
        return incidence[rows].at(times) - seen

    return _mean_squares(errors, len(causes), times, Censoring(outcome, y_train, entry_train))


def _survival_scores(curves: SurvivalCurves, censoring: Censoring, times: ArrayLike) -> np.ndarray:
    times = check_times(times)
    if censoring.outcome.entry is not None:
        curves = curves.conditional(censoring.outcome.entry)

    def errors(rows: slice) -> np.ndarray:
        survival = curves[rows].at(times)
        return np.subtract(survival, times < censoring.stop[rows, None], out=survival)[:, None]

    return _mean_squares(errors, 1, times, censoring)[0]


def _mean_squares(
    errors: Callable[[slice], np.ndarray], n_causes: int, times: np.ndarray, censoring: Censoring
) -> np.ndarray:
    total, scored = np.zeros((n_causes, len(times))), np.zeros(len(times))
    for rows in blocks(len(censoring.outcome), 32 * total.size):  # small enough for the processor's cache
        error = errors(rows)
        weights, count = censoring.weights(times, rows)
        total += np.einsum("ict,it->ct", np.square(error, out=error), weights)
        scored += count
    if not scored.all():
        scored[scored == 0] = not_estimable("The Brier score", censoring.why_unscored(times[scored == 0][0]))
    return total / scored

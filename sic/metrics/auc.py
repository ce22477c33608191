"""The area under the ROC curve at a horizon."""

import numpy as np
from numpy.typing import ArrayLike

from sic.metrics.base import check_risk, not_estimable, scored_outcome, tie_limits
from sic.metrics.censoring import horizon_weights


def horizon_auc(
    risk: ArrayLike,
    y: np.ndarray,
    y_train: np.ndarray,
    horizon: float,
    *,
    cause: int | None = None,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> float:
    """The chance that a row with the event by `horizon` has a higher `risk` than a row without.

    This is the cumulative/dynamic AUC, with the weights of `horizon_weights`. Ties earn half.

    Parameters
    ----------
    risk : array-like of shape (n_rows,)
        Usually the predicted risk by the horizon; under delayed entry, the risk from entry to the horizon.
    y, y_train : structured arrays
        The rows scored, and those that estimate censoring.
    horizon : float
    cause : int, optional
        With competing risks, the cause that `risk` predicts. Rows with another cause count as without it.
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    float
        NaN, with a warning, unless rows of both kinds are seen.
    """
    risk = check_risk(risk)
    outcome = scored_outcome(risk, y, entry, competing=cause is not None)
    weights = horizon_weights(y, y_train, horizon, entry=entry, entry_train=entry_train)
    if np.isnan(weights).any():
        return float("nan")
    case = (outcome.cause == (cause or 1)) & (outcome.time <= horizon)
    pairs = weights[case].sum() * weights[~case].sum()
    if not pairs:
        lacking = "without" if weights[case].any() else "with"
        return not_estimable("AUC", f"no row is seen {lacking} the event by {horizon:g}")
    order = np.argsort(risk)
    risk, weights, case = risk[order], weights[order], case[order]
    lower = np.r_[0, np.cumsum(weights * ~case)][np.searchsorted(risk, tie_limits(risk[case]))]
    return float(lower.mean(axis=0) @ weights[case] / pairs)

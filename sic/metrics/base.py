"""What the metrics share: input checks, the tie rules, and the way to say that there is no answer."""

import warnings
from collections.abc import Sized

import numpy as np
from numpy.typing import ArrayLike

from sic.data import Outcome, check_outcome, listing

# Matrix products round equal rows differently, so predictions this close, relatively, are tied.
TIE_TOLERANCE = 1e-12


class NotEstimableWarning(UserWarning):
    """A metric is NaN because the data cannot estimate it; the message says why."""


def not_estimable(metric: str, reason: str) -> float:
    """Warn, and return NaN."""
    warnings.warn(f"{metric} is not estimable: {reason}.", NotEstimableWarning, stacklevel=3)
    return float("nan")


def scored_outcome(
    predictions: Sized, y: np.ndarray, entry: ArrayLike | None, *, competing: bool = False
) -> Outcome:
    """Validate `y`, and that it has one row per prediction."""
    outcome = check_outcome(y, entry, competing=competing)
    if len(predictions) != len(outcome):
        raise ValueError(f"There are {len(predictions)} predictions for {len(outcome)} outcomes.")
    return outcome


def check_risk(risk: ArrayLike) -> np.ndarray:
    """One finite score per row."""
    scores = np.asarray(risk, dtype=float)
    if scores.ndim != 1:
        raise ValueError(f"risk needs one number a row; its shape is {scores.shape}.")
    if len(rows := np.flatnonzero(~np.isfinite(scores))):
        raise ValueError(f"risk is missing or infinite in rows {listing(rows)} (counted from 0).")
    return scores


def observed_span(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """`(start, stop)`: a row is seen to outlive the time `t` exactly when `start < t < stop`.

    A row censored at `t` has outlived `t`, and a row that enters at 0 is there for an event at 0.
    """
    entry = np.zeros(len(outcome)) if outcome.entry is None else outcome.entry
    stop = np.where(outcome.event, outcome.time, np.nextafter(outcome.time, np.inf))
    return np.where(entry > 0, entry, -1.0), stop


def tie_limits(scores: np.ndarray) -> np.ndarray:
    """(2, n): another score earns half a credit for each of these limits that it is below."""
    margin = np.abs(scores) * TIE_TOLERANCE
    return np.array([scores - margin, np.nextafter(scores + margin, np.inf)])

"""Risk sets, and the estimators that need nothing else: Kaplan-Meier and Breslow."""

import numpy as np

from sic.curves import GridCurves, HazardCurves
from sic.data import Outcome


def at_risk(outcome: Outcome, times: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """How many rows, or how much weight, is under observation at each of the increasing `times`."""

    def still_to_come(moments: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(times, moments, "right")
        return np.bincount(passed, weights, len(times) + 1)[:0:-1].cumsum()[::-1]

    present = still_to_come(outcome.time)
    if outcome.entry is None:
        return present
    return present - still_to_come(np.where(outcome.entry > 0, outcome.entry, -1))


def steadied(risk_set: np.ndarray, n_rows: int) -> np.ndarray:
    """Risk-set sizes, raised to a floor until delayed entry first fills them that far.

    Otherwise one death among the first two entrants would halve every later survival probability
    (Lai and Ying, 1991, skip such risk sets). Without delayed entry nothing changes.
    """
    floor = min(np.sqrt(n_rows), np.median(risk_set) / 2)
    return np.where(np.maximum.accumulate(risk_set) < floor, floor, risk_set)


def event_counts(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """The distinct event times followed by the longest follow-up, and the events at each."""
    times, counts = np.unique(outcome.time[outcome.event], return_counts=True)
    if len(times) and times[-1] == outcome.time.max():
        return times, counts
    return np.r_[times, outcome.time.max()], np.r_[counts, 0]


def kaplan_meier(outcome: Outcome) -> GridCurves:
    """The product-limit curve, as one row. Rows censored at an event time are at risk for it."""
    times, events = event_counts(outcome)
    risk_set = steadied(at_risk(outcome, times), len(outcome))
    return GridCurves(times, np.cumprod(1 - events / risk_set)[None])


class Breslow:
    """Breslow's baseline for any model that gives a log hazard ratio per row."""

    def __init__(self, outcome: Outcome, log_risk: np.ndarray) -> None:
        self.centre = float(np.mean(log_risk))
        self.times, events = event_counts(outcome)
        size = at_risk(outcome, self.times)
        weight = at_risk(outcome, self.times, self._rates(log_risk)) * steadied(size, len(outcome)) / size
        self.baseline = np.cumsum(events / weight)

    def _rates(self, log_risk: np.ndarray) -> np.ndarray:
        return np.exp(np.asarray(log_risk, dtype=float) - self.centre)

    def curves(self, log_risk: np.ndarray) -> HazardCurves:
        """Raises `FloatingPointError` if the model has diverged."""
        return HazardCurves(self.times, self.baseline, self._rates(log_risk))

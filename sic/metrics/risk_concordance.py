"""Concordance of one score per row: Harrell's index, and Wolbers's for competing risks."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sic.curves import check_times
from sic.data import Outcome
from sic.metrics.base import check_risk, not_estimable, observed_span, scored_outcome, tie_limits
from sic.metrics.censoring import LEAST_FOLLOWED, Censoring
from sic.nonparametric import at_risk, kaplan_meier

if TYPE_CHECKING:
    from sic.incidence import IncidenceCurves


def harrell_concordance(risk: ArrayLike, y: np.ndarray, *, entry: ArrayLike | None = None) -> float:
    """The share of comparable pairs in which the row that fails first has the higher `risk`.

    Pairs and ties are those of `concordance`.

    Parameters
    ----------
    risk : array-like of shape (n_rows,)
        Higher means an earlier event, as from `predict`.
    y : structured array of shape (n_rows,)
    entry : array-like of shape (n_rows,), optional

    Returns
    -------
    float
        NaN, with a warning, if no pair is comparable.
    """
    risk = check_risk(risk)
    outcome = scored_outcome(risk, y, entry)
    start, stop = observed_span(outcome)
    credit, pairs = _against_survivors(risk, outcome.event, start, stop).sum(axis=1)
    return (
        float(credit / pairs) if pairs else not_estimable("Harrell's C", "no row is seen to outlive an event")
    )


def cause_concordance(
    incidence: "IncidenceCurves",
    y: np.ndarray,
    y_train: np.ndarray,
    horizon: float,
    *,
    entry: ArrayLike | None = None,
    entry_train: ArrayLike | None = None,
) -> np.ndarray:
    """How well each cause's incidence at `horizon` orders the rows (Wolbers et al., 2014).

    An event of the cause at `t <= horizon` is compared with each row that outlives `t`, and with each row
    that had another cause by then and so never has this one. A pair is weighted by the inverse chance that
    censoring hid neither row. Tied predictions earn half. Under delayed entry that chance includes
    having entered, and counts as at least 5% of its peak.

    Parameters
    ----------
    incidence : IncidenceCurves
    y, y_train : structured arrays
        The rows scored, and those that estimate censoring. Events are 0 for censored or a cause.
    horizon : float
    entry, entry_train : array-like, optional
        Give both or neither.

    Returns
    -------
    ndarray of shape (n_causes,)
        In the order of `incidence.causes`; NaN, with a warning, for a cause without a comparable pair.
    """
    outcome = scored_outcome(incidence, y, entry, competing=True)
    (horizon,) = check_times(horizon)
    censoring = Censoring(outcome, y_train, entry_train)
    start, stop, weights = censoring.start, censoring.stop, censoring.event_weights
    if outcome.entry is not None:
        weights = _observation_weights(outcome.time, censoring.train)
    reached, indices = outcome.event & (stop <= horizon), np.empty(len(incidence.causes))
    for position, (cause, risk) in enumerate(zip(incidence.causes, incidence.at(horizon)[..., 0].T)):
        cases, rivals = reached & (outcome.cause == cause), reached & (outcome.cause != cause)
        survivors = _against_survivors(risk, cases, start, stop) * weights[cases]
        earlier = _compare(risk[cases], stop[cases], risk[rivals], stop[rivals], weights[rivals])
        credit, pairs = (survivors + earlier) @ weights[cases]
        reason = f"no event of that cause by {horizon:g} has a row to be compared with"
        indices[position] = (
            credit / pairs if pairs > 0 else not_estimable(f"Cause {cause}'s concordance", reason)
        )
    return indices


def _observation_weights(times: np.ndarray, train: Outcome) -> np.ndarray:
    """One over the chance of having entered and not been censored by each time, up to a constant."""
    times, position = np.unique(times, return_inverse=True)
    alive = np.where(times > 0, kaplan_meier(train).at(np.nextafter(times, 0))[0], 1)
    observed = at_risk(train, times) / alive
    return 1 / np.maximum(observed, max(LEAST_FOLLOWED * observed.max(initial=0), 1))[position]


def _against_survivors(
    risk: np.ndarray, cases: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """(2, n_cases): each case's credit against the rows seen to outlive it, and their number."""
    times, late = stop[cases], start > 0
    counts = _compare(risk[cases], -np.nextafter(times, np.inf), risk, -stop, np.ones(len(risk)))
    if late.any():
        counts -= _compare(risk[cases], -times, risk[late], -start[late], np.ones(late.sum()))
    return counts


def _compare(
    risk: np.ndarray, bound: np.ndarray, other_risk: np.ndarray, other_key: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """(2, n): each risk's weighted credit against the others with `other_key <= bound`, and their weight.

    This is a wavelet matrix: one pass per bit of the others' ranks, so n log n in all.
    """
    by_risk, by_key = np.argsort(other_risk), np.argsort(other_key)
    ranks = np.empty(len(by_risk), int)
    ranks[by_risk] = np.arange(len(ranks))
    ranks, weights = ranks[by_key], weights[by_key]
    taken = np.searchsorted(other_key[by_key], bound, "right")
    pairs = np.r_[0, weights.cumsum()][taken]
    limits = np.searchsorted(other_risk[by_risk], tie_limits(risk))
    low, high, lower = np.zeros_like(limits), np.array([taken, taken]), np.zeros(limits.shape)
    for bit in reversed(range(len(ranks).bit_length())):
        clear, above = (ranks >> bit) & 1 == 0, (limits >> bit) & 1 == 1
        count, weight = np.r_[0, clear.cumsum()], np.r_[0, (weights * clear).cumsum()]
        lower += above * (weight[high] - weight[low])
        low, high = (np.where(above, count[-1] + end - count[end], count[end]) for end in (low, high))
        order = np.argsort(~clear, kind="stable")
        ranks, weights = ranks[order], weights[order]
    return np.array([lower.mean(axis=0), pairs])

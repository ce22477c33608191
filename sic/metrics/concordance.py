"""Antolini's time-dependent concordance (paper Eq. 15)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from sic.curves import CELLS_AT_ONCE, GridCurves, HazardCurves, SurvivalCurves, blocks
from sic.metrics.base import not_estimable, observed_span, scored_outcome, tie_limits

ROWS_PER_STRETCH = 1024


def concordance(curves: SurvivalCurves, y: np.ndarray, *, entry: ArrayLike | None = None) -> float:
    """The share of comparable pairs in which the row that fails first has the lower survival then.

    An event at `t` is compared with each row that entered before `t` and leaves after `t`, or is censored
    at `t`. Two events at one time are not compared. Both curves are read at `t` by their own
    interpolation, and tied predictions earn half. The count is exact and its memory is linear in the rows.

    Parameters
    ----------
    curves : SurvivalCurves
    y : structured array of shape (n_rows,)
    entry : array-like of shape (n_rows,), optional
        When each row came under observation.

    Returns
    -------
    float
        1 for a perfect order and 0.5 for identical curves; NaN, with a warning, if no pair is comparable.
    """
    outcome = scored_outcome(curves, y, entry)
    start, stop = observed_span(outcome)
    events = np.flatnonzero(outcome.event)
    events = events[np.argsort(stop[events])]
    times = stop[events]
    pairs = (np.searchsorted(np.sort(start), times) - np.searchsorted(np.sort(stop), times, "right")).sum()
    if not pairs:
        return not_estimable("Ctd", "no row is seen to outlive an event")
    if isinstance(curves, HazardCurves | GridCurves):
        return float(_halves_by_stretch(curves, events, start, stop) / (2 * pairs))
    halves = 0
    for block in blocks(len(events), len(curves)):
        hazard = curves.cumulative_hazard(times[block])
        limits = tie_limits(hazard[events[block]].diagonal())
        halves += _halves(hazard, limits, times[block], start, stop)
    return float(halves / (2 * pairs))


def _halves(
    risk: np.ndarray, limits: np.ndarray, times: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> int:
    """Half credits earned by some events, pair by pair. `risk` is (n_rows, n_events)."""
    comparable = (start[:, None] < times) & (times < stop[:, None])
    return sum(int(np.count_nonzero((risk < limit) & comparable)) for limit in limits)


def _halves_by_stretch(
    curves: HazardCurves | GridCurves, events: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> int:
    halves = 0
    for stretch, first, last, share in _straight_stretches(curves, stop[events], np.sort(stop)):
        failing = events[stretch]
        times = stop[failing]
        limits = tie_limits(_between(first[failing], last[failing], share))
        throughout = (start < times[0]) & (times[-1] < stop)
        halves += _lines_below(first[throughout], last[throughout], limits.ravel(), np.tile(share, 2))
        passing = np.flatnonzero((start < times[-1]) & (times[0] < stop) & ~throughout)
        for block in blocks(len(passing), len(times)):
            rows = passing[block]
            risk = _between(first[rows, None], last[rows, None], share)
            halves += _halves(risk, limits, times, start[rows], stop[rows])
    return halves


def _between(first: np.ndarray, last: np.ndarray, share: np.ndarray) -> np.ndarray:
    return first * (1 - share) + last * share


def _straight_stretches(
    curves: HazardCurves | GridCurves, times: np.ndarray, exits: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Split the events into runs over which every row's risk moves in a straight line.

    Yields a run's positions in `times`, each row's risk at its first and last event, and how far along
    each event lies. Risks are divided by their mean, which keeps their order and nearly levels the lines.
    """
    within = np.minimum(times, curves.follow_up)  # the order of the curves is fixed from there on
    if isinstance(curves, HazardCurves):
        exposure = curves.exposure(within)
        piece, clock = np.count_nonzero(exposure, axis=1), exposure.sum(axis=1)
    else:
        piece, clock = np.searchsorted(curves.times, within, "right"), within
    cuts = np.diff(piece) + np.diff(np.searchsorted(exits, times) // ROWS_PER_STRETCH)
    for stretch in np.split(np.arange(len(times)), np.flatnonzero(cuts) + 1):
        ends, ticks = within[stretch[[0, -1]]], clock[stretch] - clock[stretch[0]]
        first, last = (
            curves.cumulative_hazard(ends) if isinstance(curves, HazardCurves) else -curves.at(ends)
        ).T
        before, after = abs(first.mean()) or 1.0, abs(last.mean()) or 1.0
        share = ticks / (ticks[-1] or 1.0)
        yield stretch, first / before, last / after, share * after / (before * (1 - share) + after * share)


def _lines_below(first: np.ndarray, last: np.ndarray, limits: np.ndarray, share: np.ndarray) -> int:
    """Count the (line, limit) pairs in which the line, read at the limit's `share`, is below the limit.

    A limit outside a line's range is settled by a search; only the few inside it are read one by one.
    """
    if not len(first):
        return 0
    order = np.argsort(first)
    first, last = first[order], last[order]
    distinct = np.flatnonzero(np.r_[True, (np.diff(first) != 0) | (np.diff(last) != 0)])
    first, last, copies = first[distinct], last[distinct], np.diff(distinct, append=len(first))
    order = np.argsort(limits)
    limits, share = limits[order], share[order]
    low = np.searchsorted(limits, np.minimum(first, last), "right")
    high = np.searchsorted(limits, np.maximum(first, last), "right")
    below = copies @ (len(limits) - high)
    inside = high - low
    cuts = np.flatnonzero(np.diff(inside.cumsum() // (CELLS_AT_ONCE // 8))) + 1
    for group in np.split(np.arange(len(first)), cuts):
        line = np.repeat(group, inside[group])
        limit = np.arange(len(line)) + np.repeat(high[group] - inside[group].cumsum(), inside[group])
        below += copies[line] @ (_between(first[line], last[line], share[limit]) < limits[limit])
    return int(below)

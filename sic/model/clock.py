"""Time as the context sees it. Only the order of times is used, so their unit cannot matter."""

import numpy as np

from sic.data import Outcome
from sic.nonparametric import at_risk, steadied

N_SCORES = 3  # a row has one score for each shape in time
MOST_PERIODS = 10
FEWEST_EVENTS_A_PERIOD = 4


class Clock:
    """The context's event times, its Kaplan-Meier cumulative hazard, and periods with equal events.

    Attributes
    ----------
    times, deaths, at_risk, jumps : ndarray of shape (n_times,)
        The distinct event times, and at each the events, the rows observed and the rise of the clock.
    steadiness : ndarray of shape (n_times,)
        Below 1 where delayed entry leaves a risk set too thin to trust.
    ends : ndarray of shape (n_periods,)
        How many of `times` have passed by the end of each period.
    shapes : ndarray of shape (n_periods, 3)
        The ways in which an effect may depend on the period: constant, drifting, and early only.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.follow_up = float(outcome.time.max())
        self.times, self.deaths = np.unique(outcome.time[outcome.event], return_counts=True)
        self.at_risk = at_risk(outcome, self.times)
        steady = steadied(self.at_risk, len(outcome))
        self.steadiness = self.at_risk / steady
        self.jumps = -np.log1p(-self.deaths / (steady + 0.5 * (self.deaths == steady)))
        self.readings = np.append(0, np.cumsum(self.jumps))

        self.n_events = int(self.deaths.sum())
        share = np.cumsum(self.deaths) / self.n_events
        n_periods = min(max(self.n_events // FEWEST_EVENTS_A_PERIOD, 1), MOST_PERIODS)
        self.ends = np.unique(np.searchsorted(share, np.arange(1, n_periods + 1) / n_periods - 1e-9)) + 1
        self.period = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        reached = share[self.ends - 1]
        self.shapes = _time_shapes(reached - np.diff(reached, prepend=0) / 2)

    def passed(self, time: np.ndarray) -> np.ndarray:
        """How many event times lie at or before each time."""
        return np.searchsorted(self.times, time, "right")

    def read(self, outcome: Outcome) -> np.ndarray:
        """The clock at each context row's exit; an event sits in the middle of its jump."""
        passed = self.passed(outcome.time)
        return self.readings[passed] - outcome.event * self.jumps[passed - 1] / 2


def _time_shapes(position: np.ndarray) -> np.ndarray:
    """The constants make the three shapes orthonormal for positions uniform on (0, 1)."""
    drift = (position - 0.5) / 0.29
    early = (np.exp(-position / 0.15) - 0.15 + 0.183 * drift) / 0.14
    return np.stack([np.ones_like(position), drift, early * (len(position) > 2)], 1)

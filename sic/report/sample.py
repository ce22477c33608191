"""The outcomes of some patients, and what can be read from them without a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sic.cohort.cohort import Cohort
from sic.data import Outcome, check_outcome
from sic.incidence import aalen_johansen
from sic.nonparametric import at_risk, event_counts, steadied
from sic.report.disclosure import SMALLEST_CELL, SMALLEST_GROUP
from sic.report.intervals import wilson


@dataclass(frozen=True)
class Sample:
    """`y` and `entry` as estimators and metrics take them, to be indexed together."""

    y: np.ndarray
    entry: np.ndarray | None = None

    @classmethod
    def of(cls, cohort: Cohort) -> "Sample":
        """A cohort's outcomes. Entry at zero for everyone is no delayed entry."""
        return cls(cohort.y, check_outcome(cohort.y, cohort.entry, competing=True).entry)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> "Sample":
        return Sample(self.y[rows], None if self.entry is None else self.entry[rows])

    @cached_property
    def outcome(self) -> Outcome:
        """The validated form."""
        return check_outcome(self.y, self.entry, competing=True)

    @property
    def followed(self) -> np.ndarray:
        """Each patient's time under observation."""
        return self.outcome.time - (0 if self.entry is None else self.entry)

    def cases(self, cause: int, horizon: float = np.inf) -> np.ndarray:
        """Who is seen to have `cause` by the horizon."""
        return (self.outcome.cause == cause) & (self.outcome.time <= horizon)

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """From when until when enough patients are under observation, if they ever are."""
        entries = [] if self.entry is None else np.nextafter(self.entry[self.entry > 0], np.inf)
        times = np.unique(np.r_[0, entries, self.outcome.time])
        enough = times[at_risk(self.outcome, times) >= SMALLEST_GROUP]
        return (float(enough[0]), float(enough[-1])) if len(enough) and enough[-1] > enough[0] else None

    def why_unchecked(self, cause: int, horizon: float) -> str:
        """Why predictions at the horizon cannot be compared with these outcomes; empty if they can."""
        if horizon > self.outcome.time.max():
            return "it lies beyond follow-up"
        if at_risk(self.outcome, np.array([horizon]))[0] < SMALLEST_GROUP:
            return f"fewer than {SMALLEST_GROUP} patients are under observation then"
        if self.cases(cause, horizon).sum() < SMALLEST_CELL:
            return f"fewer than {SMALLEST_CELL} patients have the event by then"
        return ""

    def incidence(self, cause: int, times: np.ndarray) -> np.ndarray:
        """(3, n_times): the Aalen-Johansen estimate and its 95% limits. With one cause, 1 - Kaplan-Meier.

        The variance is the delta method's, which for one cause is Greenwood's.
        """
        outcome, cases = self.outcome, self.cases(cause)
        risk, variance = np.zeros((2, len(times)))
        if cases.any():
            curves = aalen_johansen(outcome)
            steps, events = event_counts(outcome)
            own = np.bincount(np.searchsorted(steps, outcome.time[cases]), minlength=len(steps))
            size = steadied(at_risk(outcome, steps), len(outcome))
            reached = curves.at(steps)[0, np.searchsorted(curves.causes, cause)]
            free = np.r_[1, curves.survival.at(steps)[0, :-1]]
            overall, shared = events / (size * np.maximum(size - events, 1)), free * own / size**2
            alone = free * shared * (1 - own / size)
            passed = np.searchsorted(steps, times, "right")
            risk = np.r_[0, reached][passed]
            # The sum over steps of overall (risk - reached)² - 2 shared (risk - reached) + alone, by powers.
            terms = (
                alone + 2 * shared * reached + overall * reached**2,
                -2 * (shared + overall * reached),
                overall,
            )
            for power, term in enumerate(terms):
                variance += np.r_[0, term.cumsum()][passed] * risk**power
        return np.array([risk, *wilson(risk, variance, at_risk(outcome, times))])

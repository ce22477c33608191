"""Cumulative incidence under competing risks."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from sic.curves import GridCurves, Rows, SurvivalCurves, blocks, check_times
from sic.data import Outcome
from sic.nonparametric import at_risk, event_counts, steadied


class IncidenceCurves:
    """For each row and cause, the probability of having had that cause first by each time.

    Overall survival is the product of the cause-specific curves. Each of its drops is shared among the
    causes in proportion to their hazards, so incidences never fall and sum with survival to 1, also past
    follow-up. With a single cause the incidence is 1 minus its curve.

    Parameters
    ----------
    cause_curves : sequence of SurvivalCurves
        For each cause, the curves of a model that treats the other causes as censoring.
    causes : sequence of int
        The causes' codes, in the same order.
    max_steps : int, default=512
        With more event times than this, neighbouring drops are shared in the same proportions, which
        bounds the time per row. Overall survival stays exact.
    """

    def __init__(
        self, cause_curves: Sequence[SurvivalCurves], causes: ArrayLike, max_steps: int = 512
    ) -> None:
        self.cause_curves, self.causes, self.max_steps = list(cause_curves), np.asarray(causes), max_steps
        if self.causes.shape != (len(cause_curves),) or len(set(map(len, cause_curves))) != 1:
            raise ValueError("Give one set of curves for each cause, all for the same rows.")
        self.survival = cause_curves[0] if len(cause_curves) == 1 else _AllCauses(self.cause_curves)

    def __len__(self) -> int:
        return len(self.survival)

    def __repr__(self) -> str:
        return (
            f"<incidence of {len(self.causes)} causes in {len(self)} rows, follow-up to {self.follow_up:g}>"
        )

    def __getitem__(self, rows: int | slice | ArrayLike) -> "IncidenceCurves":
        """The curves of some rows, chosen by position, slice or mask."""
        chosen = object.__new__(IncidenceCurves)  # metrics select often: skip merging the times again
        curves = [curves[rows] for curves in self.cause_curves]
        vars(chosen).update(vars(self), cause_curves=curves, survival=self.survival[rows])
        return chosen

    @property
    def follow_up(self) -> float:
        """The longest follow-up that the model saw."""
        return self.survival.follow_up

    def conditional(self, survived: ArrayLike) -> "IncidenceCurves":
        """Incidence among rows still free of every cause at `survived`: one time, or one per row."""
        curves = [curves.conditional(survived) for curves in self.cause_curves]
        return IncidenceCurves(curves, self.causes, self.max_steps)

    def at(self, times: ArrayLike) -> np.ndarray:
        """Incidences, of shape (n_rows, n_causes, n_times)."""
        times = check_times(times)
        if len(self.causes) == 1:
            return 1 - self.survival.at(times)[:, None]
        steps = self.survival.times
        kept = np.linspace(len(steps) - 1, 0, min(len(steps), self.max_steps)).round().astype(int)[::-1]
        ends = np.r_[steps[kept], 2 * self.follow_up]  # past follow-up the proportions stay the same
        interval = np.searchsorted(ends, times).clip(max=len(ends) - 1)
        ends = ends[: interval.max(initial=0) + 1]
        incidence = np.empty((len(self), len(self.causes), len(times)))
        for rows in blocks(len(self), 8 * len(self.causes) * (len(ends) + len(times))):
            part = self[rows]
            incidence[rows] = part._shared(part.survival.at(times), ends, interval).transpose(1, 0, 2)
        return incidence

    def _shared(self, survival: np.ndarray, ends: np.ndarray, interval: np.ndarray) -> np.ndarray:
        """Split `1 - survival` among the causes. Each time lies in the `interval` closed by that end."""
        hazard = np.zeros((len(self.causes), len(self), len(ends) + 1))
        for position, curves in enumerate(self.cause_curves):
            hazard[position, :, 1:] = curves.cumulative_hazard(ends)
        alive = np.exp(-hazard.sum(axis=0))
        share = np.maximum(np.diff(hazard), 1e-300)
        share /= share.sum(axis=0)
        gathered = hazard  # its first column is already 0
        np.cumsum(share * (alive[:, :-1] - alive[:, 1:]), axis=2, out=gathered[..., 1:])
        return gathered[..., interval] + share[..., interval] * np.maximum(alive[:, interval] - survival, 0)


class _AllCauses(SurvivalCurves):
    def __init__(self, cause_curves: list[SurvivalCurves], times: np.ndarray | None = None) -> None:
        self.cause_curves = cause_curves
        self.times = reduce(np.union1d, (curves.times for curves in cause_curves)) if times is None else times
        self.interpolation = cause_curves[0].interpolation

    def __len__(self) -> int:
        return len(self.cause_curves[0])

    def _select(self, rows: Rows) -> "_AllCauses":
        return _AllCauses([curves[rows] for curves in self.cause_curves], self.times)

    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        return reduce(np.add, (curves.cumulative_hazard(times) for curves in self.cause_curves))

    def cumulative_hazard(self, times: ArrayLike) -> np.ndarray:
        return self._hazard_within(check_times(times))  # the tails are those of the causes' own curves


def aalen_johansen(outcome: Outcome) -> IncidenceCurves:
    """The Aalen-Johansen estimate, as one row. Its overall survival is `kaplan_meier(outcome)`.

    Parameters
    ----------
    outcome : Outcome
        From `sic.data.check_outcome(y, entry, competing=True)`.

    Returns
    -------
    IncidenceCurves
        With a curve for each cause seen.
    """
    if not outcome.event.any():
        raise ValueError("There are no events, so no cause has an incidence.")
    times, events = event_counts(outcome)
    hazard = -np.log(np.maximum(1 - events / steadied(at_risk(outcome, times), len(outcome)), 1e-16))
    causes, curves = np.unique(outcome.cause[outcome.event]), []
    for cause in causes:
        own = np.bincount(np.searchsorted(times, outcome.time[outcome.cause == cause]), minlength=len(times))
        curves.append(GridCurves(times, np.exp(-np.cumsum(hazard * own / np.maximum(events, 1)))[None]))
    return IncidenceCurves(curves, causes, max_steps=len(times))

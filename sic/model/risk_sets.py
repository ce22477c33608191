"""The baseline hazard that fits given relative hazards: Breslow's estimate, with ties and delayed entry."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from sic.data import Outcome
from sic.model.clock import Clock
from sic.model.tensors import tensor

LARGEST_LOG_RATE = 60.0  # sums of such rates still fit in single precision
SLIGHT_TIES = 0.02  # below this mean jump, tied events sit in the middle of it to within 0.2%
MOST_TIE_PASSES = 50


class Marks:
    """Where each row's exit, or entry, falls among the event times."""

    def __init__(self, clock: Clock, passed: np.ndarray) -> None:
        self.passed = torch.as_tensor(passed)
        self.period = torch.as_tensor(np.append(0, clock.period)[passed])[None]
        self.beyond = (torch.arange(len(clock.ends))[:, None] < self.period).float()  # (n_periods, n_rows)


class RiskSets:
    """Sums over the rows at risk, for rates of shape (n_periods, n_rows), in time linear in the rows.

    Sums by event time are indexed from 1; place 0 gathers the rows that leave before any event.
    """

    def __init__(self, clock: Clock, outcome: Outcome) -> None:
        passed = clock.passed(outcome.time)
        self.exit, self.entry = Marks(clock, passed), None
        self.spans = self.exit.beyond
        if outcome.entry is not None:
            self.entry = Marks(clock, clock.passed(outcome.entry) * (outcome.entry > 0))
            self.spans = self.spans - self.entry.beyond
        self.shapes, self.deaths = tensor(clock.shapes), torch.as_tensor(clock.deaths.astype(float))
        self.n_events, self.event = clock.n_events, torch.as_tensor(outcome.event.astype(float))
        bounds = np.append(0, clock.ends)
        self.bounds, self.period = torch.as_tensor(bounds), torch.as_tensor(clock.period)
        self.period_start = torch.as_tensor(np.append(0, bounds[clock.period]))
        self.period_end = torch.as_tensor(bounds[clock.period + 1])
        self.observed = self.shapes.T.index_select(1, self.exit.period[0]) * self.event.float()
        tied_with_others = 1 - 1 / clock.deaths
        self.tied = torch.as_tensor(tied_with_others[passed - 1] * outcome.event)
        self.heavy_ties = (tied_with_others * clock.jumps) @ clock.deaths > SLIGHT_TIES * clock.n_events

    def rates(self, scores: Tensor) -> Tensor:
        """Relative hazards from (3, n_rows) scores, one for each of the clock's shapes."""
        return (self.shapes @ scores).clamp(-LARGEST_LOG_RATE, LARGEST_LOG_RATE).exp()

    def baseline(self, rates: Tensor) -> tuple[Tensor, Tensor]:
        """The jumps under which expected and observed events agree, and each row's unspent share of its own.

        Tied events happened somewhere within their jump. Each is placed at its expected share, which
        depends on the jump, so the two are iterated. A lone event spends all of it, as in Cox's model.
        """
        at_exit = rates.gather(0, self.exit.period)[0].double()
        total = (rates * self.spans).sum(1).double().index_select(0, self.period)
        total = total + self._within_period(self.exit, at_exit)
        if self.entry is not None:
            total = total - self._within_period(self.entry, rates.gather(0, self.entry.period)[0].double())
        # No risk set is lighter than its own events, whatever the subtractions have rounded to.
        total = torch.maximum(total, self._by_time(self.exit, at_exit * self.event))
        unspent = self.tied / 2
        for _ in range(MOST_TIE_PASSES):
            jumps = self.deaths / (total - self._by_time(self.exit, at_exit * unspent))
            if not self.heavy_ties:
                break
            hazard = (at_exit * jumps[self.exit.passed - 1]).detach().clamp(1e-5, 50)
            revised = self.tied * (1 - 1 / hazard + 1 / hazard.expm1())
            if (revised - unspent).abs().sum() < 3e-4 * self.n_events:
                break
            unspent = revised
        return jumps, unspent

    def _by_time(self, marks: Marks, rates: Tensor) -> Tensor:
        return rates.new_zeros(len(self.period) + 1).index_add_(0, marks.passed, rates)[1:]

    def _within_period(self, marks: Marks, rates: Tensor) -> Tensor:
        """For each event time, the summed rate of the marks from there to the end of its period."""
        ahead = self._by_time(marks, rates).flip(0).cumsum(0).flip(0)
        return ahead - pad(ahead, (0, 1)).index_select(0, self.period_end)

    def exposure(self, jumps: Tensor, unspent: Tensor) -> Tensor:
        """The baseline hazard that each row met in each period, (n_periods, n_rows)."""
        jumps = pad(jumps, (1, 0))
        cumulative = jumps.cumsum(0)
        into_period = cumulative - cumulative.index_select(0, self.period_start)
        exposure = self.spans * cumulative.index_select(0, self.bounds).diff().float()[:, None]
        last = into_period.index_select(0, self.exit.passed)
        last.addcmul_(unspent, jumps.index_select(0, self.exit.passed), value=-1)
        exposure.scatter_add_(0, self.exit.period, last.float()[None])
        if self.entry is not None:
            missed = into_period.index_select(0, self.entry.passed)
            exposure.scatter_add_(0, self.entry.period, -missed.float()[None]).clamp_(min=0)
        return exposure

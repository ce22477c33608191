"""The baseline hazard that fits given relative hazards: Breslow's estimate, with ties and delayed entry."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.data import Outcome
from sic.model.clock import Clock
from sic.model.tensors import tensor

LARGEST_LOG_RATE = 40.0  # sums of such rates still fit in single precision
MOST_TIE_PASSES = 50


class Marks:
    """Where each row's exit, or entry, falls among the event times."""

    def __init__(self, clock: Clock, passed: np.ndarray) -> None:
        self.passed = torch.as_tensor(passed)
        self.period = torch.as_tensor(np.append(0, clock.period)[passed])[None]
        self.beyond = (torch.arange(len(clock.ends))[:, None] < self.period).float()  # (n_periods, n_rows)


@dataclass(frozen=True)
class Jumps:
    jumps: Tensor  # (n_times,)
    unspent: Tensor  # for each tied event, the share of its jump that it was no longer at risk for


class RiskSets:
    """Sums over the rows at risk, for rates of shape (n_periods, n_rows), in time linear in the rows."""

    def __init__(self, clock: Clock, outcome: Outcome) -> None:
        passed = clock.passed(outcome.time)
        self.exit, self.entry = Marks(clock, passed), None
        self.spans = self.exit.beyond
        if outcome.entry is not None:
            self.entry = Marks(clock, clock.passed(outcome.entry) * (outcome.entry > 0))
            self.spans = self.spans - self.entry.beyond
        self.shapes, self.deaths = tensor(clock.shapes), torch.as_tensor(clock.deaths).double()
        self.period, self.bounds = torch.as_tensor(clock.period), torch.as_tensor(np.append(0, clock.ends))
        self.period_end = self.bounds[self.period + 1]
        self.event = tensor(outcome.event)
        self.observed = self.shapes.index_select(0, self.exit.period[0]) * self.event[:, None]
        tied = np.flatnonzero(outcome.event & (clock.deaths[passed - 1] > 1))
        self.tied, self.tied_time = torch.as_tensor(tied), torch.as_tensor(passed[tied] - 1)
        self.tied_with_others = 1 - 1 / self.deaths[self.tied_time]

    def rates(self, scores: Tensor) -> Tensor:
        """Relative hazards from each row's three scores, one for each of the clock's shapes."""
        return (self.shapes @ scores.T).clamp(-LARGEST_LOG_RATE, LARGEST_LOG_RATE).exp()

    def baseline(self, rates: Tensor) -> Jumps:
        """The jumps under which expected and observed events agree at every time.

        Tied events happened somewhere within their jump. Each is placed at its expected share, which
        depends on the jump, so the two are iterated. A lone event keeps all of it, as in Cox's model.
        """
        at_exit = rates.gather(0, self.exit.period)[0].double()
        total = (rates * self.spans).sum(1).double()[self.period] + self._within_period(self.exit, at_exit)
        if self.entry is not None:
            total = total - self._within_period(self.entry, rates.gather(0, self.entry.period)[0].double())
        dying = at_exit.new_zeros(len(total) + 1).index_add(0, self.exit.passed, at_exit * self.event)[1:]
        total = torch.maximum(total, dying)  # guards the subtractions against rounding
        if not len(self.tied):
            return Jumps(self.deaths / total, self.tied_with_others)
        tied_rates, unspent = at_exit[self.tied], self.tied_with_others / 2
        for _ in range(MOST_TIE_PASSES):
            jumps = self.deaths / total.index_add(0, self.tied_time, tied_rates * unspent, alpha=-1)
            hazard = (tied_rates * jumps[self.tied_time]).detach().clamp(1e-5, 50)
            revised = self.tied_with_others * (1 - 1 / hazard + 1 / hazard.expm1())
            if (revised - unspent).abs().max() < 1e-3:
                break
            unspent = revised
        return Jumps(jumps, unspent)

    def _within_period(self, marks: Marks, rates: Tensor) -> Tensor:
        """For each event time, the summed rate of the marks from there to the end of its period."""
        by_time = rates.new_zeros(len(self.period) + 2).index_add(0, marks.passed, rates)[1:]
        ahead = by_time.flip(0).cumsum(0).flip(0)
        return ahead[:-1] - ahead[self.period_end]

    def exposure(self, baseline: Jumps) -> Tensor:
        """The baseline hazard that each row met in each period, (n_periods, n_rows)."""
        cumulative = torch.nn.functional.pad(baseline.jumps.cumsum(0), (1, 0))
        edges = cumulative[self.bounds]
        exposure = self.spans * edges.diff().float()[:, None]
        last = cumulative[self.exit.passed] - edges[self.exit.period]
        last[0, self.tied] -= baseline.unspent * baseline.jumps[self.tied_time]
        exposure.scatter_add_(0, self.exit.period, last.float())
        if self.entry is not None:
            missed = cumulative[self.entry.passed] - edges[self.entry.period]
            exposure.scatter_add_(0, self.entry.period, -missed.float()).clamp_(min=0)
        return exposure

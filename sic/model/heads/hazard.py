"""The compact model's head: a hazard ratio per period, on a baseline with Kaplan-Meier's detail."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from sic.curves import HazardCurves
from sic.data import Outcome
from sic.model.clock import N_SCORES
from sic.model.heads.base import Head
from sic.model.risk_sets import LARGEST_LOG_RATE
from sic.model.task import Context
from sic.model.tensors import array, soft_clip, tensor

TAMED_FROM = 10.0  # a query row's expected events count logarithmically past this


@dataclass(frozen=True)
class Baseline:
    """The context's baseline hazard. `times`, `deaths`, `ends` and `shapes` are those of its `Clock`."""

    times: np.ndarray
    deaths: np.ndarray
    ends: np.ndarray
    shapes: Tensor
    follow_up: float
    jumps: Tensor  # of the cumulative hazard, for scores of zero
    pooled_jumps: np.ndarray  # the same without covariates
    shape_weights: Tensor  # the shapes' average over comparable pairs of rows
    n_rows: int

    @property
    def period(self) -> np.ndarray:
        return np.searchsorted(self.ends, np.arange(len(self.times)), "right")

    def cumulative(self, jumps: Tensor) -> tuple[Tensor, Tensor]:
        """The running total from 0, and its values at the periods' edges."""
        total = pad(jumps.cumsum(0), (1, 0))
        return total, total[torch.as_tensor(np.append(0, self.ends))]

    def curves(self, rates: np.ndarray, jumps: Tensor) -> HazardCurves:
        total, edges = map(array, self.cumulative(jumps))
        if self.follow_up == self.times[-1]:
            return HazardCurves(self.times, total[1:], rates, edges)
        return HazardCurves(
            np.append(self.times, self.follow_up), np.append(total[1:], total[-1]), rates, edges
        )


class HazardHead(Head):
    """The first three channels of `h` are log hazard ratios, one for each of the clock's shapes.

    A small network corrects them from the other channels. With the compact backbone those say how
    uncertain the scores are, and an uncertain score should give a flatter curve.
    """

    context_channels = N_SCORES

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.of_row, self.of_period = (
            nn.Linear(width - N_SCORES + 2, hidden),
            nn.Linear(2, hidden, bias=False),
        )
        self.of_score, self.correction = nn.Parameter(torch.randn(hidden) / 5), nn.Linear(hidden, 1)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def summarise(self, context: Context, h_context: Tensor) -> Baseline:
        clock, risk_sets = context.clock, context.risk_sets
        jumps = risk_sets.baseline(risk_sets.rates(h_context.T))[0] * torch.as_tensor(clock.steadiness)
        pairs = np.bincount(clock.period, clock.deaths * clock.at_risk)
        return Baseline(
            clock.times,
            clock.deaths,
            clock.ends,
            risk_sets.shapes,
            clock.follow_up,
            jumps,
            clock.jumps,
            tensor(pairs @ clock.shapes / pairs.sum()),
            len(h_context),
        )

    def _log_rates(self, h: Tensor, summary: Baseline) -> Tensor:
        """(n_rows, n_periods)."""
        log_rates = (h[:, :N_SCORES] @ summary.shapes.T).clamp(-LARGEST_LOG_RATE, LARGEST_LOG_RATE)
        edges, pooled = (
            summary.cumulative(jumps)[1] for jumps in (summary.jumps, torch.as_tensor(summary.pooled_jumps))
        )
        relative = soft_clip(log_rates + (edges.diff() / pooled.diff()).clamp(min=1e-30).log().float(), 8)
        variance = (2 * h[:, N_SCORES, None] - 2).clamp(max=1.4).exp()
        rows = self.of_row(torch.cat([h[:, N_SCORES:], variance, relative.mean(1, keepdim=True)], 1))
        periods = self.of_period(torch.stack([summary.shapes[:, 1], pooled[1:].log().float() / 2], 1))
        hidden = (rows[:, None] + periods).addcmul_(relative[..., None], self.of_score)
        return log_rates + soft_clip(self.correction(gelu(hidden))[..., 0], 5)

    def loss(self, h: Tensor, query: Outcome, summary: Baseline) -> Tensor:
        """Kaplan-Meier's log-likelihood less ours, per query row."""
        pooled = torch.as_tensor(summary.pooled_jumps)
        log_rates = self._log_rates(h, summary).double()
        ours = _log_likelihood(log_rates, summary.jumps, query, summary)
        gain = ours - _log_likelihood(torch.zeros_like(log_rates), pooled, query, summary)
        # Gains are smaller in large cohorts and in those with few events, which matter as much.
        n_events = summary.deaths.sum()
        return -gain.float() * (n_events / 200) ** 0.25 / (n_events / summary.n_rows + 0.1) ** 0.5

    def curves(self, h: Tensor, summary: Baseline) -> HazardCurves:
        log_rates = torch.cat([self._log_rates(rows, summary) for rows in h.split(4096)])
        return summary.curves(array(log_rates.double().exp()), summary.jumps)

    def risk(self, h: Tensor, summary: Baseline) -> np.ndarray:
        return array(h[:, :N_SCORES] @ summary.shape_weights)


def _log_likelihood(log_rates: Tensor, jumps: Tensor, query: Outcome, summary: Baseline) -> Tensor:
    """An event counts at the next of the context's event times; past the last one it is censored."""
    following = np.searchsorted(summary.times, query.time)
    events = np.flatnonzero(query.event & (following < len(summary.times)))
    passed = np.searchsorted(summary.times, query.time, "right")
    tied = torch.as_tensor(passed[events] > following[events])
    passed[events] = following[events]

    total, edges = summary.cumulative(jumps)
    exposure = torch.minimum((total[torch.as_tensor(passed), None] - edges[:-1]).clamp(min=0), edges.diff())
    expected = (exposure * log_rates.exp()).sum(1)
    expected = expected.clamp(max=TAMED_FROM) + TAMED_FROM * (expected / TAMED_FROM).clamp(min=1).log()
    at = following[events]
    log_hazard = (
        log_rates[torch.as_tensor(events), torch.as_tensor(summary.period[at])]
        + jumps[torch.as_tensor(at)].log()
    )
    within_jump = (-(-log_hazard.clamp(-30, 4).exp()).expm1()).log()  # a tied event's exact probability
    return (torch.where(tied, within_jump, log_hazard).sum() - expected.sum()) / len(query)

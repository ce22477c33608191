"""The DeepSurv head of the paper's Figure 8: one log hazard ratio a row, on Breslow's baseline."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.curves import HazardCurves
from sic.data import Outcome
from sic.model.heads.base import Head, readout
from sic.model.task import Context
from sic.model.tensors import array, soft_clip
from sic.nonparametric import Breslow


@dataclass(frozen=True)
class CoxBaseline:
    times: np.ndarray
    cumulative_hazard: np.ndarray
    centre: float


def partial_likelihood_loss(log_risk: Tensor, outcome: Outcome) -> Tensor:
    """Cox's negative log partial likelihood per event, with Breslow's rule for ties."""
    latest_first, events = np.argsort(-outcome.time), np.flatnonzero(outcome.event)
    n_at_risk = np.searchsorted(-outcome.time[latest_first], -outcome.time[events], "right")
    log_totals = log_risk[torch.as_tensor(latest_first)].logcumsumexp(0)[torch.as_tensor(n_at_risk - 1)]
    return (log_totals - log_risk[torch.as_tensor(events)]).sum() / max(len(events), 1)


class DeepSurvHead(Head):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.context_channels, self.score = width, readout(width, 1)

    def _log_risk(self, h: Tensor) -> Tensor:
        return soft_clip(self.score(h)[:, 0], 30)

    def summarise(self, context: Context, h_context: Tensor) -> CoxBaseline:
        breslow = Breslow(context.outcome, array(self._log_risk(h_context)))
        return CoxBaseline(breslow.times, breslow.baseline, breslow.centre)

    def loss(self, h: Tensor, query: Outcome, summary: CoxBaseline) -> Tensor:
        return partial_likelihood_loss(self._log_risk(h), query)

    def curves(self, h: Tensor, summary: CoxBaseline) -> HazardCurves:
        return HazardCurves(summary.times, summary.cumulative_hazard, np.exp(self.risk(h, summary)))

    def risk(self, h: Tensor, summary: CoxBaseline) -> np.ndarray:
        return array(self._log_risk(h)) - summary.centre

"""The paper's head: DeepHit's distribution over quantile bins (Section 3.2, Appendix C)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.curves import GridCurves
from sic.data import Outcome
from sic.model.heads.base import Head, readout
from sic.model.task import Context
from sic.model.tensors import array, tensor

IMPOSSIBLE = -1e4  # the logit of a bin that tied times leave empty


@dataclass(frozen=True)
class Bins:
    cuts: np.ndarray  # (n_bins,) upper ends; the last is the longest follow-up
    offsets: Tensor  # (n_bins + 1,) added to the logits; the last is for surviving all bins


def likelihood_loss(log_mass: Tensor, index: Tensor, event: Tensor) -> Tensor:
    """The mean negative log-likelihood. A censored row is known to have outlived bin `index`."""
    log_remaining = log_mass.flip(1).logcumsumexp(1).flip(1)
    rows = torch.arange(len(index))
    return -torch.where(event, log_mass[rows, index], log_remaining[rows, index + 1]).mean()


def ranking_loss(log_mass: Tensor, index: Tensor, event: Tensor, sigma: float) -> Tensor:
    """The mean of `exp(-(F_i(t_i) - F_j(t_i)) / sigma)` over admissible pairs, summed bin by bin."""
    scaled = log_mass.exp().cumsum(1).double() / sigma
    bins = torch.arange(log_mass.shape[1])
    fails = event[:, None] & (index[:, None] == bins)
    outlives = (index[:, None] >= bins) & ~fails
    total = ((-scaled).exp() * fails).sum(0) @ (scaled.exp() * outlives).sum(0)
    return total.float() / (fails.sum(0) * outlives.sum(0)).sum().clamp(min=1)


class DeepHitHead(Head):
    """Bins hold equal drops of the context's Kaplan-Meier curve, as in pycox.

    Parameters
    ----------
    alpha : weight of the likelihood; the ranking loss gets `1 - alpha`.
    sigma : scale of the ranking loss.
    from_kaplan_meier : whether the logits are corrections to the context's Kaplan-Meier masses.
    """

    def __init__(self, width: int, bins: int, alpha: float, sigma: float, from_kaplan_meier: bool) -> None:
        super().__init__()
        self.bins, self.alpha, self.sigma, self.from_kaplan_meier = bins, alpha, sigma, from_kaplan_meier
        self.logits = readout(width, bins + 1)

    def summarise(self, context: Context, h_context: Tensor) -> Bins:
        clock = context.clock
        failed = -np.expm1(-clock.readings[1:])
        ends = np.searchsorted(failed, failed[-1] * (np.arange(1, self.bins + 1) / self.bins - 1e-9))
        mass = np.diff(failed[ends], prepend=0, append=1)
        offsets = np.log(mass.clip(1e-12)) * self.from_kaplan_meier
        cuts = np.where(ends == ends[-1], clock.follow_up, clock.times[ends])
        return Bins(cuts, tensor(np.where(mass > 0, offsets, IMPOSSIBLE)))

    def _log_mass(self, h: Tensor, summary: Bins) -> Tensor:
        return (self.logits(h) + summary.offsets).log_softmax(1)

    def loss(self, h: Tensor, query: Outcome, summary: Bins) -> Tensor:
        # As in pycox, events round up to a cut, censorings down, and all past the last cut is censored.
        event = query.event & (query.time <= summary.cuts[-1])
        up, down = (np.searchsorted(summary.cuts, query.time, side) for side in ("left", "right"))
        labels = torch.as_tensor(np.where(event, up, down - 1)), torch.as_tensor(event)
        log_mass = self._log_mass(h, summary)
        ranking = ranking_loss(log_mass, *labels, self.sigma)
        return self.alpha * likelihood_loss(log_mass, *labels) + (1 - self.alpha) * ranking

    def _survival(self, h: Tensor, summary: Bins) -> np.ndarray:
        remaining = array(self._log_mass(h, summary).double().exp().flip(1).cumsum(1).flip(1))
        return remaining[:, 1:] / remaining[:, :1]

    def curves(self, h: Tensor, summary: Bins) -> GridCurves:
        times, first = np.unique(summary.cuts, return_index=True)
        return GridCurves(times, self._survival(h, summary)[:, first], "linear")

    def risk(self, h: Tensor, summary: Bins) -> np.ndarray:
        return np.log(-np.log(self._survival(h, summary).mean(1).clip(1e-300, 1 - 1e-15)))

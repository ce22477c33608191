"""The DeepEH head of the paper's Figure 8: extended hazards with a kernel baseline (Zhong et al., 2021)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.curves import GridCurves
from sic.data import Outcome
from sic.model.heads.base import Head, readout
from sic.model.task import Context
from sic.model.tensors import array, soft_clip, tensor

GRID_POINTS = 256


@dataclass(frozen=True)
class LogTime:
    """Standardised log-time, so that one bandwidth suits every table. A time of 0 is floored."""

    floor: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, time: np.ndarray) -> "LogTime":
        floor = time[time > 0].min() / 2 if time.any() else 1.0
        logs = np.log(np.maximum(time, floor))
        return cls(float(floor), float(logs.mean()), float(logs.std()) or 1.0)

    def __call__(self, time: np.ndarray) -> np.ndarray:
        return (np.log(np.maximum(time, self.floor)) - self.centre) / self.spread


@dataclass(frozen=True)
class KernelBaseline:
    log_time: LogTime
    times: np.ndarray  # at which curves are given
    grid: np.ndarray  # of accelerated log-times
    cumulative_hazard: np.ndarray


def smoothed_hazard(at: Tensor, accelerated: Tensor, log_weight: Tensor, event: Tensor) -> Tensor:
    """The kernel density of events over the smoothed, weighted risk set, at accelerated log-times."""
    bandwidth = 1.3 * len(accelerated) ** -0.2
    distance = (accelerated - at[:, None]) / bandwidth
    density = (-0.5 * distance**2).exp() @ event / (bandwidth * (2 * np.pi) ** 0.5)
    return density / (torch.special.ndtr(distance) @ log_weight.exp() + 1e-12)


class DeepEHHead(Head):
    """Two scores a row, as in Eq. 3: one speeds up the clock, and one scales the hazard."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context_channels, self.scores = width, readout(width, 2)

    def _speed_and_weight(self, h: Tensor) -> tuple[Tensor, Tensor]:
        log_speed, log_risk = soft_clip(self.scores(h), 10).T
        return log_speed, log_risk - log_speed

    @torch.no_grad()
    def summarise(self, context: Context, h_context: Tensor) -> KernelBaseline:
        outcome, (log_speed, log_weight) = context.outcome, self._speed_and_weight(h_context)
        log_time = LogTime.fit(outcome.time)
        accelerated = tensor(log_time(outcome.time)) + log_speed
        grid = torch.linspace(accelerated.min() - 2, accelerated.max(), GRID_POINTS)
        hazard = smoothed_hazard(grid, accelerated, log_weight, tensor(outcome.event))
        cumulative = np.append(0, array(torch.cumulative_trapezoid(hazard, grid)))
        times = np.unique(np.quantile(outcome.time, np.linspace(0, 1, 100)))
        return KernelBaseline(log_time, times, array(grid), cumulative)

    def loss(self, h: Tensor, query: Outcome, summary: KernelBaseline) -> Tensor:
        log_speed, log_weight = self._speed_and_weight(h)
        accelerated, events = tensor(summary.log_time(query.time)) + log_speed, torch.as_tensor(query.event)
        hazard = smoothed_hazard(accelerated[events], accelerated, log_weight, events.float())
        return -(log_weight[events] + hazard.log()).sum() / len(h)

    def _cumulative_hazard(self, h: Tensor, summary: KernelBaseline) -> np.ndarray:
        log_speed, log_weight = (array(score)[:, None] for score in self._speed_and_weight(h))
        accelerated = summary.log_time(summary.times) + log_speed
        return np.exp(log_weight) * np.interp(accelerated, summary.grid, summary.cumulative_hazard)

    def curves(self, h: Tensor, summary: KernelBaseline) -> GridCurves:
        return GridCurves(summary.times, np.exp(-self._cumulative_hazard(h, summary)), "linear")

    def risk(self, h: Tensor, summary: KernelBaseline) -> np.ndarray:
        return np.log(self._cumulative_hazard(h, summary).mean(1) + 1e-300)

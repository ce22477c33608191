"""Learning-rate schedules (paper Appendix D)."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    """A linear warm-up to `peak`, a plateau until `decay_from`, then a decay to `final`.

    `warmup` and `decay_from` are shares of the run. `power` shapes the polynomial decay.
    """

    decay: Literal["cosine", "polynomial"]
    peak: float
    final: float = 0.0
    warmup: float = 0.0
    decay_from: float = 0.0
    power: float = 1.0

    def rate(self, step: int, steps: int) -> float:
        """The rate of a step, counted from 0."""
        if step + 1 < self.warmup * steps:
            return self.peak * (step + 1) / (self.warmup * steps)
        start = max(self.warmup, self.decay_from)
        done = max(step / steps - start, 0) / (1 - start)
        left = (1 + math.cos(math.pi * done)) / 2 if self.decay == "cosine" else (1 - done) ** self.power
        return self.final + (self.peak - self.final) * left

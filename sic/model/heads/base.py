"""What every head offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from torch import Tensor, nn

from sic.curves import SurvivalCurves
from sic.data import Outcome
from sic.model.task import Context
from sic.model.tensors import mlp


class Head(nn.Module, ABC):
    """Turns one table's `h (n_rows, width)` into a loss or into curves. Built as `Head(width, ...)`."""

    context_channels = 0  # how many leading channels of the context's own `h` the summary reads

    @abstractmethod
    def summarise(self, context: Context, h_context: Tensor) -> Any:
        """Bins, time scale and baseline, from the context alone: a dataclass of arrays and numbers."""

    @abstractmethod
    def loss(self, h: Tensor, query: Outcome, summary: Any) -> Tensor:
        """Finite, with a finite gradient, even if no query row has an event."""

    @abstractmethod
    def curves(self, h: Tensor, summary: Any) -> SurvivalCurves: ...

    @abstractmethod
    def risk(self, h: Tensor, summary: Any) -> np.ndarray:
        """One number a row, on the scale of a log hazard; higher is riskier."""


def readout(width: int, outputs: int) -> nn.Sequential:
    """The layers that turn `h` into a head's numbers, sized like TabICL's decoder."""
    return mlp(width, outputs, max(2 * width, 64))

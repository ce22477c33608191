"""The paper's time-event embedding (Section 3.2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sic.model.task import Context
from sic.model.tensors import mlp, tensor


class TimeEventEmbedding(nn.Module):
    """`Linear(OneHot(event)) * MLP(time)`. Time enters as the context's cumulative hazard and its log."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.event, self.time = nn.Linear(2, width), mlp(2, width, width)

    def forward(self, contexts: Sequence[Context]) -> Tensor:
        """(batch, n_rows, width)."""
        hazard = tensor(np.stack([context.clock.read(context.outcome) for context in contexts]))
        event = tensor(np.stack([context.outcome.event for context in contexts]))
        time = torch.stack([hazard, (hazard + 0.005).log() / 2 + 0.5], -1)
        return self.event(torch.stack([1 - event, event], -1)) * self.time(time)

"""What every backbone offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from sic.model.columns import Columns
from sic.model.task import Context


@dataclass(frozen=True)
class Encoding:
    """A batch of contexts, read once.

    Attributes
    ----------
    state : what `decode` needs. Dataclasses, lists, arrays and numbers only, so that it can be stored.
    scores : the leading channels of `h` for each context's own rows, if they came at no cost.
    draft : an intermediate fit, for an auxiliary loss.
    """

    state: Any
    scores: Sequence[Tensor] | None = None
    draft: "Encoding | None" = None


class Backbone(nn.Module, ABC):
    """Maps a context and query rows to `h (batch, n_query, width)`. It never sees query outcomes."""

    width: int
    keeps_context: bool  # whether the state holds something for each context row

    @abstractmethod
    def encode(self, contexts: Sequence[Context], columns: Sequence[Columns]) -> Encoding:
        """Read contexts that have equally many rows."""

    @abstractmethod
    def decode(self, state: Any, columns: Sequence[Columns], queries: Sequence[np.ndarray]) -> Tensor:
        """`h` for equally many rows of each table. Rows do not influence one another."""

"""What a network is given: a context with outcomes, and query rows without them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sic.data import Outcome, SurvivalTable
from sic.model.clock import Clock
from sic.model.risk_sets import RiskSets


@dataclass(frozen=True)
class Context:
    """A cohort with at least one event. `x` and `categorical` are as in `SurvivalTable`."""

    x: np.ndarray
    categorical: np.ndarray
    outcome: Outcome
    unshrunk: tuple[int, ...] = ()  # columns whose main effect gets a wide prior
    on_progress: Callable[[float], object] = lambda share: None

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.outcome)

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.clock, self.outcome)


@dataclass(frozen=True)
class Task:
    """One synthetic table, split for training."""

    context: Context
    query_x: np.ndarray
    query: Outcome

    @classmethod
    def split(cls, table: SurvivalTable, n_context: int) -> "Task":
        seen, held_out = (
            Outcome(table.time[rows], table.event[rows].astype(int))
            for rows in (slice(n_context), slice(n_context, None))
        )
        return cls(Context(table.x[:n_context], table.categorical, seen), table.x[n_context:], held_out)

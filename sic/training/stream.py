"""From a prior to batches of tasks. A batch depends on its seed alone, not on what was drawn before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sic.model.task import Task
from sic.prior.base import Prior, Range, Rng, log_uniform, pick

MOST_REJECTIONS = 1000


@dataclass(frozen=True)
class Shapes:
    """Ranges of table sizes.

    Rows are log-uniform. Without `queries`, they are split by a uniform `context_share`; with it, they
    all form the context and that many query rows are added.
    """

    rows: Range
    features: Range
    log_features: bool = True
    context_share: Range = (0.5, 0.9)
    queries: int | None = None
    least_event_share: float = 0.0
    weight: float = 1.0

    def draw(self, rng: Rng) -> tuple[int, int, int]:
        """Context rows, all rows, features."""
        rows = round(log_uniform(rng, *self.rows))
        low, high = self.features
        features = int(log_uniform(rng, low, high + 1) if self.log_features else rng.uniform(low, high + 1))
        if self.queries is None:
            return round(rows * rng.uniform(*self.context_share)), rows, features
        return rows, rows + self.queries, features

    def grown_from(self, start: "Shapes", share: float) -> "Shapes":
        """The ranges part of the way from `start` to these."""
        rows, features = (
            np.array(first) ** (1 - share) * np.array(last) ** share
            for first, last in ((start.rows, self.rows), (start.features, self.features))
        )
        events = start.least_event_share * (1 - share) + self.least_event_share * share
        return replace(self, rows=rows.tolist(), features=features.tolist(), least_event_share=events)


@dataclass(frozen=True)
class Curriculum:
    """Tables start at the sizes `start` and reach their full sizes after the share `until` of the run."""

    start: Shapes
    until: float


@dataclass(frozen=True)
class Stream:
    prior: Prior
    shapes: Sequence[Shapes]
    batch_size: int
    curriculum: Curriculum | None = None

    def batch(self, seed: Sequence[int], progress: float = 1.0) -> list[Task]:
        """Tables of one shape, each with an event in its context."""
        rng = np.random.default_rng(seed)
        shapes = self.shapes[pick(rng, [each.weight for each in self.shapes])]
        if self.curriculum is not None and progress < self.curriculum.until:
            shapes = shapes.grown_from(self.curriculum.start, progress / self.curriculum.until)
        n_context, n_rows, n_features = shapes.draw(rng)
        n_features = int(min(n_features, self.prior.widest))
        tables = islice(self.prior.tables(rng, n_rows, n_features), MOST_REJECTIONS + self.batch_size)
        usable = (table for table in tables if table.event[:n_context].mean() > shapes.least_event_share)
        tasks = [Task.split(table, n_context) for table in islice(usable, self.batch_size)]
        if len(tasks) < self.batch_size:
            raise ValueError(f"The prior gives too few events for {shapes}.")
        return tasks

"""Cox's likelihood for a set of terms, with the baseline profiled out. The code that sums over rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.model.backbones.compact.terms import Terms
from sic.model.clock import N_SCORES
from sic.model.risk_sets import RiskSets
from sic.model.task import Context
from sic.model.tensors import array, in_parts, take, tensor, thin_product

BLOCK_ROWS = 4096
FEWEST_SAMPLED = 2200
FEWEST_OF_A_KIND = 30  # sampled rows that share a rare value
HALF_PRECISION_CELLS = 150_000_000


class Design:
    """The values of every context row, in blocks, and a weighted sample of the rows.

    Scores always use every row. Curvature costs the square of the number of terms, and only steers the
    steps and sizes the evidence, so in a large cohort it comes from the sample.
    """

    def __init__(self, n_rows: int, build: Callable[[slice], Tensor], sample: tuple[Tensor, Tensor] | None):
        self.n_rows, self.sample, self.values = n_rows, sample, torch.empty(n_rows, 0)
        self.blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, n_rows, BLOCK_ROWS)]
        self._store((rows, build(rows)) for rows in self.blocks)

    def _store(self, parts: Iterator[tuple[slice, Tensor]]) -> None:
        """Into one matrix, over the old values where they fit: fresh memory is slow, and fragments."""
        matrix = self.values
        for rows, values in parts:
            width = values.shape[1]
            if len(self.blocks) == 1:
                matrix = values
                continue
            if rows.start == 0 and (width > matrix.shape[1] or torch.is_grad_enabled()):
                precision = torch.half if self.n_rows * width > HALF_PRECISION_CELLS else torch.float
                matrix = torch.empty(self.n_rows, width, dtype=precision)
            matrix[rows, :width] = values
        self.values = matrix[:, :width]

    def __iter__(self) -> Iterator[tuple[slice, Tensor]]:
        """Blocks in single precision, each valid until the next."""
        if self.values.dtype == torch.float:
            return ((rows, self.values[rows]) for rows in self.blocks)
        scratch = torch.empty(BLOCK_ROWS, self.values.shape[1])
        return ((rows, scratch[: self.n_rows - rows.start].copy_(self.values[rows])) for rows in self.blocks)

    def rebuild(self, layer: Callable[[Tensor], Tensor]) -> None:
        self._store((rows, layer(values)) for rows, values in self)

    def sampled(self) -> Tensor:
        return self.values if self.sample is None else self.values.index_select(0, self.sample[0]).float()


def draw_sample(context: Context, features: Tensor, residual: Tensor) -> tuple[Tensor, Tensor] | None:
    """Rows and their weights, or None if the cohort is small. Informative rows are drawn more often.

    The draw is systematic along an order that the rows' own contents decide, so shuffling changes nothing.
    """
    size = max(FEWEST_SAMPLED, int(16 * len(features) ** 0.5))
    if len(features) < 1.5 * size:
        return None
    outcome = context.outcome
    importance = 2 * outcome.event - array(residual) + 0.05  # the event plus the exposure
    contents = array(features @ (residual @ features)) / len(features) + importance
    order = np.argsort(2 * array(context.risk_sets.exit.passed) + outcome.event + np.arctan(contents) / np.pi)
    weights = features.square()
    leverage = array(weights.div_(weights.sum(0) + 1e-9).amax(1)) if features.numel() else 0
    chance = np.maximum(importance * size / importance.sum(), FEWEST_OF_A_KIND * leverage).clip(max=1)
    rows = np.sort(order[np.diff(np.floor(np.cumsum(chance[order]) + 0.37), prepend=0) > 0])
    return torch.as_tensor(rows), tensor(1 / chance[rows])


@dataclass(frozen=True)
class Point:
    """The fit at some coefficients."""

    scores: Tensor  # (3, n_rows): the log relative hazard that goes with each shape
    expected: Tensor  # (n_periods, n_rows): expected events
    residuals: Tensor  # (3, n_rows): observed less expected events, weighted by each shape

    @classmethod
    def at(cls, scores: Tensor, risk_sets: RiskSets) -> "Point":
        rates = risk_sets.rates(scores)
        expected = risk_sets.exposure(*risk_sets.baseline(rates)).mul_(rates)
        return cls(scores, expected, torch.addmm(risk_sets.observed, risk_sets.shapes.T, expected, alpha=-1))


class Likelihood:
    def __init__(self, design: Design, terms: Terms, risk_sets: RiskSets) -> None:
        self.design, self.risk_sets, self.n_values = design, risk_sets, terms.n_values
        self.value, self.shape = torch.as_tensor(terms.value), torch.as_tensor(terms.shape)
        self.starts = np.searchsorted(terms.shape, [0, 1, 2, 3]).tolist()
        self.sampled = design.sampled()

    def weights(self, beta: Tensor) -> Tensor:
        """Coefficients as the (3, n_values) matrix that turns values into scores."""
        return torch.zeros(N_SCORES, self.n_values).index_put((self.shape, self.value), beta.float())

    def scores(self, beta: Tensor) -> Tensor:
        weights = self.weights(beta)
        by_block = [thin_product(weights, values) for _, values in self.design]
        return torch.cat(by_block, 1)

    def gradient(self, point: Point) -> Tensor:
        total = torch.zeros(N_SCORES, self.n_values, dtype=torch.float64)
        for rows, values in self.design:
            total += (in_parts(point.residuals[:, rows].T).mT @ in_parts(values)).sum(0)
        return total[self.shape, self.value]

    def information(self, point: Point) -> tuple[Tensor, Tensor]:
        """The negative Hessian, and each term's mean over the risk sets of each period."""
        expected, shapes, values = point.expected, self.risk_sets.shapes, self.sampled
        if self.design.sample is not None:
            rows, weight = self.design.sample
            expected = expected.index_select(1, rows) * weight
        events = expected.sum(1, keepdim=True) + 1e-20
        means = (expected @ values / events)[:, self.value] * shapes[:, self.shape]
        row_weights = (shapes[:, :, None] * shapes[:, None]).permute(1, 2, 0) @ expected  # (3, 3, n_rows)

        spans = [slice(*self.starts[shape : shape + 2]) for shape in range(N_SCORES)]
        parts = [values, *(take(values, self.value[span]) for span in spans[1:])]
        moments = torch.empty(len(self.value), len(self.value), dtype=torch.float64)
        for a in range(N_SCORES):
            for b in range(a, 3):
                block = parts[a].T @ (parts[b] * row_weights[a, b, :, None])
                moments[spans[a], spans[b]], moments[spans[b], spans[a]] = block, block.T
        # The ridge covers single-precision rounding.
        ridge = 1e-5 * moments.diagonal() + 1e-6 * events.sum() + self._missed(point, moments.diagonal())
        information = moments.addmm_((means * events).T.double(), means.double(), alpha=-1)
        information.diagonal().add_(ridge)
        return information, means

    def _missed(self, point: Point, sampled: Tensor) -> Tensor | float:
        """The curvature of rare products that the sample has missed; without it, steps would overshoot."""
        if self.design.sample is None:
            return 0.0
        row_weights = self.risk_sets.shapes.square().T @ point.expected
        exact = torch.zeros(N_SCORES, self.n_values)
        for rows, values in self.design:
            exact.addmm_(row_weights[:, rows], values.square())
        return (0.7 * exact[self.shape, self.value] - sampled).clamp(min=0)

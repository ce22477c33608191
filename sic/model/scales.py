"""Robust scales for numeric columns. Every function of a column is a table of values at its knots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from sic.model.tensors import tensor

OUTER = 2  # knots added beyond each end of the observed range
REACH = np.array([2.0, 8.0])  # their distances from it, in standard deviations
FEWEST_CODES = 3  # this many strays are a code or a group of their own, not a slip
STRAY_SHARE = 0.02  # at most this share of a column, at each end, can be taken for entry errors


@dataclass(frozen=True)
class Scales:
    """Knots at the quantiles of each column. All tables are (n_columns, n_knots).

    Attributes
    ----------
    normal : the standardised normal score of the rank, continued linearly past the observed range.
    raw : the standardised value itself. Both level off far out.
    rank, mass : the mid-rank of each knot, and the share of observed values nearest to it.
    distinct : the number of different knots of each column.
    fences : (n_columns, 2). Beyond them lies a group of strays, such as a code 999; else infinite.
    """

    knots: Tensor
    normal: Tensor
    raw: Tensor
    rank: Tensor
    mass: Tensor
    distinct: Tensor
    fences: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> "Scales":
        """`x` is (n_rows, n_columns), with NaN where missing."""
        levels = (1 - np.cos(np.linspace(0, np.pi, 64 if x.shape[1] <= 500 else 16))) / 2
        ordered = np.array(x.T, order="C")
        missing = np.isnan(ordered)
        count = np.maximum(len(x) - missing.sum(1, keepdims=True), 1)
        ordered[missing] = np.inf
        ordered.sort(1)
        ordered[np.isinf(ordered[:, 0]), 0] = 0  # an empty column is a constant
        knots = np.take_along_axis(ordered, np.rint(levels * (count - 1)).astype(int), 1)
        with_strays = knots
        for _ in range(2):
            knots = _mirrored(_without_strays(knots, levels))
        fences = _fences(x, knots, with_strays)
        below, through = (
            torch.searchsorted(torch.from_numpy(ordered), torch.from_numpy(knots), side=side).numpy() / count
            for side in ("left", "right")
        )
        below[knots == knots[:, :1]], through[knots == knots[:, -1:]] = 0, 1
        mass = np.diff((through[:, :-1] + below[:, 1:]) / 2, prepend=0, append=1)
        rank = (below + through) / 2
        normal = ndtri(rank)
        for _ in range(2):
            normal, knots = _mirrored(_with_short_tail(normal, knots, levels)), _mirrored(knots)

        distinct = (np.diff(knots) > 0).sum(1) + 1
        raw, sd = _standardised(knots - knots[:, :1], mass)
        normal = _standardised(normal, mass)[0]
        for _ in range(2):
            knots, normal, raw = map(_mirrored, _continued(knots, normal, raw, sd))
        mass, rank = (pad(tensor(table), (OUTER, OUTER)) for table in (mass, rank))
        normal_table, raw_table = (
            _levelled(tensor(t * (distinct > 1)[:, None]), mass) for t in (normal, raw)
        )
        return cls(
            torch.as_tensor(knots), normal_table, raw_table, rank, mass, torch.as_tensor(distinct), fences
        )

    @property
    def observed_range(self) -> tuple[Tensor, Tensor]:
        """The lowest and highest value of each column, entry errors aside."""
        return self.knots[:, OUTER], self.knots[:, -OUTER - 1]

    def locate(self, x: np.ndarray, within_range: bool = False) -> tuple[Tensor, Tensor]:
        """Each value's normal score, and its fractional position among its column's knots.

        A missing value scores 0 and lies one past the last knot.
        """
        values = torch.as_tensor(np.array(x.T, order="C"))
        low, high = (end[:, None] for end in self.observed_range)
        if within_range:
            values.clamp_(low, high)
        elif np.isfinite(self.fences).any():  # strays are read as they were in the context
            below, above = torch.as_tensor(self.fences).T[..., None]
            values = torch.where((values < below) | (values > above), values.clamp(low, high), values)
        inner, gaps, rises = self._segments
        left = torch.searchsorted(inner, values, right=True)
        share = values.sub_(self.knots.gather(1, left)).div_(gaps.gather(1, left)).float().clamp_(0, 1)
        normal = self.normal.gather(1, left).addcmul_(rises.gather(1, left), share).nan_to_num_(0)
        return normal.T, share.add_(left).nan_to_num_(self.knots.shape[1]).T

    @cached_property
    def _segments(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.knots[:, 1:-1].contiguous(), self.knots.diff().clamp_(min=1e-300), self.normal.diff()


def interpolate(tables: Tensor, position: Tensor) -> Tensor:
    """Read (n_columns, n_knots, n_functions) tables at (n_rows, n_columns) positions; missing reads 0."""
    n_columns, n_knots, n_functions = tables.shape
    if not n_columns:
        return position
    whole = position.floor()
    share = position - whole
    left = whole.int() + torch.arange(n_columns, dtype=torch.int32) * (n_knots + 2)
    values = embedding_bag(
        torch.stack([left, left + 1], -1).view(-1, 2),
        pad(tables, (0, 0, 0, 2)).view(-1, n_functions),
        per_sample_weights=torch.stack([1 - share, share], -1).view(-1, 2),
        mode="sum",
    )
    return values.view(len(position), n_columns * n_functions)


def _fences(x: np.ndarray, knots: np.ndarray, with_strays: np.ndarray) -> np.ndarray:
    """Halfway between the bulk and the nearest strays, where there are several of those."""
    fences = np.tile([-np.inf, np.inf], (len(knots), 1))
    for column in np.flatnonzero((knots != with_strays).any(1)):
        for end, sign in ((0, -1), (-1, 1)):
            edge, outer = sign * knots[column, end], sign * with_strays[column]
            fence = (edge + outer[outer > edge].min(initial=np.inf)) / 2
            if (sign * x[:, column] > fence).sum() >= FEWEST_CODES:
                fences[column, end] = sign * fence
    return fences


# The helpers below treat the upper end of each column. Mirroring twice lets them treat both.


def _mirrored(table: np.ndarray) -> np.ndarray:
    return -table[:, ::-1]


def _without_strays(knots: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Pull in the few top values that lie far above all others, such as an age of 9999."""
    gaps = np.diff(knots)
    first = np.searchsorted(levels, 1 - STRAY_SHARE) - 1
    bulk = knots[:, first:-1] - knots[:, [-first - 1]]
    tolerated = np.where((gaps > 0).sum(1, keepdims=True) > 8, 1.5, 20)  # few-valued columns have wide gaps
    before_gap = (gaps[:, first:] > tolerated * bulk) & (bulk > 0)
    return np.minimum(knots, np.where(before_gap, knots[:, first:-1], np.inf).min(1, keepdims=True))


def _with_short_tail(normal: np.ndarray, knots: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Stop the score from steepening in the tail, where a bounded column would give it a spike."""
    inner, outer = np.searchsorted(levels, [0.77, 0.93])[:, None]
    run = knots[:, outer] - knots[:, inner]
    line = normal[:, outer] + (knots - knots[:, outer]) / np.where(run > 0, run, 1) * (
        normal[:, outer] - normal[:, inner]
    )
    return np.where((run > 0) & (knots > knots[:, outer]), np.minimum(normal, line), normal)


def _continued(
    knots: np.ndarray, normal: np.ndarray, raw: np.ndarray, sd: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add the outer knots. The score rises no faster than the value, nor than it did in the upper half."""
    middle = knots.shape[1] // 2
    rise, run = normal[:, -1:] - normal[:, [middle]], raw[:, -1:] - raw[:, [middle]]
    slope = np.minimum((rise + 1e-9) / (run + 1e-9), 1)
    return (
        np.hstack([knots, knots[:, -1:] + REACH * sd]),
        np.hstack([normal, normal[:, -1:] + REACH * slope]),
        np.hstack([raw, raw[:, -1:] + REACH]),
    )


def _standardised(table: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    span = table[:, -1:] - table[:, :1]
    span[span == 0] = 1
    centred = (table - (table * mass).sum(1, keepdims=True)) / span  # squares must not overflow
    sd = np.sqrt((centred**2 * mass).sum(1, keepdims=True)) + 1e-12
    return centred / sd, sd * span


def level_off(scores: Tensor) -> Tensor:
    """Unchanged within 3, and approaching 6 beyond."""
    linear = scores.clamp(-3, 3)
    return linear + 3 * ((scores - linear) / 3).tanh()


def _levelled(table: Tensor, mass: Tensor) -> Tensor:
    table = level_off(table)
    return table - (table * mass).sum(1, keepdim=True)

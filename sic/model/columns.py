"""A table's columns become centred features: a normal score per number, an indicator per level or flaw."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.curves import blocks
from sic.model.scales import Scales, level_off
from sic.model.tensors import array, best, indices, tensor

BLANK, LOW_STRAY, HIGH_STRAY = -1, 1, 2  # a usual number has state 0, and a level has its own number
INDICATOR_CELLS = 10**8  # past this, only the most frequent levels get an indicator


@dataclass(frozen=True)
class Indicators:
    """One entry per indicator. A column with two states needs one; with more, no state is the reference."""

    column: np.ndarray
    state: np.ndarray
    share: np.ndarray
    n_states: np.ndarray
    of_category: np.ndarray  # False for the blanks and strays of a numeric column
    knows_blank: np.ndarray
    fences: np.ndarray  # (n_indicators, 2)

    @classmethod
    def fit(cls, x: np.ndarray, categorical: np.ndarray, fences: np.ndarray) -> "Indicators":
        found = [np.empty((0, 5), int)]
        for column in np.flatnonzero(categorical | np.isnan(x).any(0) | np.isfinite(fences).any(1)):
            counts = np.bincount(
                _states(x[:, column], categorical[column], fences[column]).astype(int) - BLANK
            )
            states = np.flatnonzero(counts)
            wanted = states[counts[states] > 1] if len(states) > 2 else states[1:]
            entry = (column, wanted + BLANK, counts[wanted], len(states), counts[0] > 0)
            found.append(np.stack(np.broadcast_arrays(*entry), 1))
        entries = np.concatenate(found)
        frequent = best(tensor(entries[:, 2]), max(100, INDICATOR_CELLS // len(x)))
        column, state, count, n_states, knows_blank = entries[indices(frequent)].T
        return cls(
            column, state, count / len(x), n_states, categorical[column], knows_blank > 0, fences[column]
        )

    def __call__(self, x: np.ndarray) -> Tensor:
        """Centred indicators. A blank in a column that had none reads 0: the average patient."""
        columns, first, spread = np.unique(self.column, return_index=True, return_inverse=True)
        states = tensor(_states(x[:, columns], self.of_category[first], self.fences[first])).index_select(
            1, torch.as_tensor(spread)
        )
        # Levels of a larger category share one scale, so that one prior suits common and rare ones.
        scale = np.where(self.n_states > 2, 2, 1 / np.sqrt(self.share * (1 - self.share)))
        off, on = level_off(tensor([-self.share * scale, (1 - self.share) * scale]))
        values = torch.where(states == tensor(self.state), on, off)
        return values.masked_fill_((states == BLANK) & torch.as_tensor(~self.knows_blank), 0)


def _states(values: np.ndarray, categorical: np.ndarray, fences: np.ndarray) -> np.ndarray:
    states = np.where(np.isnan(values), BLANK, values * categorical)
    if np.isfinite(fences).any():
        states[values < fences[..., 0]], states[values > fences[..., 1]] = LOW_STRAY, HIGH_STRAY
    return states


@dataclass(frozen=True)
class Columns:
    """The encoding of a context, frozen. Features are the numeric columns, then the indicators."""

    numeric: np.ndarray
    scales: Scales
    indicators: Indicators

    @classmethod
    def fit(cls, x: np.ndarray, categorical: np.ndarray) -> "Columns":
        numeric = np.flatnonzero(~categorical)
        scales, fences = Scales.fit(_chosen(x, numeric)), np.tile([-np.inf, np.inf], (x.shape[1], 1))
        fences[numeric] = scales.fences
        return cls(numeric, scales, Indicators.fit(x, categorical, fences))

    @property
    def source(self) -> np.ndarray:
        """The column behind each feature."""
        return np.concatenate([self.numeric, self.indicators.column])

    def read(self, x: np.ndarray, within_range: bool = False) -> tuple[Tensor, Tensor]:
        """The features of some rows, and the positions of their numeric values among the knots."""
        n_numeric = len(self.numeric)
        features, position = torch.empty(len(x), len(self.source)), torch.empty(len(x), n_numeric)
        for rows in blocks(len(x), 8 * min(features.shape[1], 5000)):
            numbers = _chosen(x[rows], self.numeric)
            features[rows, :n_numeric], position[rows] = self.scales.locate(numbers, within_range)
            if len(self.indicators.column):
                features[rows, n_numeric:] = self.indicators(x[rows])
        return features, position

    def distribution(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Values that stand for a column in the context, and their shares. Empty if it had blanks.

        For a category, 0.5 stands for the levels without an indicator.
        """
        flags, own = self.indicators, self.indicators.column == column
        if flags.knows_blank[own].any():
            return np.empty(0), np.empty(0)
        if column in self.numeric:
            position = int(np.searchsorted(self.numeric, column))
            return array(self.scales.knots[position]), array(self.scales.mass[position])
        return np.append(flags.state[own], 0.5), np.append(flags.share[own], 1 - flags.share[own].sum())

    def outside_range(self, x: np.ndarray) -> np.ndarray:
        """Which values lie beyond those of the context."""
        low, high = map(array, self.scales.observed_range)
        outside = np.zeros(x.shape, bool)
        outside[:, self.numeric] = (x[:, self.numeric] < low) | (x[:, self.numeric] > high)
        return outside


def _chosen(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return x if len(columns) == x.shape[1] else x[:, columns]

"""What the compact model keeps of a context: a fitted regression, and no row."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.model.backbones.compact.additive import Additive
from sic.model.backbones.compact.products import Products
from sic.model.columns import Columns


@dataclass(frozen=True)
class Regression:
    additive: Additive
    layers: list[Products]
    weights: Tensor  # (3, n_values): coefficients by shape and value
    value: Tensor  # (n_terms,): each term's value
    shape: Tensor  # (n_terms,): and its shape in time
    covariance: Tensor  # (n_terms, n_terms)
    term_means: Tensor  # (n_periods, n_terms): over the risk sets
    summary: Tensor  # the network's impression of the whole table

    def _values(self, features: Tensor, position: Tensor) -> list[Tensor]:
        """The values after each layer."""
        values = [self.additive(features, position)]
        for layer in self.layers:
            values.append(layer(values[-1]))
        return values

    def decode(self, columns: Columns, x: np.ndarray) -> Tensor:
        """Per row: the three scores, the log of the first one's posterior spread, and the summary."""
        values, n_values = self._values(*columns.read(x))[-1], self.weights.shape[1]
        centred = values - self.term_means[:, :n_values].mean(0)
        variance = (centred @ self.covariance[:n_values, :n_values] * centred).sum(1, keepdim=True)
        spread = variance.clamp(min=1e-4).log() / 2 + 1
        return torch.cat([(self.weights @ values.T).T, spread, self.summary.expand(len(x), -1)], 1)

    def log_rate_covariance(self, columns: Columns, x: np.ndarray, shapes: Tensor) -> Tensor:
        """(n_rows, n_periods, n_periods): the posterior covariance of each row's log hazards.

        Terms are centred on the risk sets, since the baseline moves to offset a change in the coefficients.
        """
        values = self._values(*columns.read(x))[-1]
        centred = values[:, None, self.value] * shapes[:, self.shape] - self.term_means
        return centred @ self.covariance @ centred.mT

    def contributions(self, columns: Columns, x: np.ndarray, shape_weights: Tensor) -> Tensor:
        """(n_rows, n_columns): parts that sum to each row's three scores, weighted by `shape_weights`."""
        features, position = columns.read(x)
        values = self._values(features, position)
        slopes = (shape_weights @ self.weights).expand(len(x), -1)
        for layer, inputs in zip(self.layers[::-1], values[-2::-1]):
            slopes = layer.pull_back(inputs, slopes)
        parts = self.additive.by_feature(features, values[0], slopes)
        return torch.zeros(x.shape).index_add(1, torch.as_tensor(columns.source), parts)

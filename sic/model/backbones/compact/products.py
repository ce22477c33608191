"""A layer of products: how further values are computed from those before, and traced back to them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from sic.model.tensors import take, thin_product

FACTOR_LIMIT, PRODUCT_LIMIT = 4.0, 6.0


@dataclass(frozen=True)
class Factors:
    """Some values as they are, then weighted sums of all, each scaled; and last the constant 1."""

    plain: Tensor
    weights: Tensor  # (n_sums, n_values)
    scales: Tensor

    def unclipped(self, values: Tensor) -> Tensor:
        parts = [take(values, self.plain), thin_product(self.weights, values).T, torch.ones(len(values), 1)]
        return torch.cat(parts, 1).mul_(self.scales)

    def __call__(self, values: Tensor) -> Tensor:
        return self.unclipped(values).clamp_(-FACTOR_LIMIT, FACTOR_LIMIT)

    def pull_back(self, values: Tensor, slopes: Tensor) -> Tensor:
        """From slopes on the factors to slopes on the values."""
        slopes = slopes * _share_unclipped(self.unclipped(values), FACTOR_LIMIT) * self.scales
        on_plain, on_sums = slopes[:, :-1].tensor_split([len(self.plain)], 1)
        return (on_sums @ self.weights).index_add(1, self.plain, on_plain)


@dataclass(frozen=True)
class Products:
    """Keeps some values and appends scaled products of factors. Zero values, the average row's, stay zero."""

    kept: Tensor
    factors: Factors
    left: Tensor
    right: Tensor
    scales: Tensor

    def unclipped(self, factors: Tensor) -> Tensor:
        return take(factors, self.left).mul_(take(factors, self.right)).mul_(self.scales)

    def __call__(self, values: Tensor) -> Tensor:
        products = self.unclipped(self.factors(values)).clamp_(-PRODUCT_LIMIT, PRODUCT_LIMIT)
        return torch.cat([take(values, self.kept), products], 1)

    def pull_back(self, values: Tensor, slopes: Tensor) -> Tensor:
        """Slopes on the inputs that give the same `sum(values * slopes)` as `slopes` on the outputs.

        Two factors share their product equally, as their Shapley values do.
        """
        factors, (on_kept, on_products) = self.factors(values), slopes.tensor_split([len(self.kept)], 1)
        on_products = on_products * self.scales * _share_unclipped(self.unclipped(factors), PRODUCT_LIMIT)
        partner, on_factors = pad(factors[:, :-1] / 2, (0, 1), value=1), torch.zeros_like(factors)
        on_factors.index_add_(1, self.left, on_products * partner[:, self.right])
        on_factors.index_add_(1, self.right, on_products * partner[:, self.left])
        return self.factors.pull_back(values, on_factors).index_add(1, self.kept, on_kept)


def _share_unclipped(values: Tensor, limit: float) -> Tensor:
    return limit / values.abs().clamp(min=limit)

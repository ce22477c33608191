"""Further terms, chosen by the fit so far: products that its residuals point to, and bends of its risk score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from sic.model.backbones.compact.additive import MOST_EXPANDED
from sic.model.backbones.compact.posterior import Posterior
from sic.model.backbones.compact.terms import Kind, Note, Terms
from sic.model.tensors import array, best, indices, tensor

FACTOR_LIMIT, PRODUCT_LIMIT = 4.0, 6.0
MOST_FITTED_FACTORS, MOST_PRODUCTS, MOST_KEPT = 12, 64, 140


@dataclass(frozen=True)
class Factors:
    """Some values as they are, then weighted sums of all, each standardised. The last is the constant 1."""

    plain: Tensor
    weights: Tensor  # (n_sums, n_values)
    scales: Tensor
    offsets: Tensor

    def unclipped(self, values: Tensor) -> Tensor:
        raw = torch.cat([values.index_select(1, self.plain), (self.weights @ values.T).T], 1)
        return torch.addcmul(self.offsets, raw, self.scales)

    def pull_back(self, values: Tensor, slopes: Tensor) -> Tensor:
        """From slopes on the factors to slopes on the values."""
        ends = self.unclipped(values), self.unclipped(torch.zeros_like(values[:1]))
        on_plain, on_sums = (slopes * _secant(*ends, FACTOR_LIMIT) * self.scales).tensor_split(
            [len(self.plain)], 1
        )
        return (on_sums @ self.weights).index_add(1, self.plain, on_plain)

    def __call__(self, values: Tensor) -> Tensor:
        return self.unclipped(values).clamp_(-FACTOR_LIMIT, FACTOR_LIMIT)


@dataclass(frozen=True)
class Products:
    """Keeps some values and appends standardised products of factors. Zero values stay zero."""

    kept: Tensor
    factors: Factors
    left: Tensor
    right: Tensor
    mean: Tensor
    sd: Tensor

    def _unclipped(self, factors: Tensor) -> Tensor:
        products = factors.index_select(1, self.left).mul_(factors.index_select(1, self.right))
        return products.sub_(self.mean).div_(self.sd)

    def _products(self, values: Tensor) -> Tensor:
        return self._unclipped(self.factors(values)).clamp_(-PRODUCT_LIMIT, PRODUCT_LIMIT)

    @cached_property
    def _origin(self) -> Tensor:
        return self._products(self.mean.new_zeros(1, self.factors.weights.shape[1]))

    def __call__(self, values: Tensor) -> Tensor:
        return torch.cat([values.index_select(1, self.kept), self._products(values).sub_(self._origin)], 1)

    def pull_back(self, values: Tensor, slopes: Tensor) -> Tensor:
        """Slopes on the inputs that give the same `sum(values * slopes)` as `slopes` on the outputs.

        A product is shared between its factors by their Shapley values, starting from zero values.
        """
        zeros = values.new_zeros(1, values.shape[1])
        factors, origin = self.factors(values), self.factors(zeros)
        on_products = slopes[:, len(self.kept) :] / self.sd
        on_products = on_products * _secant(self._unclipped(factors), self._unclipped(origin), PRODUCT_LIMIT)
        midway, on_factors = (factors + origin) / 2, torch.zeros_like(factors)
        on_factors.index_add_(1, self.left, on_products * midway[:, self.right])
        on_factors.index_add_(1, self.right, on_products * midway[:, self.left])
        return self.factors.pull_back(values, on_factors).index_add(1, self.kept, slopes[:, : len(self.kept)])


def _secant(end: Tensor, start: Tensor, limit: float) -> Tensor:
    """The average slope of clipping between two points."""
    rise = end.clamp(-limit, limit) - start.clamp(-limit, limit)
    return torch.where(end == start, 1, rise / (end - start))


@dataclass(frozen=True)
class Candidates:
    """The factors on offer: main values, then fitted effects of columns or pairs, then the risk score."""

    plain: np.ndarray
    weights: np.ndarray
    parent: np.ndarray
    strength: np.ndarray  # the spread of the log hazard that the factor's column or pair accounts for


def _candidates(terms: Terms, posterior: Posterior, n_groups: int) -> Candidates:
    n_values = terms.n_values
    beta, kind, parents = array(posterior.mean[:n_values]), terms.kind[:n_values], terms.parents[:n_values]
    shared = array(posterior.information[:n_values, :n_values]) * np.outer(beta, beta) / posterior.n_events
    pairs, effect = np.unique(np.sort(parents) @ [n_groups + 1, 1], return_inverse=True)
    shared *= effect[:, None] == effect

    def spread(included: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(effect, (shared * included).sum(1) * included, len(pairs)).clip(0))

    strength = spread(np.ones(n_values))
    own = np.where(kind == Kind.LEVEL, np.sqrt(shared.diagonal().clip(0)), strength[effect])
    main = np.flatnonzero(terms.is_main)
    main = main[indices(best(tensor(own[main]), MOST_EXPANDED))]
    bent = spread(np.isin(kind, [Kind.WAVE, Kind.LEVEL, Kind.PRODUCT]))
    fitted = indices(best(tensor(bent), MOST_FITTED_FACTORS))
    fitted = fitted[bent[fitted] > 0.04]
    first, second = np.divmod(pairs[fitted], n_groups + 1)
    return Candidates(
        main,
        np.vstack([(effect == fitted[:, None]) * beta, beta]),
        np.concatenate([parents[main, 0], np.where(first == second, first, n_groups), [n_groups]]),
        np.concatenate([own[main], strength[fitted], [0.5 * strength.max(initial=0)]]),
    )


def _standardised(offer: Candidates, values: Tensor) -> Factors:
    plain, weights = torch.as_tensor(offer.plain), pad(tensor(offer.weights), (0, 0, 0, 1))
    mean, sd = _moments(Factors(plain, weights, torch.ones(1), torch.zeros(1)).unclipped(values))
    sd += 0.02 * pad(weights.norm(dim=1), (len(plain), 0), value=1) + 1e-6  # a sample may miss a rare value
    offsets = -mean / sd
    offsets[-1] = 1
    return Factors(plain, weights, 1 / sd, offsets)


def _moments(values: Tensor) -> tuple[Tensor, Tensor]:
    mean = values.mean(0)
    return mean, (values.square().mean(0) - mean**2).clamp(min=0).sqrt()


def _pair_evidence(factors: Factors, posterior: Posterior) -> np.ndarray:
    """The score test's chi-squared for the product of each two factors."""
    point, n_factors = posterior.point, len(factors.offsets)
    expected, (score, variance) = point.expected.sum(0), torch.zeros(2, n_factors, n_factors)
    for rows, values in posterior.likelihood.design:
        block = factors(values)
        score.addmm_(block.T, block * point.residuals[0, rows, None])
        variance.addmm_(block.square_().T, block * expected[rows, None])
    return array(score**2 / (variance + 1))


def _worth_keeping(terms: Terms, posterior: Posterior) -> np.ndarray:
    """A mask of the main terms and the most relevant others. The rest would cost time and change little."""
    relevance = (posterior.mean**2 + posterior.covariance.diagonal()) * posterior.information.diagonal()
    kept, others = terms.is_main, np.flatnonzero(~terms.is_main)
    kept[
        others[
            indices(
                best(relevance[torch.as_tensor(others)], int(min(40 + posterior.n_events**0.5, MOST_KEPT)))
            )
        ]
    ] = True
    kept[terms.value[kept]] = True  # a trend needs its value
    return kept


@torch.no_grad()
def screen(terms: Terms, posterior: Posterior, n_groups: int) -> tuple[Products, np.ndarray, Terms]:
    """The next layer of values, a mask of the terms that stay, and the new terms."""
    offer, sampled = _candidates(terms, posterior, n_groups), posterior.likelihood.sampled
    factors, parent = _standardised(offer, sampled), offer.parent
    left, right = np.nonzero(np.triu(parent[:, None] != parent))
    size = np.log(offer.strength**2 + 0.03**2) / 2
    merit = _pair_evidence(factors, posterior)[left, right] / 2 + 1.5 * (size[left] + size[right])
    chosen = indices(best(tensor(merit), int(np.clip(posterior.n_events / 20, 12, MOST_PRODUCTS))))

    n_products, risk = len(chosen), len(parent) - 1
    refits = np.arange(len(offer.plain), risk + 1)
    left = np.concatenate([left[chosen], refits, [risk]])
    right = np.concatenate([right[chosen], refits, [risk]])
    kind = np.repeat([Kind.PRODUCT, Kind.REFIT, Kind.RISK_SQUARED], [n_products, len(refits), 1])
    notes = np.zeros((len(kind), len(Note)))
    notes[:, Note.FITTED_FACTORS] = np.add(left >= len(offer.plain), right >= len(offer.plain), dtype=float)
    notes[:n_products, Note.RIVALS] = np.log1p(len(merit)) / 3
    notes[:, [Note.WEAKER_FACTOR, Note.STRONGER_FACTOR]] = np.sort(size[np.stack([left, right], 1)]) + 2
    notes[-1, Note.HARMONIC] = 1
    of_risk = len(kind) - np.array([2, 1])
    new = Terms.constant(kind, parent[np.stack([left, right], 1)], notes).with_trends(
        (Kind.REFIT_DRIFT, np.arange(n_products, of_risk[0])),
        (Kind.RISK_DRIFT, of_risk),
        (Kind.RISK_EARLY, of_risk),
    )

    kept = _worth_keeping(terms, posterior)
    lefts, rights = torch.as_tensor(left), torch.as_tensor(np.where(kind == Kind.REFIT, risk + 1, right))
    block = factors(sampled)
    mean, sd = _moments(block.index_select(1, lefts) * block.index_select(1, rights))
    kept_values = torch.as_tensor(np.flatnonzero(kept[: terms.n_values]))
    return Products(kept_values, factors, lefts, rights, mean, sd.clamp(min=0.1)), kept, new

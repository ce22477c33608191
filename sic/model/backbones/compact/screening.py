"""Further terms, chosen by the fit so far: products that its residuals point to, and bends of its score."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from sic.model.backbones.compact.additive import MOST_EXPANDED
from sic.model.backbones.compact.posterior import Posterior
from sic.model.backbones.compact.products import Factors, Products
from sic.model.backbones.compact.terms import Kind, Note, Terms
from sic.model.tensors import array, best, indices, tensor

MOST_FITTED_FACTORS, MOST_PRODUCTS, MOST_KEPT = 12, 64, 140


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


def _scaled_factors(offer: Candidates, values: Tensor) -> Factors:
    unscaled = Factors(torch.as_tensor(offer.plain), tensor(offer.weights), torch.ones(1))
    floor = 0.1 * pad(unscaled.weights.norm(dim=1), (len(offer.plain), 0), value=1) + 1e-6  # for rare values
    sizes = _root_mean_square(unscaled.unclipped(values))[:-1].maximum(floor)
    return replace(unscaled, scales=pad(1 / sizes, (0, 1), value=1))


def _root_mean_square(values: Tensor) -> Tensor:
    return values.square_().mean(0).sqrt()


def _pair_evidence(factors: Factors, posterior: Posterior) -> np.ndarray:
    """The score test's chi-squared for the product of each two factors."""
    point, n_factors = posterior.point, len(factors.scales)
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
    factors, parent = _scaled_factors(offer, sampled), offer.parent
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
    kept_values = torch.as_tensor(np.flatnonzero(kept[: terms.n_values]))
    layer = Products(kept_values, factors, lefts, rights, torch.ones(1))
    sizes = _root_mean_square(layer.unclipped(factors(sampled))).clamp(min=0.3)
    return replace(layer, scales=1 / sizes), kept, new

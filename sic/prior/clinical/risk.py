"""How columns set the risk: mostly additive and linear, with some bends and interactions."""

import numpy as np

from sic.prior.base import Rng, log_uniform, pick, standardised
from sic.prior.clinical.columns import WIDE, Patients


def effect_sizes(rng: Rng, n_features: int) -> np.ndarray:
    """Each column's typical effect: uneven, often zero, and never all zero."""
    matters = rng.random(n_features) < rng.uniform(0.3, 1.3) * min(1, 30 / n_features)
    sizes = np.exp(rng.uniform(0.2, 1.2) * rng.normal(size=n_features)) * matters
    sizes[rng.integers(n_features)] += 0.3
    return sizes


def _bend(rng: Rng, values: np.ndarray) -> np.ndarray:
    offset = values - 0.7 * rng.normal()
    match pick(rng, [0.3, 0.3, 0.17, 0.15, 0.08]):
        case 0:
            return np.minimum(offset**2, 9)
        case 1:
            return np.maximum(rng.choice([-1, 1]) * offset, 0)
        case 2:
            return np.tanh(offset * log_uniform(rng, 1, 12))
        case 3:
            return np.abs(offset)
    return np.sin(values * rng.uniform(0.8, 2.5) + rng.uniform(0, 2 * np.pi))


def _interactions(rng: Rng, acting: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """A sum of products of two or three columns, each entering as itself or as a threshold."""
    count, total = rng.integers(1, 9), np.zeros(len(acting))
    for _ in range(count):
        columns = rng.choice(len(chance), 3 if len(chance) > 2 and rng.random() < 0.15 else 2, False, chance)
        factors = [each if rng.random() < 0.6 else each > 0.6 * rng.normal() for each in acting[:, columns].T]
        total += rng.normal() * standardised(np.prod(factors, 0, dtype=float)).clip(-6, 6)
    return total / np.sqrt(count)


def risk_score(rng: Rng, patients: Patients, sizes: np.ndarray) -> np.ndarray:
    """A standardised score for each row."""
    acting, n_features = patients.acting, len(sizes)
    beta = sizes * rng.normal(size=n_features)
    score, scale = acting @ beta, np.linalg.norm(beta) + 1e-6
    chance = (sizes + 0.1 * sizes.mean()) / (1.1 * sizes.sum())
    if rng.random() < (0.8 if n_features > WIDE else 0.4):  # a hidden factor, such as frailty, acts directly
        hidden = standardised(patients.factors @ rng.normal(size=patients.factors.shape[1]))
        score += scale * log_uniform(rng, 0.2, 5 if n_features > WIDE else 2) * hidden
    curvature = log_uniform(rng, 0.1, 1.3)
    for column in np.unique(rng.choice(n_features, min(n_features, 12), p=chance)):
        score += curvature * sizes[column] * rng.normal() * standardised(_bend(rng, acting[:, column]))
    if n_features > 1 and rng.random() < 0.75:
        score += scale * log_uniform(rng, 0.08, 0.9) * _interactions(rng, acting, chance)
    if rng.random() < 0.15:  # a random network, as in a structural causal model
        units = np.tanh(
            acting @ (rng.normal(size=(8, n_features)) * sizes / scale).T * 1.5 + rng.normal(size=8)
        )
        score += scale * log_uniform(rng, 0.3, 2) * standardised(units @ rng.normal(size=8))
    score = standardised(score).clip(-5, 5)
    return standardised(score + 0.06 * rng.normal() * score**2)
